//! Cuts a background into the clauses from which a passage is put together.

use std::sync::LazyLock;

use irac_document::{Span, split_sentences};
use regex::Regex;

use crate::Excerpt;

/// A longer sentence is cut at its items, and failing those at any word.
const LONGEST_CLAUSE: usize = 70;
/// A shorter sentence with no verb of obligation is a provision's caption: "(2) Failure to Waive."
const LONGEST_CAPTION: usize = 12;

static ITEM: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?:[:;—]|[;,] (?:and|or|but)) (\((?:\w|[ivx]+|\d\d)\) )").unwrap()
});
static MARKER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^(?:(?:\(\w{1,4}\)|\w{1,3}\.|[-*•]) ?)+ ").unwrap());
static CITATION: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\d|^(?:See )?[Ii](?:bi)?d\.").unwrap());
static PARENTHETICAL: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\([^()]{0,40}\)").unwrap());

pub struct Clause {
    pub excerpt: Excerpt,
    /// The clause whose words this one completes: "The notice must:" for "(A) be in writing".
    pub lead_in: Option<usize>,
    /// The caption of the provision, which helps to find the clause but is not read with it.
    pub caption: String,
    pub words: usize,
}

pub fn clauses(paragraphs: &[String]) -> Vec<Clause> {
    let mut clauses: Vec<Clause> = Vec::new();
    // The open lead-ins, each with the style of its items' markers once one has been seen.
    let mut lead_ins: Vec<(usize, Option<Style>)> = Vec::new();
    let mut caption = "";
    for (paragraph, text) in paragraphs.iter().enumerate() {
        for sentence in split_sentences(text) {
            let words = &text[sentence.clone()];
            if is_caption(words) {
                caption = words;
                lead_ins.clear();
                continue;
            }
            if is_citation(words) {
                continue;
            }
            for (part, span) in parts(text, sentence).into_iter().enumerate() {
                let words = &text[span.clone()];
                let follows_lead_in =
                    lead_ins.last().is_some_and(|&(at, _)| at + 1 == clauses.len());
                match Style::of(words) {
                    Some(style) => attach(&mut lead_ins, style),
                    None if part == 0 && !follows_lead_in => lead_ins.clear(),
                    None => {}
                }
                let lead_in = lead_ins.last().map(|&(at, _)| at);
                if words.ends_with([':', '—']) && lead_ins.len() < 4 {
                    lead_ins.push((clauses.len(), None));
                } else if words.ends_with('.') && part > 0 {
                    lead_ins.clear();
                }
                let (excerpt, words) = (Excerpt { paragraph, span }, words.split(' ').count());
                clauses.push(Clause { excerpt, lead_in, caption: caption.into(), words });
            }
        }
    }
    clauses
}

/// Closes lead-ins until the innermost is the one that an item in this style continues.
fn attach(lead_ins: &mut Vec<(usize, Option<Style>)>, style: Style) {
    while let Some((_, items)) = lead_ins.last_mut() {
        if *items.get_or_insert(style) == style {
            return;
        }
        lead_ins.pop();
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Style {
    Number,
    Capital,
    Roman,
    Letter,
    Bullet,
}

impl Style {
    fn of(text: &str) -> Option<Self> {
        Some(match MARKER.find(text)?.as_str().chars().find(|c| c.is_alphanumeric()) {
            Some('0'..='9') => Self::Number,
            Some('A'..='Z') => Self::Capital,
            Some('i' | 'v' | 'x') => Self::Roman,
            Some(_) => Self::Letter,
            None => Self::Bullet,
        })
    }
}

fn parts(text: &str, sentence: Span) -> Vec<Span> {
    let items = ITEM.captures_iter(&text[sentence.clone()]).filter_map(|found| found.get(1));
    let mut start = sentence.start;
    let mut parts = Vec::new();
    for end in items.map(|item| sentence.start + item.start() - 1).chain([sentence.end]) {
        let spaces: Vec<usize> =
            text[start..end].match_indices(' ').map(|(at, _)| start + at).collect();
        let pieces = spaces.len() / LONGEST_CLAUSE + 1;
        for cut in (1..pieces).map(|piece| spaces[piece * spaces.len() / pieces]).chain([end]) {
            parts.push(start..cut);
            start = cut + 1;
        }
    }
    parts
}

fn lower_case_words(text: &str) -> usize {
    let is_plain = |word: &&str| word.len() > 3 && word.starts_with(char::is_lowercase);
    text.split([' ', ',', ';', '.']).filter(is_plain).count()
}

fn is_caption(sentence: &str) -> bool {
    static VERB: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\b(?:is|are|has|may|must|shall)\b").unwrap());
    let Some(marker) = MARKER.find(sentence) else { return false };
    let title = &sentence[marker.end()..];
    let is_title = lower_case_words(title) == 0 || title.split(' ').count() <= 3;
    title.starts_with(char::is_uppercase)
        && title.ends_with('.')
        && title.split(' ').count() <= LONGEST_CAPTION
        && is_title
        && !VERB.is_match(title)
}

/// A sentence that only cites says nothing of what the law is.
fn is_citation(sentence: &str) -> bool {
    let has_marks =
        sentence.matches('.').count() > 1 || sentence.contains(['§', '¶']) || sentence.len() < 6;
    has_marks
        && !MARKER.is_match(sentence)
        && CITATION.is_match(sentence)
        && lower_case_words(&PARENTHETICAL.replace_all(sentence, "")) <= 1
        || sentence.starts_with("Id.") && lower_case_words(sentence) == 0
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each clause, after its lead-ins.
    fn read(paragraphs: &[&str]) -> Vec<String> {
        let paragraphs: Vec<String> = paragraphs.iter().map(|&text| text.into()).collect();
        let clauses = clauses(&paragraphs);
        let chain = |at| {
            let chain = std::iter::successors(Some(at), |&at: &usize| clauses[at].lead_in);
            let words = chain.map(|at| {
                &paragraphs[clauses[at].excerpt.paragraph][clauses[at].excerpt.span.clone()]
            });
            words.collect::<Vec<_>>().join(" < ")
        };
        (0..clauses.len()).map(chain).collect()
    }

    #[test]
    fn items_keep_their_lead_ins() {
        let rule = "(a) Notice to Quit. A notice must: (A) be sent: (i) by post; or (ii) by hand; and (B) be signed. It binds heirs.";
        let expected = [
            "A notice must:",
            "(A) be sent: < A notice must:",
            "(i) by post; or < (A) be sent: < A notice must:",
            "(ii) by hand; and < (A) be sent: < A notice must:",
            "(B) be signed. < A notice must:",
            "It binds heirs.",
        ];
        assert_eq!(read(&[rule]), expected);
    }

    #[test]
    fn a_list_of_paragraphs_has_a_lead_in_and_citations_are_dropped() {
        let rule = [
            "A will must be:",
            "1. written; and",
            "2. signed.",
            "Ames v. Bell, 1 F.3d 2 (2d Cir. 1993). Id. at 4. Nothing else counts.",
        ];
        let expected = [
            "A will must be:",
            "1. written; and < A will must be:",
            "2. signed. < A will must be:",
            "Nothing else counts.",
        ];
        assert_eq!(read(&rule), expected);
    }
}
