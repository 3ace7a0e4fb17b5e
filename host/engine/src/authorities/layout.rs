//! An authority's paragraphs, with the line and the pages that each stretch of them is on.

use std::sync::LazyLock;

use anyhow::Result;
use irac_document::{Block, BlockKind, Document, LineIndex};
use irac_sandbox::authorities::{Page, Paragraph};
use irac_store::IndexedParagraph;
use regex::Regex;
use serde::{Deserialize, Serialize};

/// How Westlaw, Lexis and CourtListener show where a reporter's page begins.
static STAR_PAGE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(\[?\*{1,3})(\d{1,5})\b\]? ?").expect("a valid pattern"));
/// Such texts gather their notes at the end, where no page holds.
static END_NOTE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^(?:\[(?:\d+|\*)\] |(?i:(?:foot)?notes)$)").expect("a valid pattern")
});

/// From a byte of the paragraph's text to the next stretch.
#[derive(Clone, Copy, Deserialize, Serialize)]
struct Stretch {
    at: u32,
    line: u32,
    /// As a viewer counts, and as the reporter does.
    pages: [Option<u32>; 2],
}

#[derive(Deserialize, Serialize)]
pub struct Layout {
    is_heading: bool,
    stretches: Vec<Stretch>,
}

impl Layout {
    pub fn of(paragraph: &IndexedParagraph) -> Result<Self> {
        Ok(serde_json::from_str(&paragraph.layout)?)
    }

    pub fn line_and_page(&self, at: u32) -> (u32, Option<u32>) {
        let stretch = self.stretches.iter().rfind(|stretch| stretch.at <= at);
        stretch.map_or((1, None), |Stretch { line, pages, .. }| (*line, pages[0].or(pages[1])))
    }

    pub fn paragraph(&self, text: String) -> Paragraph {
        let mut pages: Vec<Page> = self
            .stretches
            .iter()
            .filter_map(|stretch| Some(Page { at: stretch.at, number: stretch.pages[1]? }))
            .collect();
        pages.dedup_by_key(|page| page.number);
        Paragraph { text, is_heading: self.is_heading, pages }
    }
}

fn stars(block: &Block) -> impl Iterator<Item = (regex::Match<'_>, &str, u32)> {
    STAR_PAGE.captures_iter(&block.prose.text).filter_map(|found| {
        // "at *3" is a pin in another case.
        let is_pin = block.prose.text[..found.get_match().start()].ends_with("at ");
        (!is_pin).then_some((found.get_match(), found.get(1)?.as_str(), found[2].parse().ok()?))
    })
}

pub fn paragraphs(document: &Document) -> Result<Vec<IndexedParagraph>> {
    let blocks = || {
        document.blocks.iter().filter(|block| {
            !matches!(block.kind, BlockKind::PageNumber | BlockKind::Contents)
                && !block.prose.text.is_empty()
        })
    };
    // More stars are a parallel reporter's pages. Only numbers that count up are pages at all.
    let numbers: Vec<u32> = blocks()
        .flat_map(stars)
        .filter(|(_, mark, _)| mark.ends_with('*') && !mark.ends_with("**"))
        .map(|(.., number)| number)
        .collect();
    let first = numbers
        .iter()
        .zip(numbers.iter().skip(1))
        .find(|(one, next)| **one + 1 == **next)
        .map(|(one, _)| *one);
    let (index, mut star_page, mut is_in_notes) =
        (LineIndex::new(&document.text), first.map(|first| first.saturating_sub(1)), false);
    let paragraph = |block: &Block| {
        let prose = &block.prose.text;
        is_in_notes |= END_NOTE.is_match(prose);
        let mut text = block.marker.as_ref().map(|marker| format!("{marker} ")).unwrap_or_default();
        let (mut stretches, mut stars) =
            (Vec::<Stretch>::new(), stars(block).filter(|_| first.is_some()).peekable());
        let mut copied = 0;
        for (at, _) in prose.char_indices().filter(|&(at, _)| {
            at == 0 || prose.as_bytes()[at - 1] == b' ' || prose.as_bytes()[at] == b'*'
        }) {
            if let Some((star, mark, number)) = stars.next_if(|(star, ..)| star.start() <= at) {
                text += &prose[copied..star.start()];
                copied = star.end();
                if !mark.ends_with("**")
                    && star_page.is_some_and(|page| (page + 1..=page + 3).contains(&number))
                {
                    (star_page, is_in_notes) = (Some(number), false);
                }
            }
            let source = block.prose.source(&(at..at + 1)).start;
            let page = document.page_at(source);
            let starred = star_page.filter(|_| !is_in_notes && block.kind != BlockKind::Footnote);
            let pages = [
                page.map(|page| page.number),
                if first.is_some() { starred } else { page.and_then(|page| page.printed) },
            ];
            let line = index.line(source) as u32 + 1;
            if stretches.last().is_none_or(|last| (last.line, last.pages) != (line, pages)) {
                let at =
                    if stretches.is_empty() { 0 } else { text.len() + at.saturating_sub(copied) };
                stretches.push(Stretch { at: at as u32, line, pages });
            }
        }
        let is_heading = matches!(block.kind, BlockKind::Heading { .. });
        (text + &prose[copied..], Layout { is_heading, stretches })
    };
    let stored =
        |(text, layout)| Ok(IndexedParagraph { text, layout: serde_json::to_string(&layout)? });
    mended(blocks().map(paragraph)).into_iter().map(stored).collect()
}

/// Text that was converted from a PDF breaks off in mid-sentence, and goes on after any running heads.
fn mended(pieces: impl Iterator<Item = (String, Layout)>) -> Vec<(String, Layout)> {
    const MOST_RUNNING_HEADS: usize = 3;
    let mut whole: Vec<(String, Layout)> = Vec::new();
    for (text, layout) in pieces {
        let goes_on = text.split(' ').next().is_some_and(|word| {
            word.starts_with(char::is_lowercase) && (word.len() > 2 || !word.ends_with(['.', ')']))
        });
        let is_open = |before: &str| {
            before.ends_with(|end: char| end.is_lowercase() || matches!(end, ',' | '-'))
        };
        let earlier = whole
            .iter_mut()
            .rev()
            .take(MOST_RUNNING_HEADS + 1)
            .find(|(before, layout)| !layout.is_heading || is_open(before));
        match earlier.filter(|(before, _)| goes_on && is_open(before)) {
            Some((before, earlier)) => {
                if before.ends_with('-') {
                    before.pop();
                } else {
                    before.push(' ');
                }
                let shifted =
                    |stretch: Stretch| Stretch { at: stretch.at + before.len() as u32, ..stretch };
                earlier.stretches.extend(layout.stretches.into_iter().map(shifted));
                earlier.is_heading &= !text.ends_with(['.', ';', ':']);
                *before += &text;
            }
            None => whole.push((text, layout)),
        }
    }
    whole
}
