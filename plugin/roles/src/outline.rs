//! The document's headings, each with the roles of the sentences under it.

use irac_plugin::{Block, BlockKind, Document, Section, Span, Tone};

use crate::{Labelled, wording};

const TITLE_CHARACTERS: usize = 200;
/// Deeper than any that markup gives.
const UNMARKED_LEVEL: u8 = 7;

pub fn sections(document: &Document, blocks: &[Labelled]) -> Vec<Section> {
    let headings: Vec<(usize, u8)> =
        blocks.iter().enumerate().filter_map(|(at, block)| Some((at, level(block)?))).collect();
    let section = |(number, &(at, level)): (usize, &(usize, u8))| {
        let (block, roles) = blocks[at];
        let body = &blocks[at + 1..headings.get(number + 1).map_or(blocks.len(), |next| next.0)];
        let next = headings[number + 1..].iter().find(|other| other.1 <= level);
        let end = next.map_or(document.text.len() as u32, |next| blocks[next.0 - 1].0.span.end);
        let marker = block.marker.as_ref().map(|marker| format!("{marker} ")).unwrap_or_default();
        Section {
            heading: block.span,
            span: Span { start: block.span.start, end: end.max(block.span.end) },
            title: wording::shortened(&(marker + &block.prose), TITLE_CHARACTERS),
            detail: detail(&roles[0].label, body),
        }
    };
    headings.iter().enumerate().map(section).collect()
}

/// "conclusion: 2 rule, 5 analysis", in the order in which the roles first come.
fn detail(own: &str, body: &[Labelled]) -> String {
    let mut counts: Vec<(&str, usize)> = Vec::new();
    for role in body
        .iter()
        .flat_map(|(_, roles)| *roles)
        .filter(|role| wording::is_part_of_argument(&role.label))
    {
        match counts.iter_mut().find(|(label, _)| *label == role.label) {
            Some((_, count)) => *count += 1,
            None => counts.push((&role.label, 1)),
        }
    }
    let counts: Vec<String> =
        counts.iter().map(|(label, count)| format!("{count} {label}")).collect();
    let parts = [if wording::is_part_of_argument(own) { own } else { "" }, &counts.join(", ")];
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(": ")
}

/// Plain text shows a point heading only by its marker and its want of a final period.
fn level(&(block, roles): &Labelled) -> Option<u8> {
    let is_point = || {
        roles.len() == 1
            && matches!(wording::tone(&roles[0].label), Tone::Conclusion | Tone::Other)
            && !block.prose.ends_with(['.', ',', ';', ':'])
            && marker_depth(block) > 0
    };
    let is_memo_header = ["To:", "From:", "Date:", "Re:"].iter().any(|field| {
        block.prose.get(..field.len()).is_some_and(|start| start.eq_ignore_ascii_case(field))
    });
    match block.kind {
        _ if is_memo_header => None,
        BlockKind::Heading(Some(level)) => Some(level),
        BlockKind::Heading(None) => Some(UNMARKED_LEVEL + marker_depth(block)),
        BlockKind::ListItem if is_point() => Some(UNMARKED_LEVEL + marker_depth(block)),
        _ => None,
    }
}

/// I., then A., then 1., then a.
fn marker_depth(block: &Block) -> u8 {
    let label = block.marker.as_deref().unwrap_or_default().trim_matches(['.', '(', ')']);
    let tests: [fn(char) -> bool; 4] =
        [|letter| "IVX".contains(letter), char::is_uppercase, char::is_numeric, char::is_lowercase];
    let depth = tests.into_iter().position(|test| !label.is_empty() && label.chars().all(test));
    depth.map_or(0, |depth| depth as u8 + 1)
}
