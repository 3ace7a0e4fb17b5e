//! Joins a block's lines into prose, and says what kind of block it is.

use std::{collections::HashSet, sync::LazyLock};

use regex::Regex;

use crate::{
    Prose, Span,
    line::{Line, is_capitals, is_title_case},
    marker::{self, Marker},
    sentences,
};

#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum BlockKind {
    /// Only markup gives a level.
    Heading {
        level: Option<u8>,
    },
    Paragraph,
    ListItem,
    Quotation,
    Footnote,
    TableCell,
    Code,
    /// An entry in a table of contents or of authorities.
    Contents,
    PageNumber,
}

#[derive(Debug)]
pub struct Block {
    pub kind: BlockKind,
    /// From the marker, if there is one, to the end of the text.
    pub span: Span,
    /// "1.", "(b)", "-". It is not part of the prose.
    pub marker: Option<String>,
    /// How many Markdown lists hold the block.
    pub depth: usize,
    pub prose: Prose,
    pub sentences: Vec<Sentence>,
}

#[derive(Debug)]
pub struct Sentence {
    pub span: Span,
    /// Where it lies in its block's prose.
    pub in_prose: Span,
}

static CONTENTS_TITLE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)^(?:(?:table|index) of (?:contents|authorities)|contents|(?:subject |topical )?index)\b.{0,20}$").unwrap()
});
static PAGE_REFERENCE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"[ .](?:\d{1,3}|[ivx]{1,5}|passim)$").unwrap());

pub fn build(lines: &[Line], groups: Vec<Vec<usize>>) -> Vec<Block> {
    let compounds = compounds(lines);
    let mut blocks: Vec<Block> = groups
        .iter()
        .map(|group| block(&group.iter().map(|&at| &lines[at]).collect::<Vec<_>>(), &compounds))
        .collect();
    extend_contents(&mut blocks);
    for block in &mut blocks {
        if !matches!(block.kind, BlockKind::Code | BlockKind::PageNumber) {
            let sentence =
                |in_prose: Span| Sentence { span: block.prose.source(&in_prose), in_prose };
            block.sentences =
                sentences::split_sentences(&block.prose.text).into_iter().map(sentence).collect();
        }
    }
    blocks
}

fn block(lines: &[&Line], compounds: &HashSet<String>) -> Block {
    let first = lines[0];
    let typed = marker::leading(first.text()).filter(|_| first.kind != Some(BlockKind::Code));
    // In "- (a) Text", the letter is what the author and the reader go by.
    let typed = typed.filter(|_| {
        first.list_marker.as_ref().is_none_or(|listed| marker::is_bullet(&listed.text))
    });
    let marker = typed
        .map(|text| Marker { text: text.into(), source: first.prose.source(&(0..text.len())) })
        .or_else(|| first.list_marker.clone());
    let prose = join(lines, typed.map_or(0, |text| text.len() + 1), compounds);
    let body = prose.source(&(0..prose.text.len()));
    Block {
        kind: kind(lines, &prose.text, marker.as_ref()),
        span: marker.as_ref().map_or(body.start, |marker| marker.source.start)..body.end,
        marker: marker.map(|marker| marker.text),
        depth: first.depth,
        prose,
        sentences: Vec::new(),
    }
}

fn join(lines: &[&Line], mut start: usize, compounds: &HashSet<String>) -> Prose {
    let mut prose = Prose::default();
    for (at, line) in lines.iter().enumerate() {
        let (text, next) = (line.text(), lines.get(at + 1));
        let hyphenated =
            text.strip_suffix('-').filter(|stem| stem.ends_with(char::is_alphanumeric));
        let is_split = hyphenated
            .zip(next)
            .is_some_and(|(stem, next)| is_split_word(stem, next.text(), compounds));
        // Text that was copied from a PDF has its old line ends in mid-line: "jurisdic- tion".
        for (hyphen, _) in text.match_indices("- ") {
            let (before, after) = (&text[..hyphen], &text[hyphen + 2..]);
            let is_suspended =
                ["and", "or", "nor", "to"].contains(&after.split(' ').next().unwrap_or_default());
            if hyphen > start && !is_suspended && is_split_word(before, after, compounds) {
                prose.append(&line.prose, start..hyphen);
                start = hyphen + 2;
            }
        }
        prose.append(&line.prose, start..text.len() - usize::from(is_split));
        if next.is_some() && hyphenated.is_none() && !text.ends_with('—') {
            let end = line.prose.source(&(0..text.len())).end;
            prose.push_space(end..end);
        }
        start = 0;
    }
    prose
}

