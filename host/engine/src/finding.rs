//! A plugin's finding, as editors and reports get it.

use irac_document::{Document, LineIndex, Span};
use irac_sandbox as sandbox;
use irac_store::Correction;
use itertools::Itertools;
use serde::Serialize;

use crate::{Subject, authorities::Quotation};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
    Information,
    Hint,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Related {
    pub span: Span,
    pub label: String,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Fix {
    pub title: String,
    /// In order: each span, and what takes its place.
    pub edits: Vec<(Span, String)>,
}

/// Its spans are all on character boundaries in the document's text.
#[derive(Clone, Debug, PartialEq)]
pub struct Finding {
    pub plugin: String,
    pub code: String,
    pub severity: Severity,
    pub span: Span,
    pub message: String,
    pub probability: Option<f32>,
    pub evidence: Vec<Span>,
    /// Evidence in the authorities.
    pub sources: Vec<Quotation>,
    pub related: Vec<Related>,
    pub fixes: Vec<Fix>,
    pub subject: Option<Subject>,
}

const EVIDENCE_LABEL: &str = "Passage";

impl Finding {
    /// It holds wherever these words get this code, so it survives edits elsewhere.
    pub fn dismissal(&self, document: &Document) -> Correction {
        // A bare "Yes." under another question is another finding.
        let question = match &self.subject {
            Some(Subject::Answer { question, .. }) if !question.is_empty() => {
                format!(" ({question})")
            }
            _ => String::new(),
        };
        Correction::Dismissal {
            code: self.code.clone(),
            text: document.words(&self.span) + &question,
        }
    }

    /// The related places and then the evidence, each with its label.
    pub fn places(&self) -> impl Iterator<Item = (&str, &Span)> {
        let related = self.related.iter().map(|related| (related.label.as_str(), &related.span));
        related.chain(self.evidence.iter().map(|span| (EVIDENCE_LABEL, span)))
    }

    /// Those places and then its sources, each as a title and its words. Neighbours that are alike are
    /// joined. With an `index`, a title gives the line, or in a PDF the page.
    pub fn quoted(&self, document: &Document, index: Option<&LineIndex>) -> Vec<(String, String)> {
        let places = self.places().map(|(label, span)| {
            let line = index.map(|index| format!("line {}", index.line(span.start) + 1));
            let place =
                document.page_at(span.start).map(|page| format!("page {}", page.number)).or(line);
            (
                (Some(label), None),
                place.map_or(label.into(), |place| format!("{label} ({place})")),
                document.words(span),
            )
        });
        let sources = self
            .sources
            .iter()
            .map(|one| ((None, Some(&one.file)), one.place(), one.words.clone()));
        let all = places.chain(sources).collect_vec();
        let joined = |run: &[(_, String, String)]| {
            (run[0].1.clone(), run.iter().map(|(.., words)| words).join(" … "))
        };
        all.chunk_by(|one, next| one.0 == next.0).map(joined).collect()
    }

    pub(crate) fn new(
        plugin: &str,
        finding: sandbox::Finding,
        sources: Vec<Quotation>,
        subjects: &[Subject],
    ) -> Self {
        Self {
            plugin: plugin.into(),
            code: finding.code,
            sources,
            subject: finding.subject.map(|at| subjects[at as usize].clone()),
            severity: match finding.severity {
                sandbox::Severity::Error => Severity::Error,
                sandbox::Severity::Warning => Severity::Warning,
                sandbox::Severity::Information => Severity::Information,
                sandbox::Severity::Hint => Severity::Hint,
            },
            span: finding.span.into(),
            message: finding.message,
            probability: finding.probability,
            evidence: finding.evidence.into_iter().map(Span::from).collect(),
            fixes: finding
                .fixes
                .into_iter()
                .map(|fix| Fix {
                    title: fix.title,
                    edits: fix
                        .edits
                        .into_iter()
                        .map(|edit| (edit.span.into(), edit.text))
                        .collect(),
                })
                .collect(),
            related: finding
                .related
                .into_iter()
                .map(|related| Related { span: related.span.into(), label: related.label })
                .collect(),
        }
    }
}
