//! A document's labels and outline, in each of the forms that editors ask for.

use irac_document::Span;
use irac_engine::{Annotations, Label, Section, Tone};
use lsp_types::{
    DocumentSymbol, InlayHint, InlayHintLabel, Range, SemanticToken, SemanticTokenType,
    SemanticTokens, SemanticTokensLegend, SymbolKind,
};
use serde_json::{Value, json};
use strum::VariantNames;

use crate::marks::Positions;

/// No real outline is deeper, and some editors recurse.
const DEEPEST: usize = 12;

pub fn legend() -> SemanticTokensLegend {
    let token_types = Tone::VARIANTS.iter().copied().map(SemanticTokenType::new).collect();
    SemanticTokensLegend { token_types, token_modifiers: Vec::new() }
}

pub fn inlay_hints(labels: &[Label], positions: &Positions, range: Range) -> Vec<InlayHint> {
    let wanted = positions.offset(range.start)..=positions.offset(range.end);
    let hint = |label: &Label| {
        Some(InlayHint {
            label: InlayHintLabel::String(label.inline.clone().filter(|text| !text.is_empty())?),
            position: positions.range(&label.span).start,
            // A tooltip that is a string is shown as text.
            tooltip: Some(label.name.clone().into()),
            padding_right: Some(true),
            kind: None,
            text_edits: None,
            padding_left: None,
            data: None,
        })
    };
    labels.iter().filter(|label| wanted.contains(&label.span.start)).filter_map(hint).collect()
}

/// A token for each line of each label, because few editors take one that has several.
pub fn semantic_tokens(labels: &[Label], text: &str, positions: &Positions) -> SemanticTokens {
    let (mut data, mut last, mut covered) = (Vec::new(), Range::default().start, 0);
    for label in labels {
        let mut start = label.span.start.max(covered).min(label.span.end);
        covered = covered.max(label.span.end);
        for line in text[start..label.span.end].split(['\n', '\r']) {
            let range = positions.range(&(start..start + line.len()));
            start += line.len() + 1;
            if !line.is_empty() {
                data.push(SemanticToken {
                    delta_line: range.start.line - last.line,
                    delta_start: range.start.character
                        - if range.start.line == last.line { last.character } else { 0 },
                    length: range.end.character - range.start.character,
                    token_type: label.tone as u32,
                    token_modifiers_bitset: 0,
                });
                last = range.start;
            }
        }
    }
    SemanticTokens { result_id: None, data }
}

/// For `irac/labels`.
pub fn colours(annotations: &Annotations, positions: &Positions) -> Value {
    let colour = |label: &Label| json!({ "range": positions.range(&label.span), "name": label.name, "tone": <&str>::from(label.tone) });
    annotations.labels.iter().map(colour).collect()
}

/// Takes from the front of `outline` the sections that lie `within` a span.
pub fn symbols(
    outline: &mut &[Section],
    within: &Span,
    depth: usize,
    positions: &Positions,
) -> Vec<DocumentSymbol> {
    let mut symbols = Vec::new();
    while let Some((section, rest)) =
        outline.split_first().filter(|(first, _)| first.span.end <= within.end)
    {
        *outline = rest;
        #[expect(deprecated, reason = "the type has no default")]
        symbols.push(DocumentSymbol {
            // The protocol forbids an empty name.
            name: if section.title.trim().is_empty() {
                "…".into()
            } else {
                section.title.clone()
            },
            detail: Some(section.detail.clone()),
            kind: SymbolKind::STRING,
            range: positions.range(&section.span),
            selection_range: positions.range(&section.heading),
            children: (depth < DEEPEST)
                .then(|| self::symbols(outline, &section.span, depth + 1, positions)),
            tags: None,
            deprecated: None,
        });
    }
    symbols
}
