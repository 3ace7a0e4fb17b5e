//! An open document.

use std::{
    path::{Path, PathBuf},
    time::Instant,
};

use irac_document::{ColumnUnit, Format};
use irac_engine::Settings;
use lsp_types::{
    Hover, HoverContents, MarkupContent, MarkupKind, Position, TextDocumentContentChangeEvent,
    TextDocumentItem, Uri,
};

use crate::marks::{Mark, Positions};

pub struct Buffer {
    pub uri: Uri,
    pub text: String,
    pub version: i32,
    pub format: Format,
    /// None for an untitled buffer.
    pub path: Option<PathBuf>,
    /// The last that were valid.
    pub settings: Option<Settings>,
    /// From the last check, moved along by the edits since.
    pub marks: Vec<Mark>,
    /// When to check it next.
    pub due: Option<Instant>,
}

impl Buffer {
    pub fn new(item: TextDocumentItem) -> Self {
        let url = url::Url::parse(item.uri.as_str()).ok().filter(|url| url.scheme() == "file");
        let path =
            url.and_then(|url| url.to_file_path().ok()).filter(|path| path.file_name().is_some());
        let format = match item.language_id.as_str() {
            "markdown" => Format::Markdown,
            _ => Format::of_path(path.as_deref().unwrap_or(Path::new(""))),
        };
        Self {
            uri: item.uri,
            text: item.text,
            version: item.version,
            format,
            path,
            settings: None,
            marks: Vec::new(),
            due: None,
        }
    }

    pub fn edit(&mut self, change: TextDocumentContentChangeEvent, unit: ColumnUnit) {
        let positions = Positions::new(&self.text, unit);
        let [start, end] = change.range.map_or([0, self.text.len()], |range| {
            [range.start, range.end].map(|at| positions.offset(at))
        });
        let replaced = start.min(end)..start.max(end);
        self.marks
            .retain(|mark| mark.span.end <= replaced.start || mark.span.start >= replaced.end);
        for mark in self.marks.iter_mut().filter(|mark| mark.span.start >= replaced.end) {
            let moved = |offset: usize| offset - replaced.len() + change.text.len();
            mark.span = moved(mark.span.start)..moved(mark.span.end);
        }
        self.text.replace_range(replaced, &change.text);
    }

    pub fn hover(&self, position: Position, unit: ColumnUnit) -> Option<Hover> {
        let positions = Positions::new(&self.text, unit);
        let offset = positions.offset(position);
        let marks: Vec<&Mark> =
            self.marks.iter().filter(|mark| mark.span.contains(&offset)).collect();
        let value = marks.iter().map(|mark| mark.hover.as_str()).collect::<Vec<_>>().join("\n\n");
        Some(Hover {
            range: Some(positions.range(&marks.first()?.span)),
            // Never Markdown: an image link in a quotation would be fetched, and carry words out with it.
            contents: HoverContents::Markup(MarkupContent { kind: MarkupKind::PlainText, value }),
        })
    }
}
