//! An *id.* or a short form that does not tell the reader what it means.

use irac_cite::{Citation, Citations, Form, Kind, Resolved};
use irac_plugin::{BlockKind, Edit, Finding, Fix, Text};

use crate::{Fault, consistency, warning};

pub const NO_ANTECEDENT: Fault =
    ("citation/id-without-antecedent", "An id. with no citation before it");
pub const AFTER_MULTIPLE: Fault =
    ("citation/id-after-multiple", "An id. after a citation of several authorities");
pub const BEFORE_FULL: Fault =
    ("citation/short-before-full", "A short form before the full citation");

const LONGEST_QUOTATION: usize = 1000;

pub fn check(citations: &Citations) -> Vec<Finding> {
    let check = |(at, resolved): (usize, &Resolved)| match resolved.citation.form {
        Form::Id { .. } => id(citations, resolved),
        _ => early(citations, at),
    };
    citations
        .all
        .iter()
        .enumerate()
        .filter_map(|one| check(one).filter(|_| !is_quoted(&one.1.citation.text)))
        .collect()
}

/// Then it is another writer's, and leans on their earlier citations.
fn is_quoted(text: &Text) -> bool {
    let prose = &text.block.prose;
    let before = &prose[prose
        .floor_char_boundary(text.range.start.saturating_sub(LONGEST_QUOTATION))
        ..text.range.start];
    let opens = |at: usize| {
        before[at..].starts_with('“')
            || before[at..].starts_with('"') && (at == 0 || before[..at].ends_with([' ', '(']))
    };
    text.block.kind == BlockKind::Quotation || before.rfind(['“', '”', '"']).is_some_and(opens)
}

fn id(
    citations: &Citations,
    Resolved { citation, antecedent, authority }: &Resolved,
) -> Option<Finding> {
    let Some(antecedent) = antecedent else {
        return Some(warning(NO_ANTECEDENT, &citation.text, "Nothing is cited before this id."));
    };
    let last = &citations.all[antecedent.at].citation;
    let message =
        "The citation before this id. has several authorities. Name the one that is meant.";
    let finding =
        antecedent.is_one_of_many.then(|| warning(AFTER_MULTIPLE, &citation.text, message))?;
    let finding = finding.with_related(last.text.span(), "The last of them");
    Some(match authority.and_then(|authority| short_form(citations, authority, citation, last)) {
        Some(short) => finding.with_fix(citation.text.span(), short),
        None => finding,
    })
}

/// What to write in the place of `id`, unless that would cut through its italics.
fn short_form(
    citations: &Citations,
    authority: usize,
    id: &Citation,
    last: &Citation,
) -> Option<String> {
    let first = citations.full(authority).references().first()?;
    let name = citations.name(authority)?;
    let is_official = |party: &&str| {
        ["United States", "State", "People", "Commonwealth"]
            .iter()
            .any(|official| party.starts_with(official))
    };
    let party = irac_cite::name::parties(name)
        .and_then(|parties| parties.into_iter().find(|party| !is_official(party)));
    let period = if id.text.as_str().ends_with('.') { "." } else { "" };
    let short = format!(
        "{}, {} {} at {}{period}",
        party.unwrap_or(name),
        first.volume.as_str(),
        first.reporter.as_str(),
        id.pin().or(last.pin())?
    );
    (id.text.span().range().len() == id.text.range.len() && !first.is_by_year()).then_some(short)
}

fn early(citations: &Citations, at: usize) -> Option<Finding> {
    let Resolved { citation, authority, .. } = &citations.all[at];
    let is_short_case = citation
        .reported()
        .is_some_and(|reported| reported.is_short() && reported.kind == Kind::Case);
    let Some(authority) = *authority else {
        let is_uncited = is_short_case && consistency::miscited(citations, at).is_none();
        return is_uncited
            .then(|| warning(BEFORE_FULL, &citation.text, "This case is never cited in full."));
    };
    let full = citations.full(authority);
    let is_short = is_short_case
        || citation.reported().is_some_and(|one| one.is_short())
        || matches!(citation.form, Form::Supra(_));
    // A footnote's text stands after the place where it is read.
    let is_earlier_note = full.text.block.kind == BlockKind::Footnote
        && citation.text.block.kind != BlockKind::Footnote;
    if !is_short || citations.authorities[authority].first < at || is_earlier_note {
        return None;
    }
    let mut finding =
        warning(BEFORE_FULL, &citation.text, "This short form comes before the full citation.")
            .with_related(full.text.span(), "Full citation");
    finding.fixes.extend(in_full(citation, full));
    Some(finding)
}

/// The name is edited apart from the numbers, so that its italics stay.
fn in_full(short: &Citation, full: &Citation) -> Option<Fix> {
    let (short_case, full_case) =
        short.reported().zip(full.reported()).filter(|(_, full)| !full.is_dated_first())?;
    let ([reference], [whole]) = (short.references(), full.references()) else { return None };
    let date =
        full_case.date.as_ref().map(|date| format!(" ({})", date.as_str())).unwrap_or_default();
    let numbers = short.text.block.source(reference.volume.range.start..short.text.range.end);
    let name = short_case
        .name
        .as_ref()
        .zip(full_case.name.as_ref())
        .map(|(short, full)| Edit { span: short.span(), text: full.as_str().into() });
    let numbers =
        Edit { span: numbers, text: format!("{}, {}{date}", whole.written(), short.pin()?) };
    Some(Fix {
        title: "Cite it in full here".into(),
        edits: name.into_iter().chain([numbers]).collect(),
    })
}
