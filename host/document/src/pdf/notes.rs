//! Where a column's text ends and its footnotes begin.

use hayro_interpret::kurbo::Rect;

use super::lines::Line;

/// A note's type is smaller than the text's by at least this share.
const SMALLER: f64 = 0.94;

pub fn is_separator(line: &Line) -> bool {
    line.words.iter().all(|word| {
        word.text.len() > 5 && word.text.chars().all(|mark| matches!(mark, '—' | '_' | '–' | '─'))
    })
}

/// The marks that call notes from these lines.
pub fn calls(lines: &[Line]) -> impl Iterator<Item = &str> {
    lines.iter().flat_map(|line| {
        line.words.iter().skip(1).filter(|word| line.is_mark(word)).map(|word| word.text.as_str())
    })
}

/// The number with which the line begins a note.
pub fn label<'a>(line: &'a Line, called: &[&str]) -> Option<&'a str> {
    let first = &line.words[0];
    Some(first.text.trim_end_matches('.'))
        .filter(|label| line.words.len() > 1 && (line.is_mark(first) || called.contains(label)))
}

/// The index of the first line of the notes. `is_open` says that the last note broke off in mid-sentence.
pub fn start(lines: &[Line], rules: &[Rect], text_size: f64, is_open: bool) -> usize {
    let called: Vec<&str> = calls(lines).collect();
    let left = lines.iter().map(Line::left).fold(f64::MAX, f64::min);
    let small_from =
        lines.iter().rposition(|line| line.size > SMALLER * text_size).map(|at| at + 1);
    let starts = |&at: &usize| {
        let (above, line) = (&lines[at - 1], &lines[at]);
        let is_small = small_from.is_some_and(|from| at >= from);
        // An underline lies close under its words.
        let is_between = |rule: &Rect| {
            (rule.x0 - left).abs() < line.size
                && above.baseline + 0.4 * above.size < rule.y0
                && rule.y0 < line.baseline - 0.6 * line.size
        };
        let is_labelled = |line: &Line| {
            label(line, &called).is_some_and(|label| {
                called.contains(&label) && (is_small || line.is_mark(&line.words[0]))
            })
        };
        let has_notes = || is_open || is_small || lines[at..].iter().any(is_labelled);
        is_labelled(line)
            || (is_separator(line) || rules.iter().any(is_between)) && has_notes()
            || is_open && small_from == Some(at)
    };
    (1..lines.len()).find(starts).unwrap_or(lines.len())
}
