//! Finding words in prose, and the way back to their place.

use std::ops::Range;

use regex_lite::Regex;

use crate::{Block, Span};

/// A regular expression that is compiled on first use.
#[macro_export]
macro_rules! pattern {
    ($($source:expr),+ $(,)?) => {{
        static COMPILED: std::sync::LazyLock<$crate::regex_lite::Regex> =
            std::sync::LazyLock::new(|| $crate::regex_lite::Regex::new(concat!($($source),+)).unwrap());
        &*COMPILED
    }};
}

/// A stretch of one block's prose, which knows where it came from.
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

    pub fn matches(&self, pattern: &Regex) -> impl Iterator<Item = Self> {
        pattern.find_iter(self.as_str()).map(|found| self.part(found.range()))
    }

    pub fn sentences(&self) -> impl DoubleEndedIterator<Item = Self> + use<'a> {
        let (block, range) = (self.block, self.range.clone());
        let clipped = block.sentences.iter().map(move |sentence| {
            let sentence = sentence.in_prose.range();
            Self { block, range: sentence.start.max(range.start)..sentence.end.min(range.end) }
        });
        clipped.filter(|sentence| !sentence.is_empty())
    }

    /// In the document's text. It must not be empty.
    pub fn span(&self) -> Span {
        self.block.source(self.range.clone())
    }
}
