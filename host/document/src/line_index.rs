//! Byte offsets to lines and columns, and back.

use std::cell::Cell;

use crate::Span;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ColumnUnit {
    Byte,
    Utf16,
    Character,
}

impl ColumnUnit {
    fn width(self, character: char) -> usize {
        match self {
            Self::Byte => character.len_utf8(),
            Self::Utf16 => character.len_utf16(),
            Self::Character => 1,
        }
    }
}

/// Both count from 0.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Position {
    pub line: usize,
    pub column: usize,
}

/// Each line without its ending, which is LF, CRLF or a lone CR.
pub(crate) fn line_spans(text: &str) -> Vec<Span> {
    let mut lines = Vec::new();
    let mut start = 0;
    for (at, _) in text.match_indices(['\n', '\r']) {
        if at >= start {
            lines.push(start..at);
            start = at + if text[at..].starts_with("\r\n") { 2 } else { 1 };
        }
    }
    lines.push(start..text.len());
    lines
}

pub struct LineIndex<'a> {
    text: &'a str,
    lines: Vec<Span>,
    /// The last offset asked for, with its column. Counting from there keeps one long line from costing its square.
    last: Cell<(usize, ColumnUnit, usize)>,
}

impl<'a> LineIndex<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, lines: line_spans(text), last: Cell::new((0, ColumnUnit::Byte, 0)) }
    }

    /// From 0.
    pub fn line(&self, offset: usize) -> usize {
        self.lines.partition_point(|line| line.start <= offset) - 1
    }

    pub fn position(&self, offset: usize, unit: ColumnUnit) -> Position {
        let line = self.line(offset);
        let (start, offset) = (self.lines[line].start, offset.min(self.lines[line].end));
        let width = |span: Span| {
            self.text[span].chars().map(|character| unit.width(character)).sum::<usize>()
        };
        let column = match self.last.get() {
            (known, same, column) if same == unit && (start..=offset).contains(&known) => {
                column + width(known..offset)
            }
            _ => width(start..offset),
        };
        self.last.set((offset, unit, column));
        Position { line, column }
    }

    /// A position past the end of its line or of the text is taken as that end.
    pub fn offset(&self, position: Position, unit: ColumnUnit) -> usize {
        let Some(line) = self.lines.get(position.line) else { return self.text.len() };
        let mut column = 0;
        let found = self.text[line.clone()].char_indices().find(|&(_, character)| {
            column += unit.width(character);
            column > position.column
        });
        found.map_or(line.end, |(at, _)| line.start + at)
    }
}
