//! Reporters' abbreviations. The Bluebook's are the default, and a court's own style is respected.

use irac_cite::{Citation, Citations, Reference};
use irac_plugin::Finding;

use crate::{Fault, warning};

pub const MISSPELLED: Fault =
    ("citation/reporter-spelling", "A reporter that is not abbreviated in the standard way");

/// A style is the document's if it has this many citations, and a third of those on which it differs from the Bluebook.
const FEWEST_IN_STYLE: usize = 5;

#[derive(Clone, Copy, PartialEq)]
enum Style {
    /// "Cal.App.4th", "F.Supp.2d"
    Closed,
    /// "NW2d", "US"
    Bare,
    /// "U. S.", "F. 3d", as the Supreme Court prints them
    Open,
}

impl Style {
    const ALL: [Self; 3] = [Self::Closed, Self::Bare, Self::Open];

    fn allows(self, written: &str, standard: &str) -> bool {
        let is_same_without =
            |marks: &[char]| written.replace(marks, "") == standard.replace(marks, "");
        match self {
            Self::Closed => is_same_without(&[' ']) && !written.contains(". "),
            Self::Bare => is_same_without(&[' ', '.']) && !written.contains('.'),
            Self::Open => written == standard.replace('.', ". ").replace("  ", " ").trim(),
        }
    }

    /// Something else in the citation shows that it is in this style.
    fn is_shown_by(self, citation: &Citation, standard: &str) -> bool {
        match self {
            Self::Closed => {
                standard.starts_with("Cal.")
                    || standard.starts_with("Ohio")
                    || citation.reported().is_some_and(|one| one.is_dated_first())
            }
            Self::Bare => citation.text.as_str().contains(" v "),
            Self::Open => citation.text.as_str().contains("., at "),
        }
    }
}

/// As written, and as it should be. None where the abbreviation could be several reporters'.
fn spellings(reference: &Reference) -> Option<(String, &'static str)> {
    let written = reference.reporter.as_str().replace('’', "'");
    let mut names = reference.editions.iter().map(|edition| edition.name);
    let only = names.clone().next().filter(|first| names.clone().all(|name| name == *first));
    let standard = names.find(|name| *name == written).or(only)?;
    // Washington's courts require "Wn."
    (!reference.is_by_year() && !written.starts_with("Wn.")).then_some((written, standard))
}

pub fn check(citations: &Citations) -> Vec<Finding> {
    let references = citations.all.iter().flat_map(|one| {
        one.citation.references().iter().map(move |reference| (&one.citation, reference))
    });
    let all: Vec<_> = references
        .filter_map(|(citation, reference)| Some((citation, reference, spellings(reference)?)))
        .collect();
    let is_used = |style: &Style| {
        let telling = all.iter().filter(|(_, _, (_, standard))| !style.allows(standard, standard));
        let following = telling
            .clone()
            .filter(|(_, _, (written, standard))| style.allows(written, standard))
            .count();
        following >= FEWEST_IN_STYLE && 3 * following >= telling.count()
    };
    let used: Vec<Style> = Style::ALL.into_iter().filter(is_used).collect();
    let check =
        |(citation, reference, (written, standard)): &(&Citation, &Reference, (String, &str))| {
            let excuses = |style: Style| {
                (used.contains(&style) || style.is_shown_by(citation, standard))
                    && style.allows(written, standard)
            };
            (written != standard && !Style::ALL.into_iter().any(excuses)).then(|| {
                warning(
                    MISSPELLED,
                    &reference.reporter,
                    format!("The standard abbreviation is “{standard}”."),
                )
                .with_fix(reference.reporter.span(), *standard)
            })
        };
    all.iter().filter_map(check).collect()
}
