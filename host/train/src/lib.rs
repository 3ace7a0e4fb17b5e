//! Data sets, losses, the training loop and metrics. The only crate with burn; knows nothing of WASM or LSP.

mod answers;
mod base;
mod card;
mod device;
mod examples;
mod fit;
mod gradient;
mod grid;
mod labelled;
mod losses;
mod metrics;
mod network;
mod optimizer;
mod recipe;
mod report;
mod table;
mod tensors;
mod training;
mod workshop;

pub use answers::{AnswerSet, Row};
pub use base::{Base, Interrupted, Machine, add_head};
pub use card::{CAVEAT, facts};
pub use device::{Comparison, TrainingDevice, random_task, self_check};
pub use examples::{Example, Input, examples, run_frozen_layers};
pub use fit::{Epoch, Event, Figures, History, Observer};
pub use grid::Grid;
pub use labelled::{Labelled, Split};
pub use metrics::{AnswerMetrics, LabelMetrics, VerdictMetrics};
pub use network::Network;
pub use optimizer::Optimizer;
pub use recipe::{Depth, Loss, Recipe, Regularizer};
pub use training::{Outcome, Training};
