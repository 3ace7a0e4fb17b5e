//! Decides which lines make up one block, whether or not the text is hard-wrapped.

use std::sync::LazyLock;

use regex::Regex;

use crate::{
    BlockKind, Format,
    line::{Line, is_capitals, is_title_case},
    marker,
};

/// How far, in lines, an item's neighbour in its list is looked for.
const SIBLING_REACH: usize = 8;
/// No heading has more lines.
const HEADING_LINES: usize = 6;
/// No one wraps text wider than this.
const WIDEST_WRAP: usize = 130;

/// "Brief Answer: …", "Question 2. …", "POINT II".
static LABEL: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^(?:[A-Z][\w’'/-]*(?: [\w’'/-]+){0,2}:(?: |$)|(?i:question|problem|q\.?) ?\d+(?:[.:)]|$)|POINT [A-Z\d]+\b)").unwrap()
});

/// Each block's lines, by index. A page number that interrupts a block belongs to none.
pub fn group(lines: &[Line], format: Format) -> Vec<Vec<usize>> {
    let layout = Layout::measure(lines, format);
    let mut blocks: Vec<Vec<usize>> = Vec::new();
    let mut page_numbers = Vec::new();
    for (at, line) in lines.iter().enumerate() {
        if line.is_page_number() {
            page_numbers.push(at);
            continue;
        }
        match blocks.last_mut() {
            Some(block) if layout.continues(block, at) => block.push(at),
            _ => blocks.extend(page_numbers.iter().chain([&at]).map(|&first| vec![first])),
        }
        page_numbers.clear();
    }
    blocks.extend(page_numbers.into_iter().map(|page| vec![page]));
    blocks
}

struct Layout<'a> {
    lines: &'a [Line],
    format: Format,
    /// The usual width of a full line, if the text is hard-wrapped.
    wrap_width: Option<usize>,
    /// The blank lines between two lines of one paragraph: 1 in double-spaced text.
    leading: usize,
}

impl<'a> Layout<'a> {
    fn measure(lines: &'a [Line], format: Format) -> Self {
        let wrapped: Vec<&[Line]> = lines
            .windows(2)
            .filter(|pair| {
                runs_on(&pair[0], &pair[1])
                    && !pair[1].starts_block
                    && pair[0].width() <= WIDEST_WRAP
            })
            .collect();
        let mut widths: Vec<usize> = wrapped.iter().map(|pair| pair[0].width()).collect();
        widths.sort_unstable();
        let long_lines = lines.iter().filter(|line| line.width() > WIDEST_WRAP).count();
        let spaced = wrapped.iter().filter(|pair| pair[1].blank_lines_before == 1).count();
        Self {
            lines,
            format,
            wrap_width: widths
                .get(widths.len() / 2)
                .copied()
                .filter(|_| wrapped.len() > long_lines),
            leading: usize::from(spaced >= 3 && 2 * spaced > wrapped.len()),
        }
    }

    fn continues(&self, block: &[usize], at: usize) -> bool {
        let last = block[block.len() - 1];
        let (previous, line) = (&self.lines[last], &self.lines[at]);
        let new_page = last + 1 < at;
        if previous.has_leader() || previous.kind != line.kind || line.list_marker.is_some() {
            return false;
        }
        if new_page && runs_on(previous, line) {
            return true;
        }
        if line.starts_block {
            return false;
        }
        if matches!(
            line.kind,
            Some(BlockKind::Heading { .. } | BlockKind::Code | BlockKind::TableCell)
        ) {
            return true;
        }
        if !new_page && line.blank_lines_before > self.leading {
            return self.wrap_width.is_some()
                && self.is_full(previous, line)
                && runs_on(previous, line);
        }
        if self.starts_item(block, at) || self.starts_after_heading(block, line) {
            return false;
        }
        if runs_on(previous, line) {
            return true;
        }
        if line.after_hard_break {
            return false;
        }
        let previous_is_done = previous.ends_sentence()
            || previous.text().ends_with(':')
            || !self.is_full(previous, line);
        let stands_out =
            LABEL.is_match(line.text()) || !line.has_plain_text || is_capitals(line.text());
        if previous_is_done && stands_out && !previous.dangles() && !is_capitals(previous.text()) {
            return false;
        }
        if self.format == Format::Markdown {
            return true;
        }
        let is_indented = line.indent > previous.indent + 1 && block.len() > 1;
        if is_indented && previous_is_done {
            return false;
        }
        previous.dangles() || self.is_full(previous, line) || line.text() == "v."
    }

    /// Whether the line ended for lack of room. Type is often proportional, so this leaves slack.
    fn is_full(&self, line: &Line, next: &Line) -> bool {
        let next_word = next.text().split(' ').next().unwrap_or_default().chars().count();
        let percent = if line.ends_sentence() { 92 } else { 75 };
        self.wrap_width.is_some_and(|width| {
            line.width() <= WIDEST_WRAP && 100 * (line.width() + 1 + next_word) >= percent * width
        })
    }

    /// A wrapped line can also begin with something like "(2)" or "34." by chance.
    fn starts_item(&self, block: &[usize], at: usize) -> bool {
        let (previous, line) = (&self.lines[block[block.len() - 1]], &self.lines[at]);
        let Some(own) = marker::leading(line.text()) else { return false };
        let marker_of = |at: usize| marker::leading(self.lines.get(at)?.text());
        let has_sibling = marker_of(block[0]).is_some_and(|before| marker::follows(before, own))
            || (at + 1..=at + SIBLING_REACH)
                .filter_map(marker_of)
                .any(|after| marker::follows(own, after));
        has_sibling
            || marker::is_bullet(own)
            || previous.ends_sentence()
            || previous.text().ends_with(':')
            || previous.text().ends_with(|c: char| c.is_alphabetic())
                && is_capitals(previous.text())
            || self.format == Format::PlainText
                && !self.is_full(previous, line)
                && !previous.dangles()
    }

    /// A heading shows in its type alone when it fills its line or has no blank line after it.
    fn starts_after_heading(&self, block: &[usize], line: &Line) -> bool {
        if block.len() > HEADING_LINES || line.starts_in_lower_case() {
            return false;
        }
        let lines = || block.iter().map(|&at| &self.lines[at]);
        let (first, previous) = (&self.lines[block[0]], &self.lines[block[block.len() - 1]]);
        if previous.dangles() {
            return false;
        }
        if lines().all(|line| !line.has_plain_text) {
            return line.has_plain_text;
        }
        if lines().all(|line| is_capitals(line.text())) {
            return !is_capitals(line.text())
                && (!previous.text().ends_with('.') || previous.ends_sentence());
        }
        let is_marked = marker::leading(first.text()).is_some();
        let text = lines().map(Line::text).collect::<Vec<_>>().join(" ").replace("- ", "");
        let title = text.split_once(' ').filter(|_| is_marked).map_or(&*text, |(_, title)| title);
        (is_marked || text.len() < 30)
            && is_title_case(title)
            && !previous.text().ends_with('.')
            && !is_title_case(line.text())
    }
}

/// The sentence plainly goes on from one line to the next.
fn runs_on(previous: &Line, line: &Line) -> bool {
    line.starts_in_lower_case()
        && !previous.ends_sentence()
        && marker::leading(line.text()).is_none()
}
