//! Constitutions, statutes, regulations and rules.

use irac_plugin::{Text, pattern};

use crate::{Citation, Form, Kind, is_among, key, lead, reported::reference};

/// These are cited with no section sign as often as with one.
const UNSIGNED_CODES: &str =
    "usc usca uscs cfr sdcl mcl rcw ors cplr nrs krs rsa ilcs ocga njsa rc ksa ars nycrr wac";
const CODE_WORDS: &str = "code codes stat stats statutes law laws act cs ann proc ucc irc gl";
const REGULATION_WORDS: &str = "cfr reg regs admin nycrr wac";

pub fn is_code(key: &str) -> bool {
    is_among(UNSIGNED_CODES, key)
}

/// The length of the section's number that `text` starts with: "240.10b-5", "1332(a)(1)".
pub fn section_length(text: &str) -> Option<usize> {
    pattern!(
        r"^\d\w*(?:[.:/–-]\w+)*(?:\(\w{1,5}\))*(?:[-–]\(\w{1,5}\))?(?:, subds?\. (?:\(\w{1,5}\))+)?"
    )
    .find(text)
    .map(|found| found.end())
}

/// The federal codes have one name however they are spelled, so that their mentions come together.
fn classified(code: &str, is_signed: bool) -> Option<(Kind, String)> {
    let (title, rest) = code
        .split_once(' ')
        .filter(|(title, _)| title.starts_with(char::is_numeric))
        .unwrap_or(("", code));
    let words: Vec<String> = rest.split(' ').map(key).collect();
    let has = |list: &str| words.iter().any(|word| is_among(list, word));
    let federal = |kind, name: &str| Some((kind, format!("{title} {name} §").trim().into()));
    let whole = key(rest);
    match whole.as_str() {
        "usc" | "usca" | "uscs" | "uscode" => return federal(Kind::Statute, "U.S.C."),
        "cfr" => return federal(Kind::Regulation, "C.F.R."),
        _ => {}
    }
    let is_rule = pattern!(
        r"^(?:Rules?|[FM]R[A-Z]{1,3}|.*\bR\. ?(?:Civ|Crim|App|Evid|Bankr|Prof|E\.|A\.P|C\.P).*|.*(?:Ct\.|Cir\.|Civ\.|App\.|Evid\.|Crim\.|Loc\.|Local|L\.) ?R(?:\.|ule))$"
    );
    let kind = if !is_signed && is_rule.is_match(rest) {
        return Some((Kind::Rule, rest.replace("Rules", "Rule")));
    } else if !is_signed && !has(UNSIGNED_CODES) {
        return None;
    } else if has(REGULATION_WORDS) {
        Kind::Regulation
    } else if has(CODE_WORDS) || has(UNSIGNED_CODES) || rest.ends_with('.') && rest.len() > 2 {
        Kind::Statute
    } else {
        return None;
    };
    Some((kind, if is_signed { format!("{code} §") } else { code.into() }))
}

/// One for each section in the list that `rest` starts with, with or without its sign.
pub fn sections<'a>(
    before: &Text<'a>,
    lead: Option<&Text<'a>>,
    rest: &Text<'a>,
) -> Vec<Citation<'a>> {
    let text = rest.as_str();
    let sign = pattern!(r"^(?:§§?|[Ss]ections?|[Ss]ecs?\.|pts?\.) ?")
        .find(text)
        .map_or("", |sign| sign.as_str());
    let code = lead
        .and_then(|lead| Some((lead.range.start, classified(lead.as_str(), !sign.is_empty())?)));
    if code.is_none() && !sign.starts_with('§') {
        return Vec::new();
    }
    let is_plural =
        sign.starts_with("§§") || sign.contains("ections") || before.as_str().ends_with("Rules ");
    let (mut found, mut at) = (Vec::new(), sign.len());
    let mut start = code.as_ref().map_or(rest.range.start, |(start, _)| *start);
    while let Some(length) = section_length(&text[at..]) {
        let part = text[at..at + length].to_owned();
        let is_listed = is_plural || code.is_some() && part.ends_with(')');
        if !found.is_empty()
            && (!is_listed
                || reference(&rest.after(at)).is_some()
                || text[at + length..].starts_with(" U.S.C"))
        {
            break;
        }
        let form = match code.clone() {
            Some((_, (kind, source))) if sign.starts_with("pt") => {
                Form::Named { kind, source: source.replace('§', "pt."), part }
            }
            Some((_, (kind, source))) => Form::Named { kind, source, part },
            None => Form::Section(part),
        };
        at +=
            length + if text[at + length..].starts_with(" et seq.") { " et seq.".len() } else { 0 };
        found.push(Citation::new(
            Text { block: rest.block, range: start..rest.range.start + at },
            form,
            Vec::new(),
        ));
        let Some(link) =
            [", and ", " and ", ", ", " & "].into_iter().find(|link| text[at..].starts_with(link))
        else {
            break;
        };
        at += link.len();
        start = rest.range.start + at;
    }
    found
}

/// Where `rest` starts with "Const".
pub fn constitution<'a>(before: &Text<'a>, rest: &Text<'a>) -> Option<Citation<'a>> {
    let found = pattern!(
        r"^(?i)Const\.?,? (?:of \d{4},? )?((?:(?:art|amend|amdt)s?\.? [IVXL\d]+\b|pmbl\.|\d+\w\w Amend\.)",
        r"(?:,? (?:§§? ?|cl\. ?|sec\. ?)\d+\w*(?:\(\w+\))*)*)",
    )
    .captures(rest.as_str())?;
    let state = lead::abbreviation(before)?;
    let text = Text {
        block: rest.block,
        range: state.range.start..rest.range.start + found.get(0)?.end(),
    };
    let form = Form::Named {
        kind: Kind::Constitution,
        source: format!("{} Const.", state.as_str()),
        part: found[1].into(),
    };
    Some(Citation::new(text, form, Vec::new()))
}

/// A public law, an executive order or a proclamation.
pub fn numbered<'a>(rest: &Text<'a>) -> Option<Citation<'a>> {
    let found =
        pattern!(r"^(Pub\. ?L\.|Exec(?:\.|utive) Order|Proclamation) (?:No\. )?(\d+(?:[-–,]\d+)?)")
            .captures(rest.as_str())?;
    let (kind, source) = match &found[1][..3] {
        "Pub" => (Kind::Statute, "Pub. L. No."),
        "Exe" => (Kind::Regulation, "Exec. Order No."),
        _ => (Kind::Regulation, "Proclamation No."),
    };
    Some(Citation::new(
        rest.part(found.get(0)?.range()),
        Form::Named { kind, source: source.into(), part: found[2].into() },
        Vec::new(),
    ))
}
