//! Citations by volume, reporter and page, with their parallels and their date.

use irac_plugin::{Text, pattern};

use crate::{
    Citation, Form, Kind, is_among, key, name,
    pin::{self, Pin, number, pins},
    reporters::{Edition, editions},
};

const MOST_REPORTER_WORDS: usize = 6;
/// More than a docket number and its "No." take.
const DOCKET_BYTES: usize = 60;

pub struct Reference<'a> {
    pub volume: Text<'a>,
    pub reporter: Text<'a>,
    /// Empty if irac does not know the reporter.
    pub editions: Vec<Edition>,
    /// None in a short form.
    pub page: Option<Text<'a>>,
    pub pins: Vec<Pin<'a>>,
}

pub struct Reported<'a> {
    pub kind: Kind,
    pub name: Option<Text<'a>>,
    pub docket: Option<Text<'a>>,
    pub references: Vec<Reference<'a>>,
    /// The court and the date, without their brackets.
    pub date: Option<Text<'a>>,
    /// Such as "cert. denied", where this is what became of the case before it.
    pub history: Option<Text<'a>>,
}

impl Reference<'_> {
    pub fn end(&self) -> usize {
        pin::end(&self.pins, self.page.as_ref().unwrap_or(&self.reporter).range.end)
    }

    pub fn is_by_year(&self) -> bool {
        self.volume.range.len() == 4
            && self.editions.iter().all(|edition| edition.is_by_year)
            && !self.editions.is_empty()
    }

    pub fn first_page(&self) -> Option<u32> {
        number(self.page.as_ref()?.as_str()).filter(|_| !self.is_by_year())
    }

    /// The same for every spelling of the reporter.
    pub fn series(&self) -> String {
        key(self.editions.first().map_or(self.reporter.as_str(), |edition| edition.name))
    }

    /// Without its pins.
    pub fn written(&self) -> &str {
        &self.volume.block.prose
            [self.volume.range.start..self.page.as_ref().unwrap_or(&self.reporter).range.end]
    }
}

impl<'a> Reported<'a> {
    pub fn is_short(&self) -> bool {
        self.references.first().is_some_and(|reference| reference.page.is_none())
    }

    pub fn year(&self) -> Option<Text<'a>> {
        self.date.as_ref().map(|date| date.after(date.range.len() - 4))
    }

    /// California puts it before the volume.
    pub fn is_dated_first(&self) -> bool {
        self.date
            .as_ref()
            .zip(self.references.first())
            .is_some_and(|(date, first)| date.range.start < first.volume.range.start)
    }
}

/// What stands in a reporter's place: words with capitals, and series such as "2d".
fn reporter_length(text: &str) -> Option<usize> {
    let mut length = 0;
    for word in text.split(' ').take(MOST_REPORTER_WORDS) {
        let bare = word.trim_start_matches('(');
        let is_series = bare.starts_with(char::is_numeric)
            && bare.trim_start_matches(char::is_numeric).starts_with(['d', 't', 'n', 'r', 's']);
        if !(word.starts_with(char::is_uppercase) || length > 0 && (is_series || word == "&"))
            || word.contains([';', ':', '”', '"'])
        {
            break;
        }
        length += word.trim_end_matches(',').len() + 1;
        if word.ends_with(',') {
            break;
        }
    }
    length.checked_sub(1)
}

/// The one that `rest` starts with.
pub fn reference<'a>(rest: &Text<'a>) -> Option<Reference<'a>> {
    let text = rest.as_str();
    let digits = text.bytes().take_while(u8::is_ascii_digit).count();
    let after_volume =
        text[digits..].strip_prefix([' ', '-']).filter(|_| (1..=4).contains(&digits))?;
    let length = match text.as_bytes()[digits] {
        b'-' => ["Ohio-", "NMSC-", "NMCA-"]
            .iter()
            .any(|court| after_volume.starts_with(court))
            .then_some(4)?,
        _ => reporter_length(after_volume)?,
    };
    let (reporter, start) = (rest.part(digits + 1..digits + 1 + length), digits + 1 + length);
    let mut editions = editions(&key(reporter.as_str()).replace("2nd", "2d").replace("3rd", "3d"));
    if digits == 4 && editions.iter().any(|edition| edition.is_by_year) {
        editions.retain(|edition| edition.is_by_year);
    } else {
        editions.retain(|edition| !edition.is_by_year);
    }
    let page = pattern!(
        r"^(?: \((?:\d+ )?[A-Z][a-z]+\.?\))?[ -](\d{1,3},\d{3}\b|\d+U?\b|_{2,}|[—–-]{2,})"
    )
    .captures(&text[start..]);
    let page = page
        .and_then(|page| page.get(1))
        .map(|page| rest.part(start + page.start()..start + page.end()));
    let from = |at: usize| Text { block: rest.block, range: at..rest.range.end };
    let after = from(page.as_ref().unwrap_or(&reporter).range.end);
    let is_short = page.is_none() && after.as_str().trim_start_matches(',').starts_with(" at ");
    // "427-428" gives the first page and a pin at once.
    let is_range = page.is_some()
        && pattern!(r"^[-–]\d").is_match(after.as_str())
        && !editions.iter().any(|edition| edition.is_by_year);
    let pins = page
        .as_ref()
        .filter(|_| is_range)
        .map_or_else(|| pins(&after, false), |page| pins(&from(page.range.start), true));
    (page.is_some() || is_short && !pins.is_empty()).then(|| Reference {
        volume: rest.part(0..digits),
        reporter,
        editions,
        page,
        pins,
    })
}

