//! Pages and years that cannot be right.

use std::collections::HashMap;

use irac_cite::{Citations, Pin, Reference, Resolved};
use irac_plugin::Finding;

use crate::{Fault, warning};

pub const EARLY_PIN: Fault =
    ("citation/pin-before-first-page", "A pin cite before the authority's first page");
pub const WRONG_YEAR: Fault =
    ("citation/year-outside-reporter", "A year that the reporter does not cover");

/// A series takes in some decisions from just before it began, and some that came late.
const YEARS_OF_OVERLAP: u32 = 1;
/// The volumes of the United States Reports up to this one first had their reporters' names.
const LAST_RENUMBERED_VOLUME: u32 = 90;
const RENUMBERED_YEARS: std::ops::RangeInclusive<u32> = 1754..=1875;

pub fn check(citations: &Citations) -> Vec<Finding> {
    // By authority. A case's history has pages of its own.
    let mut starts: HashMap<usize, Vec<&Reference>> = HashMap::new();
    for Resolved { citation, authority, .. } in &citations.all {
        let known = authority.map(|authority| starts.entry(authority).or_default());
        known.into_iter().for_each(|known| {
            for reference in
                citation.references().iter().filter(|reference| reference.page.is_some())
            {
                if known.iter().all(|other| other.written() != reference.written()) {
                    known.push(reference);
                }
            }
        });
    }
    let mut findings = Vec::new();
    for resolved @ Resolved { citation, authority, antecedent } in &citations.all {
        findings.extend(year(resolved));
        let Some(starts) = authority.and_then(|authority| starts.get(&authority)) else { continue };
        if antecedent.is_none_or(|antecedent| antecedent.is_sure && !antecedent.is_one_of_many) {
            let main =
                authority.map_or(&[][..], |authority| citations.full(authority).references());
            findings.extend(early_pin(resolved, &citation.pins, main.iter()));
        }
        for reference in citation.references() {
            let is_same_volume = |other: &&Reference| {
                other.volume.as_str() == reference.volume.as_str()
                    && other.series() == reference.series()
            };
            findings.extend(match reference.page {
                Some(_) => early_pin(resolved, &reference.pins, [reference].into_iter()),
                None => early_pin(
                    resolved,
                    &reference.pins,
                    starts.iter().copied().filter(is_same_volume),
                ),
            });
        }
    }
    findings
}

/// `starts` are the reporters that the pins may be in.
fn early_pin<'a>(
    resolved: &Resolved,
    pins: &[Pin],
    starts: impl Iterator<Item = &'a Reference<'a>>,
) -> Option<Finding> {
    let start = starts.min_by_key(|start| start.first_page())?;
    let first = start.first_page()?;
    let page = pins.iter().filter_map(|pin| pin.page).find(|&page| page < first)?;
    let message = format!("Page {page} comes before the first page of {}.", start.written());
    Some(warning(EARLY_PIN, &resolved.citation.text, message))
}

fn year(Resolved { citation, .. }: &Resolved) -> Option<Finding> {
    let year: u32 = citation.reported()?.year()?.as_str().parse().ok()?;
    citation.references().iter().find_map(|reference| {
        let volume: u32 = reference.volume.as_str().parse().ok()?;
        let years = |edition: &irac_cite::reporters::Edition| match edition.name {
            _ if reference.is_by_year() => volume..=volume,
            "U.S." if volume <= LAST_RENUMBERED_VOLUME => RENUMBERED_YEARS,
            _ => edition.years.clone(),
        };
        let covers = |edition| {
            years(edition).start().saturating_sub(YEARS_OF_OVERLAP) <= year
                && year.saturating_sub(YEARS_OF_OVERLAP) <= *years(edition).end()
        };
        // Databases have given old decisions new numbers.
        if reference.editions.iter().any(covers) || reference.is_by_year() && year < volume {
            return None;
        }
        let span = match years(reference.editions.last()?).into_inner() {
            (start, u32::MAX) => format!("from {start} on"),
            (start, end) if start == end => format!("from {start}"),
            (start, end) => format!("from {start} to {end}"),
        };
        let message = format!(
            "{} has decisions {span}, so the year {year} or the reporter is wrong.",
            reference.reporter.as_str()
        );
        Some(warning(WRONG_YEAR, &citation.text, message))
    })
}
