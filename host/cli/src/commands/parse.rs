//! `irac parse`

use std::path::PathBuf;

use anyhow::Result;
use irac_document::{BlockKind, Page};
use serde::Serialize;

use crate::{options::Flags, terminal};

#[derive(clap::Args)]
pub struct Arguments {
    file: PathBuf,
    #[arg(long, value_parser = ["json"], default_value = "json")]
    format: String,
}

#[derive(Serialize)]
struct Parsed<'a> {
    text: &'a str,
    blocks: Vec<Block<'a>>,
    sentences: Vec<Sentence<'a>>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    pages: &'a [Page],
}

#[derive(Serialize)]
struct Block<'a> {
    #[serde(flatten)]
    kind: BlockKind,
    start: usize,
    end: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    marker: Option<&'a str>,
    depth: usize,
}

#[derive(Serialize)]
struct Sentence<'a> {
    start: usize,
    end: usize,
    block: usize,
    /// As the model reads it.
    text: &'a str,
}

pub fn run(arguments: Arguments, home: &irac_engine::Home, flags: &Flags) -> Result<()> {
    let document = flags.document(home, &arguments.file)?;
    let mut parsed = Parsed {
        text: &document.text,
        blocks: Vec::new(),
        sentences: Vec::new(),
        pages: &document.pages,
    };
    for (at, block) in document.blocks.iter().enumerate() {
        let (start, end) = (block.span.start, block.span.end);
        parsed.blocks.push(Block {
            kind: block.kind,
            start,
            end,
            marker: block.marker.as_deref(),
            depth: block.depth,
        });
        parsed.sentences.extend(block.sentences.iter().map(|sentence| Sentence {
            start: sentence.span.start,
            end: sentence.span.end,
            block: at,
            text: &block.prose.text[sentence.in_prose.clone()],
        }));
    }
    terminal::print_json(&parsed)
}
