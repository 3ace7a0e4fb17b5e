//! A line of prose, with what its shape says about the layout.

use std::sync::LazyLock;

use regex::Regex;

use crate::{BlockKind, Prose, Span, line_index::line_spans, marker::Marker, sentences};

#[derive(Default)]
pub struct Line {
    pub prose: Prose,
    pub indent: usize,
    pub blank_lines_before: usize,
    /// What the markup says that the line is part of.
    pub kind: Option<BlockKind>,
    /// The markup starts a block here.
    pub starts_block: bool,
    /// The line before ends in a break that the author asked for.
    pub after_hard_break: bool,
    /// The number or bullet that the markup put before the text.
    pub list_marker: Option<Marker>,
    /// How many lists hold the line.
    pub depth: usize,
    /// Some of the text is neither bold nor underlined.
    pub has_plain_text: bool,
}

static PAGE_NUMBER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^(?:[-–—(\[] ?)?(?:(?i:page) )?(?:\d{1,3}a?|[ivx]{1,6}|[IVX]{1,6})(?: of \d{1,3})?(?: ?[-–—)\]])?$").unwrap()
});
static LEADER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?:(?:\. ?){4,}|…{2,}|[_·]{4,}|[^.] \.{3}) ?(?:\d[\da ,–-]*|[ivx]+|passim)$")
        .unwrap()
});

impl Line {
    pub fn text(&self) -> &str {
        self.prose.text.trim_end()
    }

    pub fn width(&self) -> usize {
        self.indent + self.text().chars().count()
    }

    pub fn is_page_number(&self) -> bool {
        self.kind.is_none() && self.list_marker.is_none() && is_page_number(self.text())
    }

    /// Ends in a row of dots and a page number, as in a table of contents.
    pub fn has_leader(&self) -> bool {
        LEADER.is_match(self.text())
    }

    pub fn starts_in_lower_case(&self) -> bool {
        self.text().starts_with(char::is_lowercase)
    }

    pub fn ends_sentence(&self) -> bool {
        sentences::ends_with_full_stop(self.text())
    }

    /// The last word or mark needs more after it.
    pub fn dangles(&self) -> bool {
        let last = self.text().rsplit(' ').next().unwrap_or_default().to_lowercase();
        last.ends_with([',', '-', '–', '—', '(', '§', '¶', '&'])
            || last == "v."
            || is_minor_word(&last)
    }
}

pub fn is_page_number(text: &str) -> bool {
    text.len() < 20 && PAGE_NUMBER.is_match(text)
}

fn is_minor_word(word: &str) -> bool {
    const MINOR: [&str; 24] = [
        "a", "an", "and", "as", "at", "but", "by", "for", "from", "in", "into", "is", "its", "nor",
        "of", "on", "or", "that", "the", "to", "under", "upon", "v", "with",
    ];
    MINOR.contains(&word)
}

pub fn is_capitals(text: &str) -> bool {
    let count = |test: fn(char) -> bool| text.chars().filter(|&character| test(character)).count();
    let upper = count(char::is_uppercase);
    upper >= 3 && upper > 9 * count(char::is_lowercase)
}

pub fn is_title_case(text: &str) -> bool {
    let words = text.split(' ').map(|word| word.trim_matches(|c: char| !c.is_alphanumeric()));
    let mut major = words
        .filter(|word| word.starts_with(char::is_alphabetic) && !is_minor_word(word))
        .peekable();
    major.peek().is_some() && major.all(|word| !word.starts_with(char::is_lowercase))
}

/// An editor may send the byte-order mark as part of the text.
pub fn after_byte_order_mark(text: &str) -> Span {
    text.len() - text.trim_start_matches('\u{feff}').len()..text.len()
}

/// The lines of `text[part]` that are not blank.
pub fn plain_lines(text: &str, part: Span) -> Vec<Line> {
    let mut lines = Vec::new();
    let mut blank_lines_before = 0;
    for span in line_spans(&text[part.clone()]) {
        let source = part.start + span.start..part.start + span.end;
        let raw = &text[source.clone()];
        let margin = raw.chars().take_while(|character| character.is_whitespace());
        let indent = margin.map(|character| if character == '\t' { 4 } else { 1 }).sum();
        let mut line = Line { indent, blank_lines_before, has_plain_text: true, ..Line::default() };
        line.prose.push(raw, source);
        if line.text().contains(char::is_alphanumeric) {
            lines.push(line);
            blank_lines_before = 0;
        } else {
            blank_lines_before += 1;
        }
    }
    lines
}
