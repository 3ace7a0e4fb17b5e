//! An open document.

use std::{
    path::{Path, PathBuf},
    time::Instant,
};

use irac_document::{ColumnUnit, Format, Span};
use irac_engine::{Annotations, Home, Matter, Settings};
use lsp_server::Request;
use lsp_types::{
    CodeAction, Diagnostic, Hover, HoverContents, MarkupContent, MarkupKind, Position, Range,
    TextDocumentContentChangeEvent, TextDocumentItem, Uri,
};

use crate::{
    actions,
    marks::{Mark, Positions},
};

pub struct Buffer {
    pub uri: Uri,
    pub text: String,
    pub version: i32,
    pub format: Format,
    /// None for an untitled buffer.
    pub path: Option<PathBuf>,
    pub matter: Option<Matter>,
    /// The last that were valid.
    pub settings: Option<Settings>,
    /// From the last check, moved along by the edits since.
    pub marks: Vec<Mark>,
    /// Likewise.
    pub annotations: Annotations,
    /// The version that was last labelled.
    pub labelled: Option<i32>,
    pub published: Option<(i32, Vec<Diagnostic>)>,
    /// When each lane is to take it next.
    pub due: [Option<Instant>; 2],
    /// Requests that wait for its labels.
    pub waiting: Vec<Request>,
}

/// None for an untitled buffer.
pub fn path_of(uri: &Uri) -> Option<PathBuf> {
    let url = url::Url::parse(uri.as_str()).ok().filter(|url| url.scheme() == "file")?;
    url.to_file_path().ok().filter(|path| path.file_name().is_some())
}

impl Buffer {
    pub fn new(item: TextDocumentItem) -> Self {
        let path = path_of(&item.uri);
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
            matter: None,
            annotations: Annotations::default(),
            labelled: None,
            published: None,
            due: [None; 2],
            waiting: Vec::new(),
        }
    }

    pub fn edit(&mut self, change: TextDocumentContentChangeEvent, unit: ColumnUnit) {
        let positions = Positions::new(&self.text, unit);
        let [start, end] = change.range.map_or([0, self.text.len()], |range| {
            [range.start, range.end].map(|at| positions.offset(at))
        });
        let replaced = start.min(end)..start.max(end);
        let follow = |span: &mut Span| {
            if span.start >= replaced.end {
                let moved = |offset: usize| offset - replaced.len() + change.text.len();
                *span = moved(span.start)..moved(span.end);
                return true;
            }
            span.end <= replaced.start
        };
        self.marks.retain_mut(|mark| follow(&mut mark.span));
        self.annotations.labels.retain_mut(|label| follow(&mut label.span));
        self.annotations.outline.clear();
        self.text.replace_range(replaced, &change.text);
    }

    /// An `irac.toml` may have come or gone since the last time.
    pub fn find_matter(&mut self, home: &Home) {
        self.matter = self.path.as_deref().and_then(|path| Matter::of_document(home, path));
    }

    pub fn hover(&self, position: Position, unit: ColumnUnit) -> Option<Hover> {
        let positions = Positions::new(&self.text, unit);
        let offset = positions.offset(position);
        let labels =
            self.annotations.labels.iter().map(|label| (&label.span, label.explanation.as_str()));
        let all = self.marks.iter().map(|mark| (&mark.span, mark.hover.as_str())).chain(labels);
        let (spans, texts): (Vec<&Span>, Vec<&str>) =
            all.filter(|(span, _)| span.contains(&offset)).unzip();
        Some(Hover {
            range: Some(positions.range(spans.first()?)),
            // Never Markdown: an image link in a quotation would be fetched, and carry words out with it.
            contents: HoverContents::Markup(MarkupContent {
                kind: MarkupKind::PlainText,
                value: texts.join("\n\n"),
            }),
        })
    }

    /// For the first finding and the first label that `range` touches.
    pub fn actions(&self, range: Range, unit: ColumnUnit, with_labels: bool) -> Vec<CodeAction> {
        let positions = Positions::new(&self.text, unit);
        let (start, end) = (positions.offset(range.start), positions.offset(range.end));
        let touches = |span: &Span| span.start <= end && start <= span.end;
        let mark = self.marks.iter().find(|mark| touches(&mark.span));
        let label =
            self.annotations.labels.iter().find(|label| with_labels && touches(&label.span));
        let of_mark = mark.into_iter().flat_map(|mark| actions::of_mark(&self.uri, mark));
        of_mark
            .chain(label.into_iter().flat_map(|label| actions::of_label(&self.uri, label)))
            .collect()
    }
}
