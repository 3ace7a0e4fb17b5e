//! The parts of a memo, a brief or a quiz: its sections, its questions and their candidate answers.

pub mod assertion;
mod headings;
pub mod key;
mod memo;
mod options;
pub mod outline;
pub mod quiz;
pub mod text;

use irac_plugin::Text;

use crate::outline::Outline;

/// A question and the candidates that answer it.
pub struct Item<'a> {
    pub question: Vec<Text<'a>>,
    pub candidates: Vec<Candidate<'a>>,
    pub setting: Setting<'a>,
}

pub struct Candidate<'a> {
    pub label: Option<String>,
    /// Never empty.
    pub text: Vec<Text<'a>>,
}

pub enum Setting<'a> {
    /// A brief answer in a memo or a form.
    Answer,
    /// A point heading, which says all that it means without its question.
    Heading,
    Quiz(quiz::Quiz<'a>),
}

pub struct Asked<'a> {
    /// The questions presented, whether or not anything answers them.
    pub questions: Vec<Vec<Text<'a>>>,
    pub items: Vec<Item<'a>>,
}

/// Marks the entries that it finds as claimed.
pub fn asked<'a>(outline: &mut Outline<'a>) -> Asked<'a> {
    let mut items = quiz::find(outline);
    let memo = memo::find(outline);
    items.extend(headings::find(outline, &memo.questions, !memo.answers.is_empty()));
    items.extend(memo.answers);
    Asked { questions: memo.questions, items }
}
