//! Lines to paragraphs, across columns and pages. The footnotes go after the text, as in Markdown.

use anyhow::Result;
use itertools::Itertools;

use super::{
    lines::{Line, columns},
    notes, usual,
    words::Sheet,
};
use crate::{
    BlockKind, Document,
    assembler::Assembler,
    line::{is_capitals, is_page_number},
    marker,
    sentences::ends_with_full_stop,
};

/// A line, with how it sits in its column.
struct Set {
    line: Line,
    text: String,
    page: usize,
    /// From the column's two edges.
    indent: f64,
    slack: f64,
    /// From the line above. None at the top of a column.
    drop: Option<f64>,
    label: Option<String>,
}

impl Set {
    /// Of a table. Justified text never has so wide a gap.
    fn is_row(&self) -> bool {
        self.line
            .words
            .windows(2)
            .skip(1)
            .any(|pair| pair[1].left - pair[0].right > 2.5 * self.line.size)
    }

    /// Centred, and far from both edges.
    fn is_title(&self) -> bool {
        self.indent > 5.0 * self.line.size && (self.indent - self.slack).abs() < self.line.size
    }
}

fn set(lines: Vec<Line>, page: usize, (left, right): (f64, f64), called: &[&str]) -> Vec<Set> {
    let mut above = None;
    let place = |mut line: Line| {
        let label = notes::label(&line, called).filter(|_| !called.is_empty()).map(String::from);
        let indent = line.left() - left;
        line.words.drain(..usize::from(label.is_some()));
        let drop = above.replace(line.baseline).map(|above| line.baseline - above);
        Set { text: line.text(), page, indent, slack: right - line.right(), drop, label, line }
    };
    lines.into_iter().filter(|line| !notes::is_separator(line)).map(place).collect()
}

pub fn assemble(sheets: Vec<Sheet>, printed: &[Option<u32>]) -> Result<Document> {
    let sizes =
        sheets.iter().flat_map(|sheet| &sheet.words).map(|word| (word.size, word.text.len()));
    let text_size = usual(sizes).unwrap_or_default();
    let (mut text, mut foot) = (Vec::new(), Vec::<Set>::new());
    for (page, sheet) in sheets.into_iter().enumerate() {
        for mut lines in columns(sheet.words) {
            let edges = lines
                .iter()
                .flat_map(|line| [line.left(), line.right()])
                .minmax()
                .into_option()
                .unwrap_or_default();
            let is_open = foot
                .last()
                .is_some_and(|last| last.page + 1 >= page && !ends_with_full_stop(&last.text));
            let below = lines.split_off(notes::start(&lines, &sheet.rules, text_size, is_open));
            // The empty label lets a raised number begin a note even where no call was found.
            foot.extend(set(below, page, edges, &notes::calls(&lines).chain([""]).collect_vec()));
            text.extend(set(lines, page, edges, &[]));
        }
    }

    let mut out = Assembler::default();
    for (flow, are_notes) in [(text, false), (foot, true)] {
        let mut after_colon = false;
        for paragraph in paragraphs(&flow) {
            out.start_block();
            out.kind = if are_notes {
                Some(BlockKind::Footnote)
            } else if paragraph[0].is_row() {
                Some(BlockKind::TableCell)
            } else if matches!(paragraph, [only] if only.is_title() && is_page_number(&only.text)) {
                // The real page numbers have gone by now.
                Some(BlockKind::Heading { level: None })
            } else {
                is_quotation(paragraph, after_colon).then_some(BlockKind::Quotation)
            };
            for Set { line, page, label, text, .. } in paragraph {
                out.turn_to(*page as u32 + 1, printed[*page]);
                label.iter().for_each(|label| _ = out.push_aside(&format!("[^{label}]: ")));
                for (is_spaced, word) in line.spaced() {
                    if line.is_mark(word) {
                        out.push_aside(&format!("[^{}]", word.text));
                    } else {
                        let stands_out = word.is_bold || line.size > 1.25 * text_size;
                        out.push(if is_spaced { " " } else { "" }, true);
                        out.push(&word.text, stands_out);
                    }
                }
                out.break_line(false);
                after_colon = text.ends_with(':');
            }
        }
    }
    out.finish()
}