/// "jurisdic-⏎tion" loses its hyphen, but "subject-⏎matter" keeps it if the document writes it so.
fn is_split_word(before: &str, after: &str, compounds: &HashSet<String>) -> bool {
    const PREFIXES: [&str; 6] = ["cross", "non", "quasi", "self", "third", "well"];
    let head = before.rsplit(|c: char| !c.is_alphabetic()).next().unwrap_or_default();
    let tail = after.split(|c: char| !c.is_alphabetic()).next().unwrap_or_default();
    let same_case = tail.starts_with(char::is_lowercase)
        || head.len().min(tail.len()) > 1 && is_capitals(&[head, tail].concat());
    same_case
        && !head.is_empty()
        && !PREFIXES.contains(&head.to_lowercase().as_str())
        && !compounds.contains(&format!("{head}-{tail}").to_lowercase())
}

fn compounds(lines: &[Line]) -> HashSet<String> {
    let words =
        lines.iter().flat_map(|line| line.text().split(|c: char| !c.is_alphabetic() && c != '-'));
    words.filter(|word| word.contains('-')).map(str::to_lowercase).collect()
}

fn kind(lines: &[&Line], text: &str, marker: Option<&Marker>) -> BlockKind {
    let first = lines[0];
    if first.kind != Some(BlockKind::Code) && lines[lines.len() - 1].has_leader() {
        return BlockKind::Contents;
    }
    if let Some(kind) = first.kind {
        return kind;
    }
    if first.is_page_number() {
        return BlockKind::PageNumber;
    }
    let words = text.split(' ').count();
    let stands_out = is_capitals(text) || lines.iter().all(|line| !line.has_plain_text);
    let is_bare =
        !text.trim_end_matches(['"', '”', '’', ')']).ends_with(['.', '?', '!', ',', ';', ':']);
    let is_heading = match marker {
        Some(marker) if marker::is_bullet(&marker.text) => false,
        _ if stands_out => words <= 80,
        _ if first.list_marker.is_some() => false,
        _ => {
            is_bare
                && text.contains(char::is_lowercase)
                && (words <= 40 && is_title_case(text) || marker.is_none() && words <= 4)
        }
    };
    match marker {
        _ if is_heading => BlockKind::Heading { level: None },
        Some(_) => BlockKind::ListItem,
        None => BlockKind::Paragraph,
    }
}

/// Under the title of a table of contents, an entry needs no row of dots. The table goes on over
/// entries, and over a few lines without a page between them. In Markdown, it is the list there.
fn extend_contents(blocks: &mut [Block]) {
    const LINES_WITHOUT_A_PAGE: usize = 4;
    let mut unclaimed: Option<usize> = None;
    for at in 0..blocks.len() {
        let block = &blocks[at];
        let text = &block.prose.text;
        if CONTENTS_TITLE.is_match(text) && block.kind != BlockKind::Contents {
            unclaimed = Some(at + 1);
        } else if let Some(first) = unclaimed {
            let is_entry = block.kind == BlockKind::Contents
                || PAGE_REFERENCE.is_match(text)
                || block.depth > 0 && first == at;
            let is_body =
                matches!(block.kind, BlockKind::Heading { level: Some(_) }) || text.len() > 400;
            if is_body || at - first > LINES_WITHOUT_A_PAGE {
                unclaimed = None;
            } else if is_entry {
                let entries = blocks[first..=at]
                    .iter_mut()
                    .filter(|block| block.kind != BlockKind::PageNumber);
                entries.for_each(|block| block.kind = BlockKind::Contents);
                unclaimed = Some(at + 1);
            }
        }
    }
}