/// Those that follow at the start of `rest`, and where they end.
pub fn parallels<'a>(rest: &Text<'a>, is_dated: bool) -> (Vec<Reference<'a>>, usize) {
    let (mut found, mut end, mut is_bracketed) = (Vec::<Reference>::new(), rest.range.start, false);
    // Michigan parts them with semicolons, which elsewhere part one case from the next.
    while let Some(link) =
        [", ", " [", "; "].into_iter().find(|link| rest.block.prose[end..].starts_with(link))
    {
        let next = reference(&Text { block: rest.block, range: end + link.len()..rest.range.end });
        let is_parallel = |next: &Reference| {
            !next.editions.is_empty()
                && (link != "; "
                    || !is_dated && next.page.is_some() && !next.reporter.as_str().contains('.'))
        };
        let Some(next) = next.filter(is_parallel) else { break };
        (end, is_bracketed) = (next.end(), is_bracketed || link == " [");
        found.push(next);
    }
    (found, end + usize::from(is_bracketed && rest.block.prose[end..].starts_with(']')))
}

/// The court and date that `rest` starts with, and where its bracket closes.
fn date<'a>(rest: &Text<'a>) -> Option<(Text<'a>, usize)> {
    let found = pattern!(r"^,? ?[(\[]((?:[^a-z()][^()]{0,60}?)?\b(?:1[6-9]|2\d)\d\d)[)\]]")
        .captures(rest.as_str())?;
    let date = Some(rest.part(found.get(1)?.range()))
        .filter(|date| !date.as_str().contains("U.S.C") && !date.as_str().contains('§'))?;
    Some((date, rest.range.start + found.get(0)?.end()))
}

/// Takes what `pattern` matches off the end of `before`, and returns its first group.
fn strip<'a>(before: &mut Text<'a>, pattern: &irac_plugin::regex_lite::Regex) -> Option<Text<'a>> {
    let tail = before.after(
        before.as_str().floor_char_boundary(before.range.len().saturating_sub(DOCKET_BYTES)),
    );
    let found = pattern.captures(tail.as_str())?;
    before.range.end = tail.range.start + found.get(0)?.start();
    Some(tail.part(found.get(1)?.range()))
}

/// The citation whose first volume starts `rest`.
pub fn citation<'a>(before: &Text<'a>, rest: &Text<'a>) -> Option<Citation<'a>> {
    let first = reference(rest)?;
    let from = |at: usize| Text { block: rest.block, range: at..rest.range.end };
    let (mut before, series) = (before.clone(), key(first.reporter.as_str()));
    let (mut date_before, mut docket) = (None, None);
    match before.as_str().trim_end().trim_end_matches(',') {
        ending if ending.ends_with("supra") => _ = strip(&mut before, pattern!(r" ?(supra),? ?$")),
        ending if ending.ends_with(')') => {
            date_before = strip(&mut before, pattern!(r" \(([^()]*\b\d{4})\),? ?$"))
        }
        _ if first.is_by_year() => {
            docket = strip(
                &mut before,
                pattern!(r" ((?:(?:Civ\.|Civil|Case|C\.A\.|Action|A\.) )*Nos?\. [^,]+), ?$"),
            )
        }
        _ => {}
    }
    let is_set_off = before.as_str().trim_end().ends_with(',') || date_before.is_some();
    let name = name::before(&before).filter(|name| is_set_off || name::is_of_case(name.as_str()));
    let (more, end) = parallels(&from(first.end()), date_before.is_some());
    let (date, end) = match date(&from(end)).filter(|_| date_before.is_none()) {
        Some((date, end)) => (Some(date), end),
        None => (date_before.filter(|_| name.is_some()), end),
    };

    let is_named = name.as_ref().is_some_and(|name| name::is_of_case(name.as_str()));
    // "3 A 12" and "9 Mar. 2020" are reporters too, in the right company.
    let is_distinct = first.is_by_year()
        || series.contains(char::is_numeric)
        || is_among("us sct fsupp fappx frd vetapp", &series);
    let is_in_company =
        is_named || date.is_some() || !more.is_empty() || first.page.is_none() && name.is_some();
    let kind = match series.as_str() {
        "fedreg" => Kind::Regulation,
        "stat" => Kind::Statute,
        _ if crate::enacted::is_code(&series) => return None,
        _ if crate::record::is_paper(&series) && !is_named => return None,
        _ if is_named || !first.editions.is_empty() && (is_distinct || is_in_company) => Kind::Case,
        _ if first.reporter.as_str().contains('.') && (date.is_some() || first.page.is_none()) => {
            Kind::Other
        }
        _ => return None,
    };
    let name = name.filter(|_| kind == Kind::Case || kind == Kind::Other && first.page.is_none());
    let start = name.as_ref().unwrap_or(&first.volume).range.start;
    let references = [first].into_iter().chain(more).collect();
    let form = Form::Reported(Reported { kind, name, docket, references, date, history: None });
    Some(Citation::new(Text { block: rest.block, range: start..end }, form, Vec::new()))
}

/// "Ames v. Bell, No. 19-123, slip op. at 4 (2d Cir. 2020)", where `rest` starts with "No."
pub fn unreported<'a>(before: &Text<'a>, rest: &Text<'a>) -> Option<Citation<'a>> {
    let found = pattern!(r"^(Nos?\. [^,()]{1,40}?)(?:, slip op\.[^()]{0,20}?)? \(")
        .captures(rest.as_str())?;
    let (date, end) = date(&rest.after(found.get(0)?.end() - 1))?;
    let name = name::before(before).filter(|name| name::is_of_case(name.as_str()))?;
    let text = Text { block: rest.block, range: name.range.start..end };
    let docket = Some(rest.part(found.get(1)?.range()));
    let reported = Reported {
        kind: Kind::Case,
        name: Some(name),
        docket,
        references: Vec::new(),
        date: Some(date),
        history: None,
    };
    Some(Citation::new(text, Form::Reported(reported), Vec::new()))
}
