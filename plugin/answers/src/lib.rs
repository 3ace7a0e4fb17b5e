//! Has the host judge the candidate answers in memos, briefs, forms and quizzes against the law that
//! the document states.

mod background;
mod report;

use irac_outline::outline::Outline;
use irac_plugin::{Description, Document, Finding, Plugin};

struct Answers;

irac_plugin::plugin!(Answers);

impl Plugin for Answers {
    fn describe() -> Description {
        Description { codes: report::codes(), ..irac_plugin::description!() }
    }

    fn check(document: &Document) -> Vec<Finding> {
        let mut outline = Outline::new(document);
        let asked = irac_outline::asked(&mut outline);
        report::findings(&outline, &asked.items)
    }
}
