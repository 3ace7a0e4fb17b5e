//! Questions presented that nothing answers.

use std::collections::HashSet;

use irac_outline::{Asked, Setting, outline::Outline, text::span_of};
use irac_plugin::{Finding, Severity};

use crate::Fault;

pub const UNANSWERED: Fault =
    ("structure/unanswered-question", "A question presented with no brief answer or point heading");

pub fn check(outline: &Outline, Asked { questions, items }: &Asked) -> Vec<Finding> {
    let answers: Vec<_> =
        items.iter().filter(|item| !matches!(item.setting, Setting::Quiz(_))).collect();
    // An opinion answers in its running text, and a quiz leaves its questions to the reader.
    let is_expected = !answers.is_empty()
        || outline
            .entries
            .iter()
            .any(|entry| entry.section == irac_outline::outline::Section::Answers);
    let answered: HashSet<u32> =
        answers.iter().filter_map(|item| Some(span_of(&item.question)?.start)).collect();
    let unanswered = questions
        .iter()
        .filter_map(|question| span_of(question))
        .filter(|span| is_expected && !answered.contains(&span.start));
    let message = "No brief answer or point heading answers this question.";
    unanswered
        .map(|span| Finding::new(span, UNANSWERED.0, Severity::Information, message))
        .collect()
}
