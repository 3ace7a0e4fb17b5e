//! Data sets, losses, the training loop and metrics. The only crate with burn; knows nothing of WASM or LSP.

mod answers;
mod base;
mod device;
mod examples;
mod fit;
mod gradient;
mod grid;
mod labelled;
mod ledger;
mod losses;
mod metrics;
mod network;
mod optimizer;
mod recipe;
mod report;
pub mod roles;
mod schedule;
mod summary;
mod table;
mod tensors;
mod training;
mod workshop;

pub use answers::{AnswerSet, Row};
pub use base::{Base, Interrupted, Machine, add_head};
pub use device::{Comparison, TrainingDevice, random_task, self_check};
pub use examples::{Example, Input, examples, run_frozen_layers};
pub use fit::{Epoch, Event, Figures, Fit, History, Learner, Observer};
pub use grid::Grid;
pub use labelled::{Labelled, Split};
pub use metrics::{AnswerMetrics, LabelMetrics, Scores, VerdictMetrics};
pub use network::Network;
pub use optimizer::Optimizer;
pub use recipe::{Depth, Loss, Recipe, Regularizer};
pub use schedule::Schedule;
pub use summary::{CAVEAT, Summary};
pub use training::Training;
