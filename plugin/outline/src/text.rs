//! Small facts about words.

use irac_plugin::{Span, Text, pattern};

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