fn is_quotation(paragraph: &[Set], after_colon: bool) -> bool {
    let (first, em) = (&paragraph[0], paragraph[0].line.size);
    let is_inset = paragraph.iter().all(|set| set.indent > 0.9 * em);
    let is_flush =
        paragraph[1..].windows(2).all(|pair| (pair[0].indent - pair[1].indent).abs() < 0.3 * em);
    let is_plain = marker::leading(&first.text).is_none()
        && !first.line.words.iter().all(|word| word.is_bold)
        && !is_capitals(&first.text);
    is_inset
        && is_flush
        && is_plain
        && paragraph.len() > 1
        && (after_colon || paragraph.len() > 2 && paragraph.iter().all(|set| set.slack > 1.5 * em))
}

fn paragraphs(flow: &[Set]) -> Vec<&[Set]> {
    // By the type's size, and from lines that plainly run on.
    let running_on = flow.iter().filter(|set| set.text.starts_with(char::is_lowercase));
    let leadings = running_on
        .filter_map(|set| Some((set.line.size.round() as i64, (set.drop?, 1))))
        .into_group_map();
    let leadings: std::collections::HashMap<i64, f64> = leadings
        .into_iter()
        .filter_map(|(size, drops)| Some((size, usual(drops.into_iter())?)))
        .collect();
    let leading = |set: &Set| {
        leadings.get(&(set.line.size.round() as i64)).copied().unwrap_or(1.25 * set.line.size)
    };
    let (mut paragraphs, mut start) = (Vec::new(), 0);
    for at in 1..=flow.len() {
        if flow.get(at).is_none_or(|next| breaks(&flow[start..at], next, leading(next))) {
            paragraphs.push(&flow[start..at]);
            start = at;
        }
    }
    paragraphs
}

fn breaks(paragraph: &[Set], next: &Set, leading: f64) -> bool {
    let (first, last, em) = (&paragraph[0], &paragraph[paragraph.len() - 1], next.line.size);
    let is_done = ends_with_full_stop(&last.text) || last.text.ends_with(':');
    let is_marked = marker::leading(&next.text).is_some();
    if next.label.is_some() || !is_done && !is_marked && next.text.starts_with(char::is_lowercase) {
        return next.label.is_some();
    }
    let stands_out = |set: &Set| {
        set.line.words.iter().all(|word| word.is_bold)
            || is_capitals(&set.text) && set.text.len() > 12
    };
    // Text that is set in from the left is often set in as far from the right.
    let inset = if paragraph.len() > 1 || (last.indent - next.indent).abs() < 0.5 * em {
        last.indent
    } else {
        0.0
    };
    let inset = if marker::leading(&first.text).is_some() && last.slack < inset + 0.5 * em {
        0.0
    } else {
        inset
    };
    let glued = next.line.spaced().skip(1).take_while(|(is_spaced, _)| !is_spaced).count();
    let needed = next.line.words[glued].right - next.line.left() + 0.5 * em;
    // A space that does not break may have tied two words together.
    let had_room = last.slack - inset > needed + if is_done { 0.0 } else { 4.0 * em };
    let is_numbered = first.label.is_some() || marker::leading(&first.text).is_some();
    let is_hanging = paragraph.len() == 1 && is_numbered && !is_marked;
    let is_one_heading = stands_out(last) && stands_out(next) && !is_marked;
    next.is_row()
        || !is_one_heading
            && (last.is_title()
                || next.is_title()
                || next.drop.is_none() && stands_out(next) && !stands_out(last))
        || (last.line.size - em).abs() > 0.12 * em && is_done
        || (last.line.size - em).abs() > 0.25 * em
        || next.drop.is_some_and(|drop| drop > leading + 0.3 * em)
        || !is_one_heading
            && (had_room
                || stands_out(last) && !stands_out(next) && paragraph.iter().all(stands_out))
        || is_done
            && (next.indent > last.indent + 0.6 * em && !is_hanging
                || next.indent < last.indent - 0.6 * em && paragraph.len() > 1)
}
