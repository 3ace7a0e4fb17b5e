//! Finds US legal citations in a document, and resolves each to its authority. It knows their forms,
//! and nothing of whether a case exists or is good law.

mod enacted;
mod lead;
pub mod name;
mod pin;
mod record;
mod reported;
pub mod reporters;
mod resolve;
mod scan;

use irac_plugin::Text;

pub use pin::Pin;
pub use reported::{Reference, Reported};
pub use resolve::{Antecedent, Authority, Citations, Resolved};
pub use scan::scan;

/// In the order of a table of authorities.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kind {
    Case,
    Constitution,
    Statute,
    Regulation,
    Rule,
    Other,
    Record,
}

pub struct Citation<'a> {
    /// Without its signal or explanatory parentheticals.
    pub text: Text<'a>,
    pub form: Form<'a>,
    /// Those that belong to no reporter.
    pub pins: Vec<Pin<'a>>,
    /// Where those parentheticals end, in the block's prose.
    pub end: usize,
    /// It is in another's parenthetical, or is its history, so a later *id.* passes over it.
    pub is_subordinate: bool,
}

pub enum Form<'a> {
    /// By volume and page, in full or short: a case, an article, the Federal Register.
    Reported(Reported<'a>),
    /// A section of a code or a constitution, a rule, or a paper in the record.
    Named {
        kind: Kind,
        source: String,
        part: String,
    },
    /// "§ 1332", whose code the reader is to know.
    Section(String),
    Id {
        section: Option<String>,
        parallels: Vec<Reference<'a>>,
    },
    /// With the name before it.
    Supra(Text<'a>),
    /// Some source that irac cannot name, which an *id.* may still mean.
    Unknown,
}

impl<'a> Citation<'a> {
    fn new(text: Text<'a>, form: Form<'a>, pins: Vec<Pin<'a>>) -> Self {
        Self { end: text.range.end, text, form, pins, is_subordinate: false }
    }

    pub fn reported(&self) -> Option<&Reported<'a>> {
        if let Form::Reported(reported) = &self.form { Some(reported) } else { None }
    }

    pub fn references(&self) -> &[Reference<'a>] {
        match &self.form {
            Form::Reported(Reported { references, .. })
            | Form::Id { parallels: references, .. } => references,
            _ => &[],
        }
    }

    /// The pages or paragraphs that it points to, as written.
    pub fn pin(&self) -> Option<&'a str> {
        let all = [&self.pins]
            .into_iter()
            .chain(self.references().iter().map(|reference| &reference.pins));
        let pins = all.into_iter().find(|pins| !pins.is_empty())?;
        Some(&self.text.block.prose[pins.first()?.text.range.start..pins.last()?.text.range.end])
    }
}

/// Letters and digits in lower case, by which all spellings of an abbreviation are alike.
pub fn key(text: &str) -> String {
    text.chars()
        .filter(char::is_ascii_alphanumeric)
        .map(|letter| letter.to_ascii_lowercase())
        .collect()
}

fn is_among(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}
