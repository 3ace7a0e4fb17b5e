//! A file for each subcommand.

pub mod attach;
pub mod check;
pub mod corrections;
pub mod eval;
pub mod forget;
pub mod model;
pub mod parse;
pub mod plugin;
pub mod predict;
pub mod report;
pub mod setup;
pub mod status;
pub mod train;
