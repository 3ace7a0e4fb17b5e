//! One JSON array of findings.

use std::borrow::Cow;

use irac_document::{LineIndex, Span};
use irac_engine::{Fix, Severity, authorities::Quotation};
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
    evidence: Vec<Value>,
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
    #[serde(skip_serializing_if = "Option::is_none")]
    page: Option<u32>,
    text: &'a str,
}

#[derive(Serialize)]
struct Related<'a> {
    label: &'a str,
    #[serde(flatten)]
    place: Place<'a>,
}

fn source(Quotation { file, line, page, words, .. }: &Quotation) -> Value {
    let mut source = json!({ "file": file.to_string_lossy(), "line": line, "text": words });
    page.iter().for_each(|page| source["page"] = json!(page));
    source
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
                page: file.document.page_at(span.start).map(|page| page.number),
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
                evidence: finding
                    .evidence
                    .iter()
                    .map(|span| json!(place(span)))
                    .chain(finding.sources.iter().map(source))
                    .collect(),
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
