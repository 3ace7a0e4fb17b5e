//! The law that a document states, without the answers' own words.

use std::collections::HashSet;

use irac_plugin::{Span, Text, answers::Excerpt, pattern};

use irac_outline::{
    outline::{Entry, is_law},
    text::{ends_with_any, words},
};

/// Paragraphs for the host, each of which knows where it came from.
#[derive(Default)]
pub struct Background<'a>(pub Vec<Text<'a>>);

impl<'a> Background<'a> {
    pub fn of<'e>(entries: impl Iterator<Item = &'e Entry<'a>>) -> Self
    where
        'a: 'e,
    {
        Self(entries.filter(|entry| is_law(entry)).map(|entry| entry.text.clone()).collect())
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
        for paragraph in self.0 {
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
        Self(kept)
    }

    /// The host needs the markers to see which items belong to which lead-in.
    pub fn paragraphs(&self) -> Vec<String> {
        self.0.iter().map(|text| format!("{}{}", prefix(text), text.as_str())).collect()
    }

    pub fn source(&self, excerpt: &Excerpt) -> Span {
        let text = &self.0[excerpt.paragraph as usize];
        let (range, skipped) = (excerpt.span.range(), prefix(text).len());
        let body = text.part(
            range.start.saturating_sub(skipped)
                ..range.end.saturating_sub(skipped).max(text.as_str().ceil_char_boundary(1)),
        );
        Span {
            start: if range.start < skipped { text.block.span.start } else { body.span().start },
            end: body.span().end,
        }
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
