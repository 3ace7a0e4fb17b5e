//! Makes a document, and the text that stands for it, from a format that has no text of its own.

use std::mem;

use anyhow::Result;

use crate::{BlockKind, Document, Format, Page, Span, line::Line};

#[derive(Default)]
pub struct Assembler {
    text: String,
    lines: Vec<Line>,
    line: Line,
    /// Goes before the next text, so that empty paragraphs leave no trace.
    gap: &'static str,
    pages: Vec<Page>,
    /// Of the text that comes next.
    pub kind: Option<BlockKind>,
    pub depth: usize,
}

impl Assembler {
    fn end_line(&mut self, gap: &'static str) {
        if !self.line.text().is_empty() {
            self.lines.push(mem::take(&mut self.line));
        }
        if gap.len() > self.gap.len() && !self.text.is_empty() {
            self.gap = gap;
        }
    }

    pub fn start_block(&mut self) {
        self.end_line("\n\n");
        self.line.starts_block = true;
    }

    /// `is_meant` if the author asked for it, and it is not just where the line was full.
    pub fn break_line(&mut self, is_meant: bool) {
        self.end_line("\n");
        self.line.after_hard_break = is_meant;
    }

    pub fn push(&mut self, text: &str, is_bold: bool) -> Span {
        let span = self.push_aside(text);
        self.line.has_plain_text |= !is_bold && text.contains(char::is_alphabetic);
        (self.line.kind, self.line.depth) = (self.kind, self.depth);
        self.line.prose.push(text, span.clone());
        span
    }

    /// Text that is not read, such as a footnote's mark.
    pub fn push_aside(&mut self, text: &str) -> Span {
        self.text += mem::take(&mut self.gap);
        self.text += text;
        self.text.len() - text.len()..self.text.len()
    }

    /// Of the text that comes next.
    pub fn turn_to(&mut self, number: u32, printed: Option<u32>) {
        if self.pages.last().is_none_or(|last| last.number != number) {
            self.pages.push(Page { start: self.text.len() + self.gap.len(), number, printed });
        }
    }

    pub fn finish(mut self) -> Result<Document> {
        self.start_block();
        Ok(Document {
            pages: self.pages,
            ..Document::of_lines(self.text, |_| self.lines, Format::Markdown)?
        })
    }
}
