//! The formats in which `irac check` prints findings.

pub mod json;
pub mod sarif;
pub mod text;

use std::path::PathBuf;

use irac_document::{ColumnUnit, Document, LineIndex};
use irac_engine::Finding;

pub struct Checked {
    pub path: PathBuf,
    pub document: Document,
    pub findings: Vec<Finding>,
}

/// Both count from 1, and the column counts characters.
fn line_and_column(index: &LineIndex, offset: usize) -> (usize, usize) {
    let position = index.position(offset, ColumnUnit::Character);
    (position.line + 1, position.column + 1)
}
