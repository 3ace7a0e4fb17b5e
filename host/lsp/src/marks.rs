//! Findings as diagnostics and hovers. Positions are converted here and nowhere else.

use std::cell::LazyCell;

use irac_document::{ColumnUnit, Document, LineIndex, Span};
use irac_engine::{Correction, Finding, Fix, Severity, Subject, authorities::Quotation};
use lsp_types::{
    Diagnostic, DiagnosticRelatedInformation, DiagnosticSeverity, Location, NumberOrString,
    Position, Range, Uri,
};

use crate::uri::uri_of;

pub struct Positions<'a> {
    index: LineIndex<'a>,
    unit: ColumnUnit,
}

impl<'a> Positions<'a> {
    pub fn new(text: &'a str, unit: ColumnUnit) -> Self {
        Self { index: LineIndex::new(text), unit }
    }

    pub fn offset(&self, position: Position) -> usize {
        self.index.offset(
            irac_document::Position {
                line: position.line as usize,
                column: position.character as usize,
            },
            self.unit,
        )
    }

    pub fn range(&self, span: &Span) -> Range {
        let [start, end] = [span.start, span.end].map(|offset| {
            let position = self.index.position(offset, self.unit);
            Position::new(position.line as u32, position.column as u32)
        });
        Range { start, end }
    }
}

pub struct Link {
    pub span: Span,
    pub target: Span,
    pub explanation: String,
}

/// A finding, with all that is needed to show it after the document has changed.
pub struct Mark {
    pub span: Span,
    severity: Severity,
    code: String,
    message: String,
    /// Its related places and its evidence, each with a label and a quotation.
    pub places: Vec<(Span, String)>,
    /// Its evidence in the authorities.
    pub sources: Vec<DiagnosticRelatedInformation>,
    pub hover: String,
    pub fixes: Vec<Fix>,
    pub subject: Option<Subject>,
    pub dismissal: Correction,
}

impl Mark {
    pub fn all(document: &Document, findings: Vec<Finding>) -> Vec<Self> {
        let index = LazyCell::new(|| LineIndex::new(&document.text));
        let mark = |finding: Finding| {
            let notes = finding
                .quoted(document, Some(&index))
                .into_iter()
                .map(|(title, words)| format!("\n\n{title}: “{words}”"));
            let source = |one: &Quotation| {
                let (uri, at) = (uri_of(&one.as_text)?, Position::new(one.line - 1, 0));
                Some(DiagnosticRelatedInformation {
                    location: Location::new(uri, Range::new(at, at)),
                    message: format!("{}: {}", one.place(), one.words),
                })
            };
            Self {
                hover: finding.message.clone() + &notes.collect::<String>(),
                places: finding
                    .places()
                    .map(|(label, span)| {
                        (span.clone(), format!("{label}: {}", document.words(span)))
                    })
                    .collect(),
                sources: finding.sources.iter().filter_map(source).collect(),
                dismissal: finding.dismissal(document),
                span: finding.span,
                severity: finding.severity,
                code: finding.code,
                message: finding.message,
                fixes: finding.fixes,
                subject: finding.subject,
            }
        };
        findings.into_iter().map(mark).collect()
    }

    /// All that its diagnostic is made from.
    pub fn shown(&self) -> impl PartialEq {
        (&self.span, self.severity, &self.code, &self.message, &self.places, &self.sources)
    }

    pub fn diagnostic(&self, uri: &Uri, positions: &Positions) -> Diagnostic {
        let place = |(span, message): &(Span, String)| DiagnosticRelatedInformation {
            location: Location::new(uri.clone(), positions.range(span)),
            message: message.clone(),
        };
        Diagnostic {
            range: positions.range(&self.span),
            severity: Some(match self.severity {
                Severity::Error => DiagnosticSeverity::ERROR,
                Severity::Warning => DiagnosticSeverity::WARNING,
                Severity::Information => DiagnosticSeverity::INFORMATION,
                Severity::Hint => DiagnosticSeverity::HINT,
            }),
            code: Some(NumberOrString::String(self.code.clone())),
            source: Some("irac".into()),
            message: self.message.clone(),
            related_information: Some(
                self.places.iter().map(place).chain(self.sources.clone()).collect(),
            ),
            ..Diagnostic::default()
        }
    }
}
