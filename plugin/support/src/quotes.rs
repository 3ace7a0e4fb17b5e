//! Quotations that are not the source's words, or not where the citation says.

use std::ops::Range;

use irac_plugin::{
    Block, BlockKind, Document, Finding, Severity, Span, Text, authorities::Excerpt, pattern,
};

use crate::{
    ByBlock, Cited, Fault,
    align::{self, Alignment, Difference},
    source::{Place, Source},
    words::{Part, parts},
};

pub const ALTERED: Fault = ("quote/altered", "A quotation that differs from its source");
pub const NOT_FOUND: Fault = ("quote/not-found", "A quotation that is not in its source");
pub const WRONG_PAGE: Fault =
    ("quote/wrong-page", "A quotation that is not where its citation points");

/// Fewer are more often a name or a scare quote.
const FEWEST_WORDS: usize = 4;
/// A longer quotation is checked this many words at a time, which bounds the work.
const MOST_PARTS: usize = 400;
/// With more of its words different, it is another text.
const MOST_CHANGED: f64 = 0.4;
const DIFFERENCES_TOLD: usize = 3;

/// What is inside each pair of outer quotation marks.
pub fn inline<'a>(text: &Text<'a>) -> Vec<Text<'a>> {
    let (prose, mut found, mut open, mut depth) = (text.as_str(), Vec::new(), 0, 0);
    for (at, mark) in prose.match_indices(['“', '”', '"']) {
        let is_after_gap = at == 0 || prose[..at].ends_with([' ', '(', '[', '—']);
        if mark == "“"
            || mark == "\""
                && is_after_gap
                && (depth == 0 || prose[at + 1..].starts_with(char::is_alphanumeric))
        {
            (open, depth) = (if depth == 0 { at + mark.len() } else { open }, depth + 1);
        } else if depth > 0 {
            depth -= 1;
            found.extend(
                (depth == 0).then(|| text.part(open..at)).filter(|quotation| !quotation.is_empty()),
            );
        }
    }
    found
}

/// The citations that a quotation may be from, and whether the writer plainly says so.
fn attributed<'a>(quotation: &Text<'a>, cited: &'a [Cited<'a>]) -> (Vec<&'a Cited<'a>>, bool) {
    let Range { start, end } = quotation.range;
    let main = || {
        cited.iter().filter(|one| {
            !one.citation.is_subordinate
                || one.citation.reported().is_some_and(|one| one.history.is_some())
        })
    };
    if let Some(holder) =
        main().find(|one| one.citation.text.range.end <= start && end <= one.citation.end)
    {
        return (vec![holder], true);
    }
    let sentences = &quotation.block.sentences;
    let sentence_at =
        |at: usize| sentences.partition_point(|sentence| sentence.in_prose.end as usize <= at);
    let (first, last) = (sentence_at(start), sentence_at(end - 1));
    let before = main().rfind(|one| {
        one.citation.end <= start && sentence_at(one.citation.text.range.start) == first
    });
    let after: Vec<&Cited> = main().filter(|one| one.citation.text.range.start >= end).collect();
    let Some(next) = after.first().map(|one| one.citation.text.range.start) else {
        return (Vec::from_iter(before), true);
    };
    let sentence = sentence_at(next);
    // Only a signal comes before a citation that stands as its own sentence.
    let is_own_sentence = sentence == last + 1
        && sentences.get(sentence).is_some_and(|own| {
            next - (own.in_prose.start as usize).min(next) <= "See also, e.g., ".len()
        });
    let is_plain = sentence == last || is_own_sentence;
    let string =
        after.into_iter().take_while(|one| sentence_at(one.citation.text.range.start) == sentence);
    (
        string.filter(|_| is_plain || before.is_none()).chain(before).collect(),
        is_plain || before.is_some(),
    )
}

pub fn check(document: &Document, by_block: &ByBlock) -> Vec<Finding> {
    let blocks: Vec<&Block> = document.running_text().collect();
    let cited_in = |block: &Block| by_block.get(&block.span.start).map_or(&[][..], Vec::as_slice);
    let mut findings = Vec::new();
    for (at, &block) in blocks.iter().enumerate() {
        let whole = Text::whole(block);
        if block.kind != BlockKind::Quotation {
            findings.extend(inline(&whole).iter().flat_map(|quotation| {
                let (sources, is_plain) = attributed(quotation, cited_in(block));
                check_quotation(quotation, &sources, is_plain)
            }));
            continue;
        }
        // Its citation begins the next paragraph, ends the quotation itself, or leads up to it.
        let is_text = |other: &&&Block| other.kind != BlockKind::Quotation;
        let opening = blocks[at..]
            .iter()
            .take(20)
            .find(is_text)
            .and_then(|next| cited_in(next).first())
            .filter(|one| one.citation.text.range.start <= "See also ".len());
        let closing = cited_in(block)
            .iter()
            .rfind(|one| !one.citation.is_subordinate)
            .filter(|one| opening.is_none() && one.citation.end + 2 >= block.prose.len());
        let leading = blocks[..at].iter().rev().take(20).find(is_text).and_then(|before| {
            cited_in(before).last().filter(|one| {
                before.sentences.last().is_some_and(|last| {
                    last.in_prose.start as usize <= one.citation.text.range.start
                })
            })
        });
        let quotation =
            whole.part(0..closing.map_or(block.prose.len(), |one| one.citation.text.range.start));
        findings.extend(check_quotation(
            &quotation,
            &Vec::from_iter(opening.or(closing).or(leading)),
            true,
        ));
    }
    findings
}

