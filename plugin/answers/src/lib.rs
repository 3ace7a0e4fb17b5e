//! Finds questions and candidate answers in memos, briefs, forms and quizzes, and has the host
//! judge them against the law that the document states.

mod assertion;
mod background;
mod headings;
mod key;
mod memo;
mod options;
mod outline;
mod quiz;
mod report;
mod text;

use irac_plugin::{Description, Document, Finding, Plugin};

use crate::{outline::Outline, text::Text};

struct Answers;

irac_plugin::plugin!(Answers);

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

impl Plugin for Answers {
    fn describe() -> Description {
        Description {
            name: "answers".into(),
            version: env!("CARGO_PKG_VERSION").into(),
            codes: report::codes(),
        }
    }

    fn check(document: &Document) -> Vec<Finding> {
        let mut outline = Outline::new(document);
        let mut items = quiz::find(&mut outline);
        let memo = memo::find(&mut outline);
        items.extend(headings::find(&mut outline, &memo.questions, !memo.answers.is_empty()));
        items.extend(memo.answers);
        report::findings(&outline, &items)
    }
}
