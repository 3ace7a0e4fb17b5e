//! A parsed document in the interface's types.

use irac_document::{Block, BlockKind, Document};

use crate::bindings::irac::plugin::documents as wit;

// Documents are far smaller than 4 GiB, so offsets fit.
impl From<&irac_document::Span> for wit::Span {
    fn from(span: &irac_document::Span) -> Self {
        Self { start: span.start as u32, end: span.end as u32 }
    }
}

impl From<wit::Span> for irac_document::Span {
    fn from(span: wit::Span) -> Self {
        span.start as usize..span.end as usize
    }
}

pub fn document(document: &Document) -> wit::Document {
    wit::Document {
        text: document.text.clone(),
        blocks: document.blocks.iter().map(block).collect(),
    }
}

fn block(block: &Block) -> wit::Block {
    let pieces = block
        .prose
        .pieces
        .iter()
        .map(|piece| wit::Piece { at: piece.at as u32, source: (&piece.source).into() });
    let sentences = block.sentences.iter().map(|sentence| wit::Sentence {
        span: (&sentence.span).into(),
        in_prose: (&sentence.in_prose).into(),
    });
    wit::Block {
        kind: match block.kind {
            BlockKind::Heading { level } => wit::BlockKind::Heading(level),
            BlockKind::Paragraph => wit::BlockKind::Paragraph,
            BlockKind::ListItem => wit::BlockKind::ListItem,
            BlockKind::Quotation => wit::BlockKind::Quotation,
            BlockKind::Footnote => wit::BlockKind::Footnote,
            BlockKind::TableCell => wit::BlockKind::TableCell,
            BlockKind::Code => wit::BlockKind::Code,
            BlockKind::Contents => wit::BlockKind::Contents,
            BlockKind::PageNumber => wit::BlockKind::PageNumber,
        },
        span: (&block.span).into(),
        marker: block.marker.clone(),
        depth: block.depth as u32,
        prose: block.prose.text.clone(),
        pieces: pieces.collect(),
        sentences: sentences.collect(),
    }
}
