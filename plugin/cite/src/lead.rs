//! Reads backwards from a number to the start of the name or abbreviation that leads up to it.

use irac_plugin::Text;

use crate::{is_among, key};

const MOST_WORDS: usize = 30;

/// Words that have a capital only because they open a sentence or a citation.
const OPENERS: &str = "see also accord cf compare contra but eg in under per and or as at by from with like unlike after before \
    since although though because while when if both here there thus however moreover indeed similarly likewise finally then \
    following applying citing quoting construing interpreting consider take even unless until given absent despite pursuant \
    neither nor for of on to is does did was whether that this these id ibid yet so only nothing";

/// A word with any punctuation that clings to its end.
pub struct Word<'a> {
    pub text: &'a str,
    /// In the block's prose.
    pub start: usize,
}

impl Word<'_> {
    pub fn is_capitalised(&self) -> bool {
        self.text.starts_with(char::is_uppercase)
    }

    pub fn is_opener(&self) -> bool {
        // "IN" and "OR" are states.
        self.text.chars().skip(1).all(|letter| !letter.is_uppercase())
            && is_among(OPENERS, &key(self.text))
    }
}

/// The last first. They stop at an opening bracket or quotation mark, and at the end of a clause.
pub fn words_back<'a>(before: &Text<'a>) -> impl Iterator<Item = Word<'a>> + use<'a> {
    let (text, offset) = (before.as_str().trim_end(), before.range.start);
    let (mut end, mut is_over) = (text.len(), false);
    let words = text.rsplit(' ').take(MOST_WORDS).map_while(move |whole| {
        if is_over || whole.ends_with([';', ':', '”', '"', '?', '!']) {
            return None;
        }
        let word = if whole.starts_with('(') && whole.trim_end_matches(',').ends_with(')') {
            whole
        } else {
            whole.rsplit(['(', '[', '“', '"', '‘', '—']).next()?
        };
        let start = offset + end - word.len();
        (is_over, end) = (word.len() < whole.len(), end.saturating_sub(whole.len() + 1));
        Some(Word { text: word, start })
    });
    words.take_while(|word| !word.text.is_empty())
}

/// The abbreviation at the end of `before`, with its title or volume: "28 U.S.C.", "Smith Decl."
pub fn abbreviation<'a>(before: &Text<'a>) -> Option<Text<'a>> {
    let (mut start, mut end) = (None, None);
    for word in words_back(before) {
        let bare = word.text.trim_end_matches(',');
        let is_number = bare.bytes().all(|byte| byte.is_ascii_digit());
        match (end, is_number) {
            // "Fla. Stat., 1959, § 933.16"
            (None, true) if bare.len() == 4 && bare != word.text => continue,
            (Some(_), true) if bare == word.text && bare.len() <= 3 => start = Some(word.start),
            (Some(_), _) if bare != word.text => {}
            (Some(_), _) if bare == "&" => continue,
            _ if word.is_capitalised() && !word.is_opener() && bare != "The" => {
                (start, end) = (Some(word.start), end.or(Some(word.start + bare.len())));
                continue;
            }
            _ => {}
        }
        break;
    }
    Some(Text { block: before.block, range: start?..end? })
}
