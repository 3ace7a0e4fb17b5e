//! Courts' word limits.

use irac_outline::outline::{Entry, Outline, Section};
use irac_plugin::{
    BlockKind, Finding, Severity, pattern,
    settings::{self, Setting, Value},
};

use crate::Fault;

pub const TOO_LONG: Fault = ("structure/word-limit", "More words than the court allows");

const NO_RULE: &str = "none";
/// The setting's value, the rule, and its limit.
const RULES: [(&str, &str, usize); 8] = [
    ("frap-32", "Fed. R. App. P. 32(a)(7)(B)(i)", 13_000),
    ("frap-32-reply", "Fed. R. App. P. 32(a)(7)(B)(ii)", 6_500),
    ("frap-29", "Fed. R. App. P. 29(a)(5)", 6_500),
    ("frap-27", "Fed. R. App. P. 27(d)(2)(A)", 5_200),
    ("frap-40", "Fed. R. App. P. 40", 3_900),
    ("scotus-merits", "Sup. Ct. R. 33.1(g)", 13_000),
    ("scotus-reply", "Sup. Ct. R. 33.1(g)", 6_000),
    ("scotus-petition", "Sup. Ct. R. 33.1(g)", 9_000),
];
/// A longer block is no title.
const LONGEST_TITLE: usize = 90;

pub fn settings() -> Vec<Setting> {
    let choices =
        [NO_RULE].into_iter().chain(RULES.map(|(name, ..)| name)).map(String::from).collect();
    vec![
        Setting {
            choices,
            ..Setting::new(
                "court-rule",
                "The rule that limits the number of words",
                Value::Text(NO_RULE.into()),
            )
        },
        Setting::new("word-limit", "A limit in place of the rule's, or 0", Value::Number(0.0)),
    ]
}

pub fn check(outline: &Outline) -> Option<Finding> {
    let (chosen, own) = (settings::text("court-rule"), settings::number("word-limit") as usize);
    let (source, limit) = match RULES.iter().find(|(name, ..)| *name == chosen) {
        _ if own > 0 => ("the setting word-limit", own),
        rule => rule.map(|&(_, source, limit)| (source, limit))?,
    };
    let mut words = counted(outline, chosen.starts_with("scotus")).into_iter().flat_map(|entry| {
        let block = entry.text.block;
        (0..usize::from(block.marker.is_some() && block.kind != BlockKind::Footnote)
            + block.prose.split_whitespace().count())
            .map(move |_| block)
    });
    let block = words.nth(limit)?;
    let total = limit + 1 + words.count();
    let message = format!(
        "{total} words count, and {source} allows {limit}. The limit is passed in this paragraph."
    );
    Some(Finding::new(
        block.sentences.first().map_or(block.span, |first| first.span),
        TOO_LONG.0,
        Severity::Warning,
        message,
    ))
}

/// All but what Fed. R. App. P. 32(f) or Sup. Ct. R. 33.1(d) leaves out.
fn counted<'a>(outline: &'a Outline<'a>, is_supreme_court: bool) -> Vec<&'a Entry<'a>> {
    let left_out = pattern!(
        r"(?i)^(?:table of |(?:table|index) of (?:contents|authorities|citations)|certificat(?:e|ion)s? (?:of|as to) |(?:proof|affidavit) of service",
        r"|[^.]*disclosure statement|rule [\d.]+ (?:disclosure|statement)|(?:statement|request) (?:regarding|concerning|on|for|in support of) oral argument)",
    );
    let left_out_there = pattern!(
        r"(?i)^(?:questions? presented|parties to the proceeding|list of parties|related proceedings|[^.]*provisions? involved)"
    );
    let closing = pattern!(r"(?i)^(?:respectfully submitted|(?:statutory )?addendum$|appendix$)");
    let opening = pattern!(
        r"(?i)^(?:(?:statement of )?jurisdiction(?:al statement)?|opinions? below|(?:statement of )?interests? of .*|statement of related cases|standards? of review)$"
    );
    let title = |entry: &'a Entry<'a>| {
        Some(entry.text.block.prose.as_str()).filter(|prose| prose.len() <= LONGEST_TITLE)
    };
    let starts_counted = |entry: &'a Entry<'a>| {
        entry.title.is_some() || title(entry).is_some_and(|title| opening.is_match(title))
    };

    // What comes before the first section is the cover.
    let mut is_counting = !outline.entries.iter().any(starts_counted);
    let mut is_closed = false;
    let counts = |entry: &&'a Entry<'a>| {
        let block = entry.text.block;
        let is_titled = |pattern: &irac_plugin::regex_lite::Regex| {
            title(entry).is_some_and(|title| pattern.is_match(title))
        };
        is_closed |= is_counting
            && (is_titled(closing) || block.prose.starts_with("Respectfully submitted"));
        if is_titled(left_out) || is_supreme_court && is_titled(left_out_there) {
            is_counting = false;
        } else if starts_counted(entry) || entry.is_heading() && entry.section == Section::Argument
        {
            is_counting = true;
        }
        // Markdown keeps the notes at the end, after the signature.
        !block.prose.contains(".....")
            && (is_counting && !is_closed || block.kind == BlockKind::Footnote)
    };
    outline.entries.iter().filter(counts).collect()
}
