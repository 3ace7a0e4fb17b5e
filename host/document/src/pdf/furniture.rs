//! What is on the page and not in the text: line numbers, running heads and page numbers.

use std::collections::HashMap;

use itertools::Itertools;

use super::{
    lines::{Line, lines},
    usual,
    words::{Sheet, Word},
};
use crate::line::is_page_number;

/// From each edge.
const MOST_LINES: usize = 4;
const FEWEST_LINE_NUMBERS: usize = 4;
/// Of the page's height: less than the usual margin of an inch.
const MARGIN: f64 = 0.08;

/// Returns the number that is printed on each page, where that can be told.
pub fn remove(sheets: &mut [Sheet]) -> Vec<Option<u32>> {
    let pages = sheets
        .iter_mut()
        .map(|sheet| lines(without_line_numbers(std::mem::take(&mut sheet.words))))
        .collect_vec();
    let pattern = |line: &Line| {
        line.text().chars().filter(|letter| letter.is_alphabetic()).collect::<String>()
    };
    let mut heights = HashMap::<String, Vec<(usize, f64)>>::new();
    for (page, lines) in pages.iter().enumerate() {
        let near_edge = lines.iter().take(MOST_LINES).chain(lines.iter().rev().take(MOST_LINES));
        near_edge
            .for_each(|line| heights.entry(pattern(line)).or_default().push((page, line.baseline)));
    }

    let mut numbers = Vec::new();
    for (page, (mut lines, sheet)) in pages.into_iter().zip(sheets).enumerate() {
        let leading = usual(lines.windows(2).map(|pair| (pair[1].baseline - pair[0].baseline, 1)))
            .unwrap_or_default();
        let is_furniture = |line: &Line, inner: Option<&Line>| {
            let gap = inner.map_or(f64::MAX, |inner| (inner.baseline - line.baseline).abs());
            // A head may change with the section, and differ between left and right.
            let is_near = |&(other, height): &(usize, f64)| {
                other != page && other.abs_diff(page) <= 2 && (height - line.baseline).abs() < 2.0
            };
            let text = line.text();
            // So may a short line such as "Id." fall at one height by chance.
            let is_repeated = heights[&pattern(line)].iter().any(is_near)
                && (!text.ends_with('.') || gap > 1.3 * leading)
                && text.contains(char::is_alphabetic);
            let is_outside = line.baseline < MARGIN * sheet.height
                || line.baseline > (1.0 - MARGIN) * sheet.height;
            is_repeated
                || is_page_number(&text)
                || is_outside
                    && gap > (1.3 * leading).max(2.0 * line.size)
                    && !line.is_mark(&line.words[0])
        };
        let head = (0..lines.len())
            .take(MOST_LINES)
            .take_while(|&at| is_furniture(&lines[at], lines.get(at + 1)))
            .count();
        let foot = (head..lines.len())
            .rev()
            .take(MOST_LINES)
            .take_while(|&at| is_furniture(&lines[at], at.checked_sub(1).map(|at| &lines[at])))
            .count();
        let removed = lines
            .split_off(lines.len() - foot)
            .into_iter()
            .chain(lines.drain(..head))
            .collect_vec();
        let ends = removed
            .iter()
            .flat_map(|line| {
                [
                    line.words.first(),
                    line.words.last(),
                    line.words.get(1).filter(|_| line.words.len() == 3),
                ]
            })
            .flatten();
        numbers.push(
            ends.filter_map(|word| word.text.trim_matches(['-', '–']).parse::<u32>().ok())
                .collect_vec(),
        );
        sheet.words = lines.into_iter().flat_map(|line| line.words).collect();
    }
    // A page's number is the one that counts on to a neighbour's. A first page often has none.
    let has = |page: Option<usize>, number: Option<u32>| {
        page.and_then(|page| numbers.get(page))
            .zip(number)
            .is_some_and(|(all, number)| all.contains(&number))
    };
    let counted = |page: usize| {
        numbers.get(page)?.iter().copied().find(|number| {
            has(page.checked_sub(1), number.checked_sub(1))
                || has(Some(page + 1), number.checked_add(1))
        })
    };
    (0..numbers.len())
        .map(|page| counted(page).or_else(|| counted(page + 1)?.checked_sub(1)))
        .collect()
}

/// Pleading paper counts its lines in a column to the left of all the text.
fn without_line_numbers(mut words: Vec<Word>) -> Vec<Word> {
    let number = |word: &Word| word.text.parse::<u16>().ok().filter(|_| word.text.len() <= 3);
    let starts = words
        .iter()
        .filter(|word| number(word).is_none())
        .map(|word| word.left)
        .sorted_by(f64::total_cmp)
        .collect_vec();
    // A stamp or a firm's name may start further left than the text does.
    let margin = starts.get(starts.len() / 50).copied().unwrap_or(f64::MAX);
    let in_margin = |word: &Word| number(word).filter(|_| word.right < margin);
    let column = words
        .iter()
        .filter(|word| in_margin(word).is_some())
        .sorted_by(|one, other| one.baseline.total_cmp(&other.baseline));
    let column = column.filter_map(number).collect_vec();
    let steps =
        column.windows(2).filter(|pair| [1, 5].contains(&pair[1].wrapping_sub(pair[0]))).count();
    if steps + 1 >= FEWEST_LINE_NUMBERS && 4 * steps >= 3 * (column.len() - 1) {
        words.retain(|word| in_margin(word).is_none());
    }
    words
}
