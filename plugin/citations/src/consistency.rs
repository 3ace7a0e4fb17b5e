//! One case that is cited in two ways.

use std::collections::HashMap;

use irac_cite::{Citation, Citations, Kind, Reference, Reported, key, name};
use irac_plugin::{Finding, Text};

use crate::{Fault, warning};

pub const INCONSISTENT: Fault =
    ("citation/inconsistent", "One authority that is cited in two ways");

/// Of one name. It bounds the work for each citation.
const MOST_NAMESAKES: usize = 20;

/// What differs, in the later citation and in the earlier.
type Difference<'a> = (&'static str, Text<'a>, Text<'a>);

pub fn check(citations: &Citations) -> Vec<Finding> {
    let mut namesakes: HashMap<String, Vec<&Citation>> = HashMap::new();
    let mut findings = Vec::new();
    for (at, resolved) in citations.all.iter().enumerate() {
        let citation = &resolved.citation;
        let Some(case) = citation.reported().filter(|case| case.kind == Kind::Case) else {
            continue;
        };
        let found = match resolved.authority {
            None => miscited(citations, at),
            Some(_) if case.is_short() || case.history.is_some() => None,
            Some(authority) if citations.authorities[authority].first != at => {
                let full = citations.full(authority);
                full.reported()
                    .and_then(|first| of_one_case(case, first))
                    .map(|difference| (full, difference))
            }
            Some(_) => case.name.as_ref().and_then(|name| {
                let earlier =
                    namesakes.entry(name::telling_words(name.as_str()).collect()).or_default();
                let found = earlier
                    .iter()
                    .take(MOST_NAMESAKES)
                    .find_map(|other| Some((*other, of_namesakes(case, other.reported()?)?)));
                earlier.push(citation);
                found
            }),
        };
        findings.extend(found.map(|(other, (what, here, there))| {
            let message = format!(
                "The {what} is {} here, and {} in another citation of this case.",
                here.as_str(),
                there.as_str()
            );
            let mut finding = warning(INCONSISTENT, &citation.text, message)
                .with_related(other.text.span(), "Also cited as")
                .with_fix(here.span(), there.as_str())
                .with_fix(there.span(), here.as_str());
            // Either may be the wrong one.
            finding.fixes[1].title = format!("Change the other citation to “{}”", here.as_str());
            finding
        }));
    }
    findings
}

/// For a short form whose name fits a case, and whose volume or reporter does not.
pub fn miscited<'a, 'b>(
    citations: &'b Citations<'a>,
    at: usize,
) -> Option<(&'b Citation<'a>, Difference<'a>)> {
    let short = citations.all[at].citation.reported()?;
    let full = citations.full(citations.called(short.name.as_ref()?.as_str(), at)?);
    let reference = short.references.first()?;
    Some((full, full.references().iter().find_map(|other| only_difference(reference, other))?))
}

fn only_difference<'a>(one: &Reference<'a>, other: &Reference<'a>) -> Option<Difference<'a>> {
    let differing = |what, one: &Text<'a>, other: &Text<'a>| {
        (one.as_str() != other.as_str()).then(|| (what, one.clone(), other.clone()))
    };
    let mut differences = [
        differing("volume", &one.volume, &other.volume),
        differing("reporter", &one.reporter, &other.reporter)
            .filter(|_| one.series() != other.series()),
        one.page
            .as_ref()
            .zip(other.page.as_ref())
            .and_then(|(one, other)| differing("first page", one, other)),
    ]
    .into_iter()
    .flatten();
    differences.next().filter(|_| differences.next().is_none())
}

/// They have a volume and a page in common.
fn of_one_case<'a>(later: &Reported<'a>, first: &Reported<'a>) -> Option<Difference<'a>> {
    let is_same_report = |one: &Reference| {
        first.references.iter().any(|other| {
            other.volume.as_str() == one.volume.as_str() && other.series() == one.series()
        })
    };
    // Otherwise the later is a step in the first one's history.
    later.references.iter().any(is_same_report).then_some(())?;
    let years =
        later.year().zip(first.year()).filter(|(one, other)| one.as_str() != other.as_str());
    let circuit = |case: &Reported<'a>| {
        case.date.as_ref()?.matches(irac_plugin::pattern!(r"^\S+ ?Cir\b\.?")).next()
    };
    let number = |court: &Text| key(court.as_str()).replace("nd", "d").replace("rd", "d");
    let courts =
        circuit(later).zip(circuit(first)).filter(|(one, other)| number(one) != number(other));
    let names = later.name.clone().zip(first.name.clone()).filter(|(one, other)| {
        let parties = name::parties(one.as_str()).zip(name::parties(other.as_str()));
        parties.is_some_and(|(one, other)| {
            one.into_iter().zip(other).any(|(one, other)| !name::overlap(one, other))
        })
    });
    let parallel = || {
        let mut pairs = later
            .references
            .iter()
            .flat_map(|one| first.references.iter().map(move |other| (one, other)));
        pairs.find_map(|(one, other)| {
            only_difference(one, other).filter(|_| one.series() == other.series())
        })
    };
    let mut differences = [("year", years), ("court", courts), ("name", names)].into_iter();
    differences
        .find_map(|(what, pair)| pair.map(|(one, other)| (what, one, other)))
        .or_else(parallel)
}

/// One suit can have several decisions, but seldom two from one court and year that differ in just one number.
fn of_namesakes<'a>(later: &Reported<'a>, earlier: &Reported<'a>) -> Option<Difference<'a>> {
    let (one, other) = later.date.as_ref().zip(earlier.date.as_ref())?;
    (key(one.as_str()) == key(other.as_str())).then(|| {
        let first = later.references.first()?;
        earlier.references.iter().find_map(|other| only_difference(first, other))
    })?
}
