//! The point headings of a brief's argument, each with the question presented that it answers.

use std::collections::HashSet;

use irac_plugin::{BlockKind, Text, pattern};

use crate::{
    Candidate, Item, Setting,
    assertion::asserts,
    outline::{Entry, Outline, Section, is_point, point_label_end},
    text::{ends_with_any, joined, label, words},
};

const LONGEST_HEADING: usize = 80;

/// In a memo, which `has_answers`, the discussion's headings only repeat them.
pub fn find<'a>(
    outline: &mut Outline<'a>,
    questions: &[Vec<Text<'a>>],
    has_answers: bool,
) -> Vec<Item<'a>> {
    if !outline.is_legal && questions.is_empty() {
        return Vec::new();
    }
    let has_argument = outline.entries.iter().any(|entry| entry.section == Section::Argument);
    let argues = |entry: &Entry| match entry.section {
        Section::Argument => true,
        Section::Discussion | Section::Other => {
            !has_argument && !has_answers && !questions.is_empty() && entry.marker().is_some()
        }
        _ => false,
    };
    let entries = &outline.entries;
    let headings: Vec<usize> = (0..entries.len())
        .filter(|&at| argues(&entries[at]) && !entries[at].claimed && is_heading(entries, at))
        .collect();
    let main_points = headings.iter().filter(|&&at| is_main_point(&entries[at])).count();

    let asked: Vec<HashSet<String>> =
        questions.iter().map(|question| stems(&joined(question))).collect();
    let (mut items, mut points_seen) = (Vec::new(), 0);
    for at in headings {
        let entry = &mut outline.entries[at];
        entry.claimed = true;
        points_seen += usize::from(is_main_point(entry));
        let text = entry.text.after(point_label_end(entry.text.as_str()).unwrap_or(0));
        if !asserts(text.as_str()) {
            continue;
        }
        let own = stems(text.as_str());
        let shared = |&at: &usize| asked[at].intersection(&own).count();
        let by_words = (0..questions.len())
            .rev()
            .max_by_key(shared)
            .filter(|at| questions.len() == 1 || shared(at) > 0);
        // A point such as "I. Standard of Review" puts the count out.
        let in_order = points_seen.checked_sub(1).filter(|at| {
            main_points == questions.len()
                && (shared(at) > 0 || by_words.is_none_or(|best| shared(&best) < 2))
        });
        let question = in_order.or(by_words);
        items.push(Item {
            question: question.map(|at| questions[at].clone()).unwrap_or_default(),
            candidates: vec![Candidate { label: None, text: vec![text] }],
            setting: Setting::Heading,
        });
    }
    items
}

fn stems(text: &str) -> HashSet<String> {
    words(text).filter(|word| word.len() > 4).map(|word| word.chars().take(6).collect()).collect()
}

fn is_main_point(entry: &Entry) -> bool {
    is_point(entry.text.as_str())
        || entry.marker().is_some_and(|marker| pattern!(r"^[IVX]+$").is_match(label(marker)))
}

/// Plain text shows a heading in sentence case only by its marker and by standing alone.
fn is_heading(entries: &[Entry], at: usize) -> bool {
    let entry = &entries[at];
    let text = entry.text.as_str();
    if entry.title.is_some() || text.split(' ').count() > LONGEST_HEADING {
        return false;
    }
    if entry.is_heading() {
        return true;
    }
    let previous = at.checked_sub(1).map(|at| &entries[at]);
    let is_one_sentence =
        entry.text.block.sentences.len() == 1 && !ends_with_any(text, &[':', ';', ',']);
    let after_label = previous.is_some_and(|previous| {
        point_label_end(previous.text.as_str()) == Some(previous.text.range.len())
    });
    if is_point(text) || is_one_sentence && after_label {
        return true;
    }
    let Some(marker) = entry.marker().filter(|marker| marker.ends_with('.')) else { return false };
    let is_capital = marker.starts_with(char::is_uppercase);
    let is_sibling = |other: &Entry| {
        other.marker().is_some_and(|other| {
            other.starts_with(char::is_numeric) == marker.starts_with(char::is_numeric)
        })
    };
    let in_list = previous.is_some_and(|previous| previous.text.as_str().ends_with([':', ';']))
        || !is_capital && previous.into_iter().chain(entries.get(at + 1)).any(is_sibling);
    is_one_sentence && !in_list && entry.text.block.kind == BlockKind::ListItem
}
