//! Finds the stretch of a source that a quotation comes closest to, and how the two differ.

use std::{collections::HashMap, ops::Range};

use irac_plugin::{Block, BlockKind, Sentence, Span};

use crate::{
    source::{Place, Source},
    words::Part,
};

/// The words are in runs of this many for finding where to look.
const RUN: usize = 32;
const RUNS_TRIED: usize = 3;
/// A word that is commoner than this points nowhere, unless the quotation has no rarer ones.
const MOST_PLACES: usize = 300;
/// How many more of the source's words a quotation with omissions may cover.
const OMITTED_WORDS: usize = 600;
const REPLACED_WORDS: usize = 8;
const SIGNALS: [&str; 8] = ["see", "also", "cf", "e", "g", "accord", "quoting", "citing"];

/// Parts of the quotation, and the words that the source has there. Either may be empty.
pub struct Difference {
    pub parts: Range<usize>,
    pub words: Range<usize>,
}

pub struct Alignment {
    /// Of the source's words.
    pub found: Range<usize>,
    pub cost: usize,
    pub differences: Vec<Difference>,
    pub is_in_place: bool,
}

/// `is_cleaned` says that the writer admits to leaving citations out.
pub fn best(source: &Source, place: &Place, parts: &[Part], is_cleaned: bool) -> Option<Alignment> {
    let index = source.index();
    let is_at =
        |at: usize| source.is_at(place, (index.words[at].0, index.words[at].1.range.start), 0);
    let places = parts.iter().enumerate().filter_map(|(at, part)| {
        if let Part::Word(word) = part { Some((at, index.places.get(&word.key)?)) } else { None }
    });
    let most = places.clone().map(|(_, places)| places.len()).min()?.max(MOST_PLACES);
    // For each run: how many of the words would start the quotation there, and how many in the place that is cited.
    let mut votes = HashMap::<usize, [usize; 2]>::new();
    for (offset, places) in places.filter(|(_, places)| places.len() <= most) {
        let mut runs: Vec<_> = places
            .iter()
            .flat_map(|&at| {
                [0, RUN / 2].map(|shift| ((at.saturating_sub(offset) + shift) / RUN, is_at(at)))
            })
            .collect();
        runs.dedup_by_key(|(run, _)| *run);
        for (run, is_in_place) in runs {
            let weight = 1 + most.ilog2() as usize - places.len().ilog2() as usize;
            let tally = votes.entry(run).or_default();
            *tally = [tally[0] + weight, tally[1] + weight * usize::from(is_in_place)];
        }
    }
    let mut tried = Vec::new();
    for kind in [1, 0] {
        let mut ranked: Vec<_> = votes
            .iter()
            .filter(|(_, tally)| tally[kind] > 0)
            .map(|(&run, tally)| (usize::MAX - tally[kind], run))
            .collect();
        ranked.sort_unstable();
        let new: Vec<usize> = ranked
            .iter()
            .take(RUNS_TRIED)
            .map(|&(_, run)| run)
            .filter(|run| !tried.contains(run))
            .collect();
        tried.extend(new);
    }
    let has_omissions = is_cleaned || parts.iter().any(|part| matches!(part, Part::Ellipsis));
    let reach = RUN + parts.len() / 2 + if has_omissions { OMITTED_WORDS } else { 0 };
    let mut best: Option<Alignment> = None;
    for run in tried {
        let window = (run * RUN).saturating_sub(reach)
            ..(run * RUN + parts.len() + reach).min(index.words.len());
        let found = align(source, parts, window, is_cleaned, &is_at);
        if best
            .as_ref()
            .is_none_or(|best| (found.cost, !found.is_in_place) < (best.cost, !best.is_in_place))
        {
            best = Some(found);
        }
        if best.as_ref().is_some_and(|best| best.cost == 0 && best.is_in_place) {
            break;
        }
    }
    best
}

/// Which of the window's words a quotation may pass over in silence.
fn skippable(source: &Source, window: Range<usize>, is_cleaned: bool) -> Vec<bool> {
    let mut citations = HashMap::new();
    let cited = |prose: &str| {
        let whole = Span { start: 0, end: prose.len() as u32 };
        let sentences = vec![Sentence { span: whole, in_prose: whole }];
        let block = Block {
            kind: BlockKind::Paragraph,
            span: whole,
            marker: None,
            depth: 0,
            prose: prose.into(),
            pieces: Vec::new(),
            sentences,
        };
        irac_cite::scan(&block)
            .iter()
            .map(|citation| citation.text.range.start..citation.end)
            .collect::<Vec<_>>()
    };
    let is_skippable = |(at, word): &(usize, crate::words::Word)| {
        let text = &source.paragraphs[*at].text;
        let is_marker = word.range.start <= 1
            && word.key.len() <= 4
            && text[word.range.end..].starts_with([')', '.']);
        is_marker
            || text[..word.range.start].ends_with("[¶")
            || is_cleaned
                && (SIGNALS.contains(&word.key.as_str())
                    || citations
                        .entry(*at)
                        .or_insert_with(|| cited(text))
                        .iter()
                        .any(|range| range.contains(&word.range.start)))
    };
    source.index().words[window].iter().map(is_skippable).collect()
}

