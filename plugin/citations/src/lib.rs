//! Checks the form of citations, links each short form to its authority, and makes the table of authorities.

mod consistency;
mod numbers;
mod short_forms;
mod spelling;
mod table;

use irac_cite::Citations;
use irac_plugin::{
    Code, Description, Document, Entry, Finding, Link, Offer, Plugin, Severity, Text,
};

struct CitationChecks;

irac_plugin::plugin!(CitationChecks);

/// A code and its summary.
type Fault = (&'static str, &'static str);

const FAULTS: [Fault; 7] = [
    short_forms::NO_ANTECEDENT,
    short_forms::AFTER_MULTIPLE,
    short_forms::BEFORE_FULL,
    numbers::EARLY_PIN,
    spelling::MISSPELLED,
    numbers::WRONG_YEAR,
    consistency::INCONSISTENT,
];

fn warning((code, _): Fault, at: &Text, message: impl Into<String>) -> Finding {
    Finding::new(at.span(), code, Severity::Warning, message)
}

impl Plugin for CitationChecks {
    fn describe() -> Description {
        Description {
            codes: FAULTS.map(|(id, summary)| Code::new(id, summary)).into(),
            reports: vec![Offer {
                name: "authorities".into(),
                title: "Table of authorities".into(),
            }],
            ..irac_plugin::description!()
        }
    }

    fn check(document: &Document) -> Vec<Finding> {
        let citations = Citations::of(document);
        let checks = [short_forms::check, numbers::check, spelling::check, consistency::check];
        checks.iter().flat_map(|check| check(&citations)).collect()
    }

    fn links(document: &Document) -> Vec<Link> {
        table::links(&Citations::of(document))
    }

    fn report(_: &str, document: &Document) -> Vec<Entry> {
        table::entries(&Citations::of(document))
    }
}
