//! Bytes to blocks and legal sentences, each mapped back to its source. Does no I/O.

mod abbreviations;
mod assembler;
mod blocks;
mod docx;
mod file;
mod layout;
mod line;
mod line_index;
mod markdown;
mod marker;
mod pdf;
mod prose;
mod sentences;

use std::{ops::Range, path::Path};

use anyhow::{Result, ensure};

pub use blocks::{Block, BlockKind, Sentence};
pub use docx::{Comment, annotate};
pub use encoding_rs::Encoding;
pub use file::{Container, MAX_FILE_BYTES, decode};
pub use line_index::{ColumnUnit, LineIndex, Position};
pub use prose::{Piece, Prose};
pub use sentences::split_sentences;

/// UTF-8 byte offsets.
pub type Span = Range<usize>;

/// More than a hundred times a long brief.
pub const MAX_DOCUMENT_BYTES: usize = 16 << 20;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Format {
    Markdown,
    PlainText,
}

impl Format {
    pub fn of_path(path: &Path) -> Self {
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        let is_markdown =
            ["md", "markdown", "mdown", "mkd"].iter().any(|known| extension == *known);
        if is_markdown { Self::Markdown } else { Self::PlainText }
    }
}

/// Of a PDF. It lasts until the next one starts.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
pub struct Page {
    /// In the text.
    pub start: usize,
    /// From 1, as a viewer counts.
    pub number: u32,
    /// In its running head or foot.
    pub printed: Option<u32>,
}

#[derive(Debug)]
pub struct Document {
    /// A text file's own content. Of any other file, its paragraphs and then its footnotes.
    pub text: String,
    pub container: Container,
    pub blocks: Vec<Block>,
    pub pages: Vec<Page>,
    /// Those with no text to read, which nothing has checked.
    pub scanned_pages: Vec<u32>,
}

impl Document {
    pub fn parse(text: String, format: Format) -> Result<Self> {
        let lines = |text: &str| match format {
            Format::Markdown => markdown::lines(text),
            Format::PlainText => line::plain_lines(text, line::after_byte_order_mark(text)),
        };
        Self::of_lines(text, lines, format)
    }

    fn of_lines(
        text: String,
        lines: impl FnOnce(&str) -> Vec<line::Line>,
        format: Format,
    ) -> Result<Self> {
        ensure!(
            text.len() <= MAX_DOCUMENT_BYTES,
            "it is larger than {} MiB: split it into parts",
            MAX_DOCUMENT_BYTES >> 20
        );
        let lines = lines(&text);
        let blocks = blocks::build(&lines, layout::group(&lines, format));
        Ok(Self {
            text,
            container: Container::Text,
            blocks,
            pages: Vec::new(),
            scanned_pages: Vec::new(),
        })
    }

    pub fn page_at(&self, offset: usize) -> Option<Page> {
        self.pages[..self.pages.partition_point(|page| page.start <= offset)].last().copied()
    }

    pub fn sentences(&self) -> impl Iterator<Item = (&Block, &Sentence)> {
        self.blocks
            .iter()
            .flat_map(|block| block.sentences.iter().map(move |sentence| (block, sentence)))
    }

    /// The words of `span` as a reader takes them: without markup, line breaks or page numbers.
    pub fn words(&self, span: &Span) -> String {
        let first = self.blocks.partition_point(|block| block.span.end <= span.start);
        let touched = self.blocks[first..].iter().take_while(|block| block.span.start < span.end);
        let parts: Vec<&str> = touched.map(|block| block.prose.within_source(span)).collect();
        parts.join(" ").trim().to_owned()
    }
}

#[cfg(test)]
mod tests;
