//! Checks, from its sentences' roles, that an argument has its parts, and that it keeps to a word limit.

mod length;
mod questions;
mod sections;
mod support;

use std::collections::HashMap;

use irac_cite::Citation;
use irac_outline::outline::{Entry, Outline, Section};
use irac_plugin::{Code, Description, Document, Finding, Plugin, Text, pattern, roles::Role};

struct Structure;

irac_plugin::plugin!(Structure);

/// A code and its summary.
type Fault = (&'static str, &'static str);

const FAULTS: [Fault; 6] = [
    support::NO_AUTHORITY,
    sections::NO_ANALYSIS,
    sections::NO_CONCLUSION,
    questions::UNANSWERED,
    support::NO_RECORD_CITE,
    length::TOO_LONG,
];

struct Paragraph<'a> {
    entry: &'a Entry<'a>,
    sentences: Vec<(Text<'a>, Role)>,
    citations: Vec<Citation<'a>>,
    /// It refers to a footnote, where its citations may be.
    has_note: bool,
}

impl Paragraph<'_> {
    fn argues(&self) -> bool {
        matches!(self.entry.section, Section::Argument | Section::Discussion)
    }

    /// A point heading in plain text is known only once it has been claimed.
    fn is_heading(&self) -> bool {
        self.entry.is_heading()
            || self.entry.claimed
            || self.entry.title.is_some_and(|title| !title.runs_in)
    }
}

impl Plugin for Structure {
    fn describe() -> Description {
        let codes = FAULTS.map(|(id, summary)| Code::new(id, summary)).into();
        Description { codes, settings: length::settings(), ..irac_plugin::description!() }
    }

    fn check(document: &Document) -> Vec<Finding> {
        let mut outline = Outline::new(document);
        let asked = irac_outline::asked(&mut outline);
        let mut findings = Vec::from_iter(length::check(&outline));
        if !outline.is_legal {
            return findings;
        }
        findings.extend(questions::check(&outline, &asked));
        // The model is loaded only for a document that these checks apply to.
        if outline.entries.iter().any(|entry| {
            matches!(entry.section, Section::Argument | Section::Discussion | Section::Facts)
        }) {
            let paragraphs = paragraphs(document, &outline);
            findings.extend(support::check(&paragraphs));
            findings.extend(sections::check(&paragraphs));
        }
        findings
    }
}

fn paragraphs<'a>(document: &'a Document, outline: &'a Outline<'a>) -> Vec<Paragraph<'a>> {
    let mut roles: HashMap<u32, Vec<Role>> =
        document.roles().into_iter().map(|(block, roles)| (block.span.start, roles)).collect();
    let paragraph = |entry: &'a Entry<'a>| {
        let block = entry.text.block;
        let sentences =
            Text::whole(block).sentences().zip(roles.remove(&block.span.start).unwrap_or_default());
        let source = &document.text[block.span.range().start..];
        let source = &source[..source.ceil_char_boundary(block.span.range().len() + 2)];
        let has_note = source.contains("[^")
            || pattern!(r#"[a-z][.,][”"]?(?:\d{1,3}|\[\d+\])(?: |$)"#).is_match(&block.prose);
        Paragraph {
            has_note,
            entry,
            sentences: sentences.collect(),
            citations: irac_cite::scan(block),
        }
    };
    outline.entries.iter().map(paragraph).collect()
}
