//! Rules with no authority, and facts with no place in the record.

use std::collections::HashSet;

use irac_cite::{Citation, Form, Kind, name};
use irac_outline::outline::Section;
use irac_plugin::{BlockKind, Finding, Severity, pattern};

use crate::{Fault, Paragraph};

pub const NO_AUTHORITY: Fault =
    ("structure/rule-without-authority", "A rule in a paragraph that cites nothing");
pub const NO_RECORD_CITE: Fault = (
    "structure/fact-without-record-cite",
    "Facts in a paragraph that cites nothing, in a brief that cites the record",
);

/// How sure of a role the model must be.
const LEAST_PROBABILITY: f32 = 0.7;
/// With fewer, the document is not one that cites the record.
const FEWEST_RECORD_CITES: usize = 2;

fn is_record(citation: &&Citation) -> bool {
    matches!(citation.form, Form::Named { kind: Kind::Record, .. })
}

/// The paragraphs that are read as one: a quotation or a list goes with the text on each side of it.
fn passage<'a>(paragraphs: &'a [Paragraph<'a>], at: usize) -> &'a [Paragraph<'a>] {
    const MOST_JOINED: usize = 10;
    let is_joined = |before: usize| {
        let [one, next] = [before, before + 1].map(|at| paragraphs[at].entry.text.block);
        let is_set_off = one.kind == BlockKind::Quotation || next.kind == BlockKind::Quotation;
        let only_cites = paragraphs[before + 1]
            .citations
            .first()
            .is_some_and(|first| first.text.range.start <= "See also ".len());
        !paragraphs[before].is_heading()
            && (is_set_off || only_cites || !one.prose.ends_with(['.', '”', '"', '?', ')']))
    };
    let start =
        at - (0..at).rev().take(MOST_JOINED).take_while(|&before| is_joined(before)).count();
    let end = at
        + (at..paragraphs.len() - 1)
            .take(MOST_JOINED)
            .take_while(|&before| is_joined(before))
            .count();
    &paragraphs[start..=end]
}

pub fn check(paragraphs: &[Paragraph]) -> Vec<Finding> {
    let citations = || paragraphs.iter().flat_map(|paragraph| &paragraph.citations);
    let cites_record = citations().filter(is_record).count() >= FEWEST_RECORD_CITES;
    let names = citations().filter_map(|citation| citation.reported()?.name.as_ref());
    let short_names: HashSet<&str> = names
        .flat_map(|name| name::parties(name.as_str()).unwrap_or([name.as_str(); 2]))
        .filter_map(|party| party.split(' ').next())
        .collect();
    // "Under Ames, …" and "Section 12 requires …" name their authority.
    let names_authority = |prose: &str| {
        let mut words = prose.split(|letter: char| !letter.is_alphanumeric());
        pattern!(r"\b(?:Section|Article|Title|Rule) [\dIVX]| v\.? |Amendment|Clause|\bAct\b")
            .is_match(prose)
            || words.any(|word| {
                short_names.contains(word)
                    && !matches!(word, "The" | "In" | "State" | "United" | "People")
            })
    };

    let check = |(at, paragraph): (usize, &Paragraph)| {
        let (role, (code, _), message) = match paragraph.entry.section {
            _ if paragraph.is_heading()
                || paragraph.entry.text.block.kind == BlockKind::Footnote =>
            {
                return None;
            }
            _ if paragraph.argues() => (
                "rule",
                NO_AUTHORITY,
                "This reads as a rule, and its paragraph cites no authority.",
            ),
            Section::Facts if cites_record => (
                "facts",
                NO_RECORD_CITE,
                "This reads as a fact, and its paragraph does not cite the record.",
            ),
            _ => return None,
        };
        let (sentence, found) = paragraph
            .sentences
            .iter()
            .find(|(_, found)| found.label == role && found.probability >= LEAST_PROBABILITY)?;
        let is_supported = |one: &Paragraph| {
            let block = one.entry.text.block;
            let is_rule = role == "rule";
            one.citations.iter().any(|citation| !is_rule || !is_record(&citation))
                || one.has_note
                || is_rule && names_authority(&block.prose)
        };
        (!passage(paragraphs, at).iter().any(is_supported)).then(|| Finding {
            probability: Some(found.probability),
            subject: Some(found.subject),
            ..Finding::new(sentence.span(), code, Severity::Information, message)
        })
    };
    paragraphs.iter().enumerate().filter_map(check).collect()
}
