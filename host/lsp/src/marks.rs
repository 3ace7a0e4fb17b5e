//! Findings as diagnostics and hovers. Positions are converted here and nowhere else.

use irac_document::{ColumnUnit, Document, LineIndex, Span};
use irac_engine::{Correction, Finding, Severity, Subject};
use lsp_types::{
    Diagnostic, DiagnosticRelatedInformation, DiagnosticSeverity, Location, NumberOrString,
    Position, Range, Uri,
};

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

/// What a finding offers where it stands.
pub struct Mark {
    pub span: Span,
    pub hover: String,
    pub subject: Option<Subject>,
    pub dismissal: Correction,
}

pub fn render(
    uri: &Uri,
    document: &Document,
    findings: &[Finding],
    unit: ColumnUnit,
) -> (Vec<Diagnostic>, Vec<Mark>) {
    let positions = Positions::new(&document.text, unit);
    let render = |finding: &Finding| {
        let place = |(label, span): (&str, &Span)| DiagnosticRelatedInformation {
            location: Location::new(uri.clone(), positions.range(span)),
            message: format!("{label}: {}", document.words(span)),
        };
        let diagnostic = Diagnostic {
            range: positions.range(&finding.span),
            severity: Some(match finding.severity {
                Severity::Error => DiagnosticSeverity::ERROR,
                Severity::Warning => DiagnosticSeverity::WARNING,
                Severity::Information => DiagnosticSeverity::INFORMATION,
                Severity::Hint => DiagnosticSeverity::HINT,
            }),
            code: Some(NumberOrString::String(finding.code.clone())),
            source: Some("irac".into()),
            message: finding.message.clone(),
            related_information: Some(finding.places().map(place).collect()),
            ..Diagnostic::default()
        };
        let notes = finding.notes(document).into_iter().map(|note| {
            format!(
                "\n\n{} (line {}): “{}”",
                note.label,
                positions.range(&note.span).start.line + 1,
                note.words
            )
        });
        (
            diagnostic,
            Mark {
                span: finding.span.clone(),
                subject: finding.subject.clone(),
                dismissal: finding.dismissal(document),
                hover: finding.message.clone() + &notes.collect::<String>(),
            },
        )
    };
    findings.iter().map(render).unzip()
}
