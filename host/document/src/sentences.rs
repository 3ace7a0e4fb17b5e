//! Splits a block's prose into sentences. A period inside a citation does not end one.

use std::sync::LazyLock;

use regex::Regex;

use crate::{
    Span,
    abbreviations::{self, Dotted},
};

/// A parenthesis that stays open for longer than this is a slip, or holds sentences of its own.
const LONGEST_PARENTHETICAL: usize = 600;

/// A word, its stop, the quotation marks and brackets that close after it, and a footnote mark.
static STOP: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"^(?<word>.*?)(?<stop>[.?!])(?<closers>["'”’)\]]*)(?<note>\[(?:\d{1,3}|\*+)\]|\d{1,2}|[*†⁰¹²³⁴-⁹]+)?$"#).unwrap()
});
/// A reporter's page break or a footnote's number. Neither belongs to the sentence that it precedes.
static APPARATUS: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^(?:\d*\*\d+|\[(?:\d{1,3}|\*+)\])$").unwrap());

struct Stop<'a> {
    /// Without opening punctuation and the stop itself.
    word: &'a str,
    is_period: bool,
    closers: &'a str,
}

impl<'a> Stop<'a> {
    fn of(token: &'a str) -> Option<Self> {
        if !token.contains(['.', '?', '!']) {
            return None;
        }
        let parts = STOP.captures(token)?;
        let part = |name| parts.name(name).map_or("", |found| found.as_str());
        let word = part("word").rsplit(['—', '–', '/', '(', '[']).next().unwrap_or_default();
        let word = word.trim_start_matches(|c: char| !c.is_alphanumeric());
        // Digits straight after a period are a footnote mark in "held.2", but not in "3.30" or "n.2".
        let is_number = part("note").starts_with(|c: char| c.is_ascii_digit())
            && part("closers").is_empty()
            && !(word.len() > 3 && word.chars().all(char::is_lowercase) || word.ends_with(')'));
        (!is_number).then(|| Self {
            word,
            is_period: part("stop") == ".",
            closers: part("closers"),
        })
    }

    fn dotted(&self) -> Dotted {
        if self.is_period { abbreviations::classify(self.word) } else { Dotted::Word }
    }
}

/// Whether `text` ends with a stop that is no abbreviation's.
pub(crate) fn ends_with_full_stop(text: &str) -> bool {
    let last = text.rsplit(' ').next().and_then(Stop::of);
    last.is_some_and(|stop| {
        matches!(stop.dotted(), Dotted::Word | Dotted::BeforeNumber) || !stop.closers.is_empty()
    })
}

pub fn split_sentences(text: &str) -> Vec<Span> {
    let offset = |token: &str| token.as_ptr() as usize - text.as_ptr() as usize;
    let tokens: Vec<&str> = text.split_whitespace().collect();
    let mut parentheticals = parentheticals(text).into_iter().peekable();
    let mut sentences = Vec::new();
    let mut first = 0;
    for (at, token) in tokens.iter().enumerate() {
        let end = offset(token) + token.len();
        while parentheticals.next_if(|parenthetical| parenthetical.end <= end).is_some() {}
        let is_enclosed =
            parentheticals.peek().is_some_and(|parenthetical| parenthetical.start < end);
        if at + 1 == tokens.len()
            || !is_enclosed && ends_sentence(&tokens[first..=at], &tokens[at + 1..])
        {
            sentences.push(offset(tokens[first])..end);
            first = at + 1;
        }
    }
    sentences
}

/// The outermost ones, in order.
fn parentheticals(text: &str) -> Vec<Span> {
    let (mut open, mut closed) = (Vec::new(), Vec::<Span>::new());
    for (at, bracket) in text.match_indices(['(', ')']) {
        if bracket == "(" {
            open.push(at);
        } else if let Some(start) = open.pop().filter(|start| at - start < LONGEST_PARENTHETICAL) {
            while closed.pop_if(|inner| inner.start > start).is_some() {}
            closed.push(start..at + 1);
        }
    }
    closed
}

fn ends_sentence(sentence: &[&str], following: &[&str]) -> bool {
    if sentence.len() == 1 && APPARATUS.is_match(sentence[0]) {
        return !following[0].starts_with(char::is_lowercase);
    }
    let Some(stop) = Stop::of(sentence[sentence.len() - 1]) else { return false };
    let following = if following.len() > 1 && APPARATUS.is_match(following[0]) {
        &following[1..]
    } else {
        following
    };
    let next = following[0];
    let next_word = next.trim_start_matches(['"', '\'', '“', '‘', '`', '(', '[']);
    let starts_capital = next_word.starts_with(char::is_uppercase);
    let starts_number =
        next_word.starts_with(|c: char| c.is_ascii_digit() || matches!(c, '§' | '¶' | '$'));
    let starts_item = next.ends_with(')') && is_enumerator(next) && stop.dotted() == Dotted::Word;
    if !starts_capital && !starts_number && !starts_item {
        return false;
    }
    // An ellipsis ends a sentence only with a fourth dot.
    if stop.is_period && stop.word.trim_end_matches('.').is_empty() || stop.word.ends_with('.') {
        let dots = sentence
            .iter()
            .rev()
            .take(4)
            .map(|token| token.trim_end_matches(['"', '”', '\'', '’']));
        let dots: usize = dots.map(|token| token.len() - token.trim_end_matches('.').len()).sum();
        return dots != 3 || !stop.closers.is_empty();
    }
    if sentence.len() == 1 && is_enumerator(sentence[0].trim_start_matches(['"', '“'])) {
        return false;
    }
    if stop.word.eq_ignore_ascii_case("id") || stop.word.eq_ignore_ascii_case("ibid") {
        return starts_capital && !next.starts_with('(');
    }
    let opener = next_word
        .split(|c: char| !c.is_alphabetic() && c != '[' && c != ']')
        .next()
        .unwrap_or_default();
    let is_initial = opener.len() == 1 && next_word[1..].starts_with('.');
    let opens = abbreviations::opens_sentences(&opener.replace(']', "")) && !is_initial;
    match stop.dotted() {
        _ if stop.closers.contains(['"', '”']) => true,
        Dotted::Leading => false,
        Dotted::Abbreviation => opens && !next.starts_with('(') || next.starts_with(['"', '“']),
        Dotted::BeforeNumber => starts_capital && !next.contains(|c: char| c.is_ascii_digit()),
        Dotted::Word => !is_unlisted_abbreviation(sentence, stop.word, next),
    }
}

/// "(a)", "(12)", "3."
fn is_enumerator(token: &str) -> bool {
    crate::marker::leading(&format!("{token} x"))
        .is_some_and(|marker| !crate::marker::is_bullet(marker))
}

/// A short, capitalised word between the parts of a citation: "12 Bos. L. Rev. 3", "Ky. Rev. Ordin. § 4".
fn is_unlisted_abbreviation(sentence: &[&str], word: &str, next: &str) -> bool {
    let is_short_name = word.len() <= 7
        && word.starts_with(char::is_uppercase)
        && word.chars().skip(1).all(char::is_lowercase);
    let previous = sentence.len().checked_sub(2).map_or("", |at| sentence[at]);
    let after_part =
        previous.ends_with(|c: char| c == '.' || c.is_ascii_digit()) || previous.starts_with('(');
    let before_part = next.starts_with(|c: char| c.is_ascii_digit() || c == '§')
        || Stop::of(next.trim_end_matches(','))
            .is_some_and(|stop| stop.dotted() == Dotted::Abbreviation);
    is_short_name && after_part && before_part && !previous.starts_with(['v', 'M', 'D'])
}
