//! Trains a role head on a frozen encoder.

mod algebra;
mod corpus;
mod grid;
mod losses;
mod network;
mod prepared;
mod recipe;
mod remembered;
mod sentences;
mod training;
mod tuning;

pub use corpus::{Corpus, RoleSplit};
pub use grid::grid;
pub use recipe::{Contrast, Prototypes, RoleRecipe};
pub use remembered::Remembered;
pub use sentences::SentenceSet;
pub use training::RoleTraining;
pub use tuning::scores;
