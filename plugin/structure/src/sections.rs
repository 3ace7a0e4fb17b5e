//! Sections of an argument that only state law, or never say where they lead.

use irac_outline::{assertion::asserts, outline::Section};
use irac_plugin::{BlockKind, Finding, Severity, pattern};

use crate::{Fault, Paragraph};

pub const NO_ANALYSIS: Fault =
    ("structure/no-analysis", "A section of the argument that never applies the law");
pub const NO_CONCLUSION: Fault =
    ("structure/no-conclusion", "A section of the argument that reaches no conclusion");

/// A shorter section is a stub or a road map.
const FEWEST_SENTENCES: usize = 3;

pub fn check(paragraphs: &[Paragraph]) -> Vec<Finding> {
    let sections: Vec<&[Paragraph]> = paragraphs.chunk_by(|_, next| !next.is_heading()).collect();
    let is_leaf =
        |at: usize| sections.get(at + 1).is_none_or(|next| !is_under(&next[0], &sections[at][0]));
    (0..sections.len())
        .filter(|&at| is_leaf(at))
        .filter_map(|at| section(&sections[at][0], &sections[at][1..]))
        .collect()
}

/// In plain text, "A." or "1." begins the parts of whatever came before it.
fn is_under(heading: &Paragraph, above: &Paragraph) -> bool {
    match [heading, above].map(|one| one.entry.text.block.kind) {
        [BlockKind::Heading(Some(level)), BlockKind::Heading(Some(outer))] => level > outer,
        _ => {
            heading.argues()
                && (above.entry.title.is_some()
                    || matches!(heading.entry.marker(), Some("A." | "1." | "a.")))
        }
    }
}

fn section(heading: &Paragraph, body: &[Paragraph]) -> Option<Finding> {
    let title = &heading.entry.text.block.prose;
    let is_about_law = pattern!(
        r"(?i)\b(?:standards?|framework|background|overview|history|(?:governing|applicable|relevant) law|principles)\b"
    );
    // A memo's Discussion has its conclusion under another heading.
    let is_whole_discussion =
        heading.entry.title.is_some() && heading.entry.section == Section::Discussion;
    if !heading.is_heading() || !heading.argues() || is_whole_discussion || title.is_empty() {
        return None;
    }
    let is_claim = asserts(title);
    let sentences = || {
        body.iter()
            .flat_map(|paragraph| &paragraph.sentences)
            .filter(|(_, role)| role.label != "citation")
    };
    let has = |label: &str| sentences().any(|(_, role)| role.label == label);
    // A model that was trained on other labels finds no rules.
    if sentences().count() < FEWEST_SENTENCES
        || !has("rule")
        || !is_claim && is_about_law.is_match(title)
    {
        return None;
    }
    let applies = pattern!(r"^(?:Here|In this case|In the (?:present|instant) case)\b");
    let concludes = pattern!(
        r"(?i)\b(?:therefore|accordingly|thus|for (?:these|those|this|that) reasons?|in sum|in short)\b"
    );
    let says = |cue: &irac_plugin::regex_lite::Regex| {
        sentences().any(|(text, _)| cue.is_match(text.as_str()))
    };
    let ((code, _), message) = if !has("analysis") && !has("facts") && !says(applies) {
        (NO_ANALYSIS, "This section states law, and nothing in it applies that law to the case.")
    } else if !is_claim && !has("conclusion") && !says(concludes) {
        (NO_CONCLUSION, "Neither this heading nor its section says what the conclusion is.")
    } else {
        return None;
    };
    Some(Finding::new(
        heading.entry.text.block.source(0..title.len()),
        code,
        Severity::Information,
        message,
    ))
}
