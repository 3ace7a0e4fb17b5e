//! The formats in which `irac check` prints findings.

pub mod html;
pub mod json;
pub mod roles;
pub mod sarif;
pub mod text;
pub mod word;

use std::{collections::BTreeMap, path::PathBuf};

use irac_document::{ColumnUnit, Document, LineIndex};
use irac_engine::{Finding, Label, Severity};

pub struct Checked {
    pub path: PathBuf,
    pub document: Document,
    pub findings: Vec<Finding>,
    pub dismissed: usize,
    pub labels: Vec<Label>,
}

impl Checked {
    /// Turns the labels into hints, for formats that hold only findings.
    pub fn list_labels(&mut self) {
        self.findings.extend(self.labels.drain(..).map(|label| Finding {
            plugin: label.plugin,
            code: format!("role/{}", label.name),
            severity: Severity::Hint,
            span: label.span,
            message: label.explanation.lines().next().unwrap_or_default().into(),
            probability: label.probability,
            evidence: Vec::new(),
            sources: Vec::new(),
            related: Vec::new(),
            fixes: Vec::new(),
            subject: None,
        }));
        self.findings.sort_by_key(|finding| (finding.span.start, finding.span.end));
    }
}

/// Both count from 1, and the column counts characters.
fn line_and_column(index: &LineIndex, offset: usize) -> (usize, usize) {
    let position = index.position(offset, ColumnUnit::Character);
    (position.line + 1, position.column + 1)
}

pub fn summary(files: &[Checked]) -> String {
    let mut counts = BTreeMap::new();
    for finding in files.iter().flat_map(|file| &file.findings) {
        *counts.entry(finding.code.as_str()).or_insert(0) += 1;
    }
    let counts: Vec<String> =
        counts.iter().map(|(code, count)| format!("{count} {code}")).collect();
    let mut found = if counts.is_empty() { "no findings".into() } else { counts.join(", ") };
    let dismissed: usize = files.iter().map(|file| file.dismissed).sum();
    if dismissed > 0 {
        found += &format!(" ({dismissed} dismissed)");
    }
    format!("Checked {} file{}: {found}.", files.len(), if files.len() == 1 { "" } else { "s" })
}
