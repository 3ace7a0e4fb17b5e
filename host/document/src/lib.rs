//! Bytes to blocks and legal sentences, each mapped back to its source. Does no I/O.

mod abbreviations;
mod blocks;
mod layout;
mod line;
mod line_index;
mod markdown;
mod marker;
mod prose;
mod sentences;

use std::{ops::Range, path::Path};

use anyhow::{Result, ensure};

pub use blocks::{Block, BlockKind, Sentence};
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

/// UTF-8, or UTF-16 with a byte-order mark. The mark is dropped.
pub fn decode(bytes: &[u8]) -> Result<String> {
    let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
    ensure!(
        !malformed && !text.contains('\0'),
        "it is not UTF-8 text: save it as UTF-8 and try again"
    );
    Ok(text.into_owned())
}

#[derive(Debug)]
pub struct Document {
    pub text: String,
    pub blocks: Vec<Block>,
}

impl Document {
    pub fn parse(text: String, format: Format) -> Result<Self> {
        ensure!(
            text.len() <= MAX_DOCUMENT_BYTES,
            "it is larger than {} MiB: split it into parts",
            MAX_DOCUMENT_BYTES >> 20
        );
        let lines = match format {
            Format::Markdown => markdown::lines(&text),
            Format::PlainText => line::plain_lines(&text, line::after_byte_order_mark(&text)),
        };
        let blocks = blocks::build(&lines, layout::group(&lines, format));
        Ok(Self { text, blocks })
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
