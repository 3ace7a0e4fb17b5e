//! A stretch of one block's prose, and small facts about words.

use std::ops::Range;

use irac_plugin::{Block, Span};

/// A regular expression that is compiled on first use.
macro_rules! pattern {
    ($($source:expr),+ $(,)?) => {{
        static COMPILED: std::sync::LazyLock<regex_lite::Regex> =
            std::sync::LazyLock::new(|| regex_lite::Regex::new(concat!($($source),+)).unwrap());
        &*COMPILED
    }};
}
pub(crate) use pattern;

#[derive(Clone)]
pub struct Text<'a> {
    pub block: &'a Block,
    pub range: Range<usize>,
}

impl<'a> Text<'a> {
    pub fn whole(block: &'a Block) -> Self {
        Self { block, range: 0..block.prose.len() }
    }

    pub fn as_str(&self) -> &'a str {
        &self.block.prose[self.range.clone()]
    }

    pub fn is_empty(&self) -> bool {
        self.range.is_empty()
    }

    /// `part` is counted from this text's start. Spaces at its ends are left out.
    pub fn part(&self, part: Range<usize>) -> Self {
        let words = &self.as_str()[part.clone()];
        let start = self.range.start + part.end - words.trim_start().len();
        Self { block: self.block, range: start..start + words.trim().len() }
    }

    pub fn after(&self, start: usize) -> Self {
        self.part(start..self.range.len())
    }

    pub fn sentences(&self) -> impl DoubleEndedIterator<Item = Self> + use<'a> {
        let (block, range) = (self.block, self.range.clone());
        let clipped = block.sentences.iter().map(move |sentence| {
            let sentence = sentence.in_prose.range();
            Self { block, range: sentence.start.max(range.start)..sentence.end.min(range.end) }
        });
        clipped.filter(|sentence| !sentence.is_empty())
    }

    pub fn span(&self) -> Span {
        self.block.source(self.range.clone())
    }
}

pub fn joined(texts: &[Text]) -> String {
    texts.iter().map(Text::as_str).collect::<Vec<_>>().join(" ")
}

pub fn span_of(texts: &[Text]) -> Option<Span> {
    Some(Span { start: texts.first()?.span().start, end: texts.last()?.span().end })
}

/// In lower case, without punctuation.
pub fn words(text: &str) -> impl Iterator<Item = String> {
    text.split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .map(str::to_lowercase)
}

/// A marker without its punctuation: "b" for "(b)".
pub fn label(marker: &str) -> &str {
    marker.trim_matches(|c: char| !c.is_alphanumeric())
}

/// The place in a list that "3", "III", "three" or "c" stands for.
pub fn ordinal(marker: &str) -> Option<usize> {
    const ROMAN: [&str; 10] = ["i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x"];
    const SPELLED: [&str; 6] = ["one", "two", "three", "four", "five", "six"];
    const LETTERS: [&str; 8] = ["a", "b", "c", "d", "e", "f", "g", "h"];
    let label = label(marker).to_lowercase();
    let place = |names: &[&str]| names.iter().position(|&name| name == label).map(|at| at + 1);
    label
        .parse()
        .ok()
        .or_else(|| place(&ROMAN))
        .or_else(|| place(&SPELLED))
        .or_else(|| place(&LETTERS))
}

pub fn ends_with_any(text: &str, marks: &[char]) -> bool {
    text.trim_end_matches(['"', '”', '’', '\'', ')']).ends_with(marks)
}

pub fn is_question(text: &str) -> bool {
    let whether = pattern!(r"(?i)^(?:[^.]{0,200}(?:,|:| is| are) )?(?:\(\d\) )?whether\b");
    !is_yes_or_no(text) && (ends_with_any(text, &['?']) || whether.is_match(text))
}

pub fn is_yes_or_no(text: &str) -> bool {
    pattern!(r"(?i)^(?:(?:almost|most|very) )?(?:yes|no|maybe|unlikely|(?:probably|likely|certainly|possibly)(?: (?:yes|no|not|so))?)(?:$|[.,;:!—]| because)")
        .is_match(text)
}
