//! A file for each subcommand.

pub mod check;
pub mod eval;
pub mod parse;
pub mod predict;
pub mod setup;
pub mod status;
pub mod train;