fn check_quotation(quotation: &Text, cited: &[&Cited], is_plain: bool) -> Vec<Finding> {
    let parts = if cited.iter().any(|one| one.source.is_some()) {
        parts(quotation.as_str())
    } else {
        Vec::new()
    };
    parts
        .chunks(MOST_PARTS)
        .filter_map(|parts| check_parts(quotation, parts, cited, is_plain))
        .collect()
}

fn check_parts(
    quotation: &Text,
    parts: &[Part],
    cited: &[&Cited],
    is_plain: bool,
) -> Option<Finding> {
    let count =
        parts.iter().filter(|part| matches!(part, Part::Word(_) | Part::Changed { .. })).count();
    (count >= FEWEST_WORDS).then_some(())?;
    let admits = pattern!(r"(?i)cleaned up|omitted|citation modified|simplified");
    let aligned = cited.iter().filter_map(|one| {
        let ((source, place), citation) = (one.source.as_ref()?, one.citation);
        let is_cleaned =
            admits.is_match(&citation.text.block.prose[citation.text.range.start..citation.end]);
        Some((*source, place, align::best(source, place, parts, is_cleaned)?))
    });
    let nearest = aligned.min_by_key(|(.., found)| (found.cost, !found.is_in_place));
    // Otherwise it may be from a source that the matter does not have.
    let is_sure = is_plain && cited.iter().all(|one| one.source.is_some());
    let finding = |(code, _): Fault, message: String| {
        Finding::new(quotation.span(), code, Severity::Warning, message)
    };
    let Some((source, place, found)) = nearest.filter(|(.., found)| {
        found.cost as f64 <= MOST_CHANGED * count as f64 && !found.found.is_empty()
    }) else {
        let (source, place) = cited.first()?.source.as_ref()?;
        return (is_sure && !is_pieced_together(source, place, parts))
            .then(|| finding(NOT_FOUND, format!("These words are not in {}.", source.name)));
    };
    let mut finding = match found.cost {
        0 if found.is_in_place || !is_sure => return None,
        0 => {
            let (paragraph, word) = &source.index().words[found.found.start];
            finding(
                WRONG_PAGE,
                format!(
                    "These words are {} of {}, not where the citation points.",
                    source.whereabouts(place, (*paragraph, word.range.start)),
                    source.name
                ),
            )
        }
        _ if is_pieced_together(source, place, parts) || !is_sure && count < 2 * FEWEST_WORDS => {
            return None;
        }
        _ => altered(finding(ALTERED, String::new()), quotation, parts, source, &found),
    };
    finding.sources = excerpts(source, found.found);
    Some(finding)
}

/// An ellipsis may pass over pages.
fn is_pieced_together(source: &Source, place: &Place, parts: &[Part]) -> bool {
    let pieces: Vec<&[Part]> = parts
        .split(|part| matches!(part, Part::Ellipsis))
        .filter(|piece| !piece.is_empty())
        .collect();
    let found = pieces.iter().map(|piece| {
        align::best(source, place, piece, false)
            .filter(|found| found.cost == 0 && piece.len() >= FEWEST_WORDS)
    });
    pieces.len() > 1
        && found
            .collect::<Option<Vec<_>>>()
            .is_some_and(|found| found.is_sorted_by_key(|one| one.found.start))
}

fn excerpts(source: &Source, words: Range<usize>) -> Vec<Excerpt> {
    const MOST_PARAGRAPHS: usize = 6;
    let excerpt = |words: &[(usize, crate::words::Word)]| {
        let span = Span {
            start: words[0].1.range.start as u32,
            end: words[words.len() - 1].1.range.end as u32,
        };
        Excerpt { source: source.id, paragraph: words[0].0 as u32, span }
    };
    source.index().words[words]
        .chunk_by(|one, next| one.0 == next.0)
        .take(MOST_PARAGRAPHS)
        .map(excerpt)
        .collect()
}

fn altered(
    mut finding: Finding,
    quotation: &Text,
    parts: &[Part],
    source: &Source,
    found: &Alignment,
) -> Finding {
    let range = |at: usize| {
        if let Part::Word(word) = parts.get(at)? { Some(word.range.clone()) } else { None }
    };
    let mut told = Vec::new();
    for Difference { parts, words } in found.differences.iter().take(DIFFERENCES_TOLD) {
        let ours = (!parts.is_empty())
            .then(|| Some(quotation.part(range(parts.start)?.start..range(parts.end - 1)?.end)))
            .flatten();
        let text = |excerpt: &Excerpt| {
            &source.paragraphs[excerpt.paragraph as usize].text[excerpt.span.range()]
        };
        let theirs = excerpts(source, words.clone()).iter().map(text).collect::<Vec<_>>().join(" ");
        told.push(match (&ours, theirs.is_empty()) {
            (Some(ours), false) => {
                format!("The source has “{theirs}” where this has “{}”.", ours.as_str())
            }
            (Some(ours), true) => format!("The source does not have “{}”.", ours.as_str()),
            (None, false) if parts.is_empty() => {
                format!("This leaves out “{theirs}”, with no ellipsis.")
            }
            (None, _) => "A word with brackets differs from the source outside them.".into(),
        });
        if let Some(ours) = ours.filter(|_| !theirs.is_empty()) {
            finding = finding.with_fix(ours.span(), theirs);
        }
    }
    let more = found.differences.len() - told.len();
    Finding {
        message: told.join(" ")
            + &if more > 0 { format!(" It differs in {more} more places.") } else { String::new() },
        ..finding
    }
}
