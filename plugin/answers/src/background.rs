//! The law that a document states, without the answers' own words.

use std::collections::{BTreeMap, HashSet};

use irac_plugin::{
    Span, Text,
    answers::Excerpt,
    authorities::{self, Hit},
    pattern,
};

use irac_outline::{
    Item,
    outline::{Entry, is_law},
    text::{ends_with_any, joined, words},
};

const HITS: u32 = 6;
/// A clause needs its lead-in, and a rule its exception.
const BEFORE_HIT: u32 = 3;
const AFTER_HIT: u32 = 2;

/// Paragraphs for the host, each of which knows where it came from.
#[derive(Default)]
pub struct Background<'a> {
    own: Vec<Text<'a>>,
    /// From the matter's authorities: each with its source and its number there.
    borrowed: Vec<((u32, u32), String)>,
}

impl<'a> Background<'a> {
    pub fn new(own: Vec<Text<'a>>) -> Self {
        Self { own, borrowed: Vec::new() }
    }

    /// With the paragraphs of the authorities that bear most on each item.
    pub fn with_authorities<'i>(self, items: impl Iterator<Item = &'i Item<'a>>) -> Self
    where
        'a: 'i,
    {
        let mut borrowed = BTreeMap::new();
        for item in items {
            let candidates = item.candidates.iter().map(|candidate| joined(&candidate.text));
            let query: Vec<String> = candidates.chain([joined(&item.question)]).collect();
            for Hit { source, paragraph } in authorities::search(&query.join(" "), HITS) {
                let first = paragraph.saturating_sub(BEFORE_HIT);
                let around = authorities::read(source, first, paragraph - first + 1 + AFTER_HIT)
                    .into_iter()
                    .zip(first..);
                borrowed.extend(
                    around
                        .filter(|(one, _)| !one.is_heading)
                        .map(|(one, at)| ((source, at), one.text)),
                );
            }
        }
        Self { borrowed: borrowed.into_iter().collect(), ..self }
    }

    pub fn of<'e>(entries: impl Iterator<Item = &'e Entry<'a>>) -> Self
    where
        'a: 'e,
    {
        Self::new(entries.filter(|entry| is_law(entry)).map(|entry| entry.text.clone()).collect())
    }

    /// A memo or a brief also argues. Its conclusions, the views that it reports and its repetitions
    /// of the `candidates` are not law.
    pub fn without_argument(self, candidates: impl Iterator<Item = &'a str>) -> Self {
        let repeated: HashSet<String> = candidates.map(gist).collect();
        let argues = pattern!(
            r"^(?:(?:Accordingly|Therefore|Thus|Hence|Consequently|In (?:sum|short|conclusion)|For (?:all )?(?:these|those|the \w+) reasons)\b",
            r"|(?:\S+ ){1,4}(?:argues?|contends?|insists?|asserts that|claims that|maintains that|will (?:say|claim|assert))\b)",
        );
        let mut kept: Vec<Text> = Vec::new();
        for paragraph in self.own {
            let mut joins = false;
            for sentence in paragraph.sentences() {
                let words = sentence.as_str();
                let is_kept = !argues.is_match(words)
                    && !ends_with_any(words, &['?'])
                    && !repeated.contains(&gist(words));
                match kept.last_mut() {
                    Some(last) if is_kept && joins => last.range.end = sentence.range.end,
                    _ if is_kept => kept.push(sentence),
                    _ => {}
                }
                joins = is_kept;
            }
        }
        Self::new(kept)
    }

    /// The host needs the markers to see which items belong to which lead-in.
    pub fn paragraphs(&self) -> Vec<String> {
        let own = self.own.iter().map(|text| format!("{}{}", prefix(text), text.as_str()));
        own.chain(self.borrowed.iter().map(|(_, text)| text.clone())).collect()
    }

    /// None if it is the document's.
    pub fn in_authority(&self, excerpt: &Excerpt) -> Option<authorities::Excerpt> {
        let ((source, paragraph), _) =
            self.borrowed[(excerpt.paragraph as usize).checked_sub(self.own.len())?];
        Some(authorities::Excerpt { source, paragraph, span: excerpt.span })
    }

    /// None if it is an authority's.
    pub fn in_document(&self, excerpt: &Excerpt) -> Option<Span> {
        let text = self.own.get(excerpt.paragraph as usize)?;
        let (range, skipped) = (excerpt.span.range(), prefix(text).len());
        let body = text.part(
            range.start.saturating_sub(skipped)
                ..range.end.saturating_sub(skipped).max(text.as_str().ceil_char_boundary(1)),
        );
        Some(Span {
            start: if range.start < skipped { text.block.span.start } else { body.span().start },
            end: body.span().end,
        })
    }
}

fn prefix(text: &Text) -> String {
    text.block
        .marker
        .as_ref()
        .filter(|_| text.range.start == 0)
        .map(|marker| format!("{marker} "))
        .unwrap_or_default()
}

/// A sentence's words, less the yes or no that may lead them.
fn gist(text: &str) -> String {
    let leads = |word: &String| {
        matches!(word.as_str(), "yes" | "no" | "not" | "probably" | "likely" | "because")
    };
    words(text).skip_while(leads).collect::<Vec<_>>().join(" ")
}
