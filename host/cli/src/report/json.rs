//! One JSON array of findings.

use std::borrow::Cow;

use irac_document::{LineIndex, Span};
use irac_engine::{Fix, Severity};
use serde::Serialize;
use serde_json::{Value, json};

use super::{Checked, line_and_column};

#[derive(Serialize)]
pub struct Finding<'a> {
    #[serde(flatten)]
    place: Place<'a>,
    plugin: &'a str,
    code: &'a str,
    severity: Severity,
    message: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    probability: Option<f32>,
    evidence: Vec<Place<'a>>,
    related: Vec<Related<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    fixes: Vec<Value>,
}

#[derive(Serialize)]
struct Place<'a> {
    file: Cow<'a, str>,
    start: usize,
    end: usize,
    line: usize,
    column: usize,
    text: &'a str,
}

#[derive(Serialize)]
struct Related<'a> {
    label: &'a str,
    #[serde(flatten)]
    place: Place<'a>,
}

fn fix(Fix { title, edits }: &Fix) -> Value {
    let edits = edits
        .iter()
        .map(|(span, text)| json!({ "start": span.start, "end": span.end, "replacement": text }));
    json!({ "title": title, "edits": edits.collect::<Value>() })
}

pub fn findings(files: &[Checked]) -> Vec<Finding<'_>> {
    let mut findings = Vec::new();
    for file in files {
        let index = LineIndex::new(&file.document.text);
        let place = |span: &Span| {
            let (line, column) = line_and_column(&index, span.start);
            let text = &file.document.text[span.clone()];
            Place {
                file: file.path.to_string_lossy(),
                start: span.start,
                end: span.end,
                line,
                column,
                text,
            }
        };
        findings.extend(file.findings.iter().map(|finding| {
            Finding {
                place: place(&finding.span),
                plugin: &finding.plugin,
                code: &finding.code,
                severity: finding.severity,
                message: &finding.message,
                probability: finding.probability,
                evidence: finding.evidence.iter().map(place).collect(),
                fixes: finding.fixes.iter().map(fix).collect(),
                related: finding
                    .related
                    .iter()
                    .map(|related| Related { label: &related.label, place: place(&related.span) })
                    .collect(),
            }
        }));
    }
    findings
}
