//! Citations to the record, and to the parties' papers.

use irac_plugin::{Text, pattern};

use crate::{
    Citation, Form, Kind, is_among, key,
    pin::{self, pins},
};

/// Cited by page or paragraph.
const PAGED: &str = "r rr ja sa app appx aa ra ar cr ct rt er ser roa nt tr compl countercl answer aff decl dep depo br mot mem op opp oppn pet resp sumf suf sof psr";
/// Cited by number, and then by page.
const NUMBERED: &str = "ex exs exh exhibit doc dkt ecf";

pub fn is_paper(key: &str) -> bool {
    is_among(PAGED, key) || is_among(NUMBERED, key)
}

fn named<'a>(start: usize, source: &str, rest: &Text<'a>, is_paged: bool) -> Citation<'a> {
    let pins = pins(rest, is_paged);
    let text = Text { block: rest.block, range: start..pin::end(&pins, rest.range.start) };
    Citation::new(
        text,
        Form::Named { kind: Kind::Record, source: source.into(), part: String::new() },
        pins,
    )
}

/// `lead` is the abbreviation just before `rest`.
pub fn after_lead<'a>(lead: &Text<'a>, rest: &Text<'a>) -> Option<Citation<'a>> {
    let paper = lead.as_str().trim_end_matches(" No.").rsplit(' ').next()?;
    let start = lead.range.start;
    if is_among(NUMBERED, &key(paper)) {
        let end = rest.range.start
            + pattern!(r"^(?:\d+(?:-\d+)?|[A-Z]{1,2})\b").find(rest.as_str())?.end();
        return Some(named(
            start,
            &rest.block.prose[start..end],
            &Text { block: rest.block, range: end..rest.range.end },
            false,
        ));
    }
    let is_abbreviated = paper.ends_with('.')
        || paper.ends_with("’n")
        || paper.ends_with("'n")
        || !paper.contains(char::is_lowercase);
    let is_date = pattern!(r"^\d{4}\)").is_match(rest.as_str());
    let citation = named(
        start,
        lead.as_str(),
        &Text { block: rest.block, range: lead.range.end..rest.range.end },
        true,
    );
    let is_cited =
        is_among(PAGED, &key(paper)) && (is_abbreviated || rest.as_str().starts_with('¶'));
    (is_cited && !is_date && !citation.pins.is_empty()).then_some(citation)
}

/// Written as one word: "2-ER-118", "ROA.45", "JA12".
pub fn compact<'a>(rest: &Text<'a>) -> Option<Citation<'a>> {
    let found = pattern!(r"^((?:\d{1,2}-?)?(?:[SF]?ER|ROA|JA|SA|AR|CT|RT|Appx|R\.|A-))[-.]?\d")
        .captures(rest.as_str())?;
    Some(named(
        rest.range.start,
        found[1].trim_end_matches('-'),
        &rest.after(found.get(0)?.end() - 1),
        true,
    ))
    .filter(|citation| !citation.pins.is_empty())
}