/// The fewest words to add, drop or change, where the quotation may start and end anywhere in the window.
fn align(
    source: &Source,
    parts: &[Part],
    window: Range<usize>,
    is_cleaned: bool,
    is_at: &dyn Fn(usize) -> bool,
) -> Alignment {
    let (words, skippable) =
        (&source.index().words[window.clone()], skippable(source, window.clone(), is_cleaned));
    let key = |at: usize| words[at].1.key.as_str();
    let own = |at: usize| if let Part::Word(word) = &parts[at] { word.key.as_str() } else { "" };
    // A hyphen at a line's end may have been kept or lost.
    let is_split = |whole: &str, first: &str, second: &str| {
        !first.is_empty() && !second.is_empty() && whole.strip_prefix(first) == Some(second)
    };
    let width = words.len() + 1;
    // The cost of each cell, and the cell that it was reached from.
    let mut cells = vec![(0_u32, 0_u32); (parts.len() + 1) * width];
    for (row, part) in (1..).zip(parts) {
        for column in 0..width {
            let from = |up: usize, back: usize, cost: bool| {
                let at = (row - up) * width + column - back;
                (cells[at].0 + u32::from(cost), at as u32)
            };
            let mut ways = [None; 5];
            match part {
                Part::Ellipsis => ways[..2].copy_from_slice(&[
                    Some(from(1, 0, false)),
                    (column > 0).then(|| from(0, 1, false)),
                ]),
                Part::Inserted => {
                    ways[0] = (0..=REPLACED_WORDS.min(column))
                        .map(|back| from(1, back, false))
                        .min_by_key(|way| way.0)
                }
                _ if column == 0 => ways[0] = Some(from(1, 0, true)),
                _ => {
                    let theirs = key(column - 1);
                    let is_same = match part {
                        Part::Changed { start, end } => {
                            theirs.starts_with(start.as_str()) && theirs.ends_with(end.as_str())
                        }
                        _ => theirs == own(row - 1),
                    };
                    ways = [
                        Some(from(1, 1, !is_same)),
                        Some(from(0, 1, !skippable[column - 1])),
                        Some(from(1, 0, true)),
                        (column > 1 && is_split(own(row - 1), key(column - 2), theirs))
                            .then(|| from(1, 2, false)),
                        (row > 1 && is_split(theirs, own(row - 2), own(row - 1)))
                            .then(|| from(2, 1, false)),
                    ];
                }
            }
            cells[row * width + column] =
                ways.into_iter().flatten().min_by_key(|way| way.0).unwrap_or_default();
        }
    }

    let last_row = parts.len() * width;
    let ends_in_place = |column: usize| column > 0 && is_at(window.start + column - 1);
    // Of two ends that cost alike, the later takes a changed last word as changed, and not as added.
    let is_word_last = matches!(parts.last(), Some(Part::Word(_)));
    let is_substitution = |column: usize| {
        is_word_last
            && column > 0
            && cells[last_row + column].1 as usize == last_row - width + column - 1
    };
    let end = (0..width)
        .min_by_key(|&column| {
            (cells[last_row + column].0, !ends_in_place(column), !is_substitution(column))
        })
        .unwrap_or(0);
    let (mut at, mut differences) = (last_row + end, Vec::<Difference>::new());
    while at >= width {
        let before = cells[at].1 as usize;
        if cells[at].0 > cells[before].0 {
            let (parts, words) = (
                before / width..at / width,
                window.start + before % width..window.start + at % width,
            );
            match differences
                .last_mut()
                .filter(|next| next.parts.start == parts.end && next.words.start == words.end)
            {
                Some(next) => (next.parts.start, next.words.start) = (parts.start, words.start),
                None => differences.push(Difference { parts, words }),
            }
        }
        at = before;
    }
    differences.reverse();
    let found = window.start + at..window.start + end;
    Alignment {
        is_in_place: found.clone().any(is_at),
        cost: cells[last_row + end].0 as usize,
        found,
        differences,
    }
}
