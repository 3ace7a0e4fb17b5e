//! An open document.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    sync::Arc,
    time::Instant,
};

use irac_document::{ColumnUnit, Format, Span};
use irac_engine::{Annotations, Home, Label, Matter, Settings};
use lsp_server::Request;
use lsp_types::{
    CodeAction, Diagnostic, Hover, HoverContents, Location, MarkupContent, MarkupKind, Position,
    Range, TextDocumentContentChangeEvent, TextDocumentItem, Uri,
};

use crate::{
    actions,
    lane::Lane,
    marks::{Link, Mark, Positions},
    uri::path_of,
    worker::{Product, Snapshot},
};

const MOST_MARKS_ACTED_ON: usize = 10;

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
    /// By plugin: from its last run, moved along by the edits since.
    pub products: BTreeMap<String, Product>,
    snapshot: Option<Arc<Snapshot>>,
    /// The version that was last labelled.
    pub labelled: Option<i32>,
    /// A plugin has been removed whose labels the editor still shows.
    pub has_lost_labels: bool,
    pub published: Option<(i32, Vec<Diagnostic>)>,
    /// When each lane is to take it next.
    pub due: BTreeMap<Lane, Instant>,
    /// Requests that wait for its labels.
    pub waiting: Vec<Request>,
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
            products: BTreeMap::new(),
            matter: None,
            snapshot: None,
            labelled: None,
            has_lost_labels: false,
            published: None,
            due: BTreeMap::new(),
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
        for Product { marks, links, annotations, .. } in self.products.values_mut() {
            marks.retain_mut(|mark| {
                mark.places.retain_mut(|(span, _)| follow(span));
                mark.fixes.retain_mut(|fix| fix.edits.iter_mut().all(|(span, _)| follow(span)));
                follow(&mut mark.span)
            });
            links.retain_mut(|link| follow(&mut link.span) && follow(&mut link.target));
            annotations.labels.retain_mut(|label| follow(&mut label.span));
            annotations.outline.clear();
        }
        self.snapshot = None;
        self.text.replace_range(replaced, &change.text);
    }

    /// An `irac.toml` may have come or gone since the last time.
    pub fn find_matter(&mut self, home: &Home) {
        self.matter = self.path.as_deref().and_then(|path| Matter::of_document(home, path));
    }

    pub fn snapshot(&mut self) -> Arc<Snapshot> {
        self.snapshot.get_or_insert_with(|| Snapshot::new(&self.text, self.format)).clone()
    }

    fn marks(&self) -> impl Iterator<Item = &Mark> {
        self.products.values().flat_map(|product| &product.marks)
    }

    fn links(&self) -> impl Iterator<Item = &Link> {
        self.products.values().flat_map(|product| &product.links)
    }

    fn labels(&self) -> impl Iterator<Item = &Label> {
        self.products.values().flat_map(|product| &product.annotations.labels)
    }

    pub fn annotations(&self) -> Annotations {
        Annotations::joined(self.products.values().map(|product| product.annotations.clone()))
    }

    pub fn diagnostics(&self, unit: ColumnUnit) -> Vec<Diagnostic> {
        let positions = Positions::new(&self.text, unit);
        let mut all: Vec<_> =
            self.marks().map(|mark| mark.diagnostic(&self.uri, &positions)).collect();
        all.sort_by_key(|diagnostic| diagnostic.range.start);
        all
    }

    pub fn definition(&self, position: Position, unit: ColumnUnit) -> Option<Location> {
        let positions = Positions::new(&self.text, unit);
        let offset = positions.offset(position);
        let link = self.links().find(|link| link.span.contains(&offset));
        let source = || {
            self.marks()
                .filter(|mark| mark.span.contains(&offset))
                .find_map(|mark| Some(mark.sources.first()?.location.clone()))
        };
        link.map(|link| Location::new(self.uri.clone(), positions.range(&link.target)))
            .or_else(source)
    }

    pub fn hover(&self, position: Position, unit: ColumnUnit, with_marks: bool) -> Option<Hover> {
        let positions = Positions::new(&self.text, unit);
        let offset = positions.offset(position);
        let links = self.links().map(|link| (&link.span, link.explanation.as_str()));
        let labels = self.labels().map(|label| (&label.span, label.explanation.as_str()));
        let all = self
            .marks()
            .filter(|_| with_marks)
            .map(|mark| (&mark.span, mark.hover.as_str()))
            .chain(links)
            .chain(labels);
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

    /// For the first findings and the first label that `range` touches. Only a matter can keep corrections.
    pub fn actions(&self, range: Range, unit: ColumnUnit, with_labels: bool) -> Vec<CodeAction> {
        let positions = Positions::new(&self.text, unit);
        let (start, end) = (positions.offset(range.start), positions.offset(range.end));
        let touches = |span: &Span| span.start <= end && start <= span.end;
        let marks: Vec<&Mark> =
            self.marks().filter(|mark| touches(&mark.span)).take(MOST_MARKS_ACTED_ON).collect();
        let mut actions: Vec<_> =
            marks.iter().flat_map(|mark| actions::fixes(&self.uri, mark, &positions)).collect();
        if self.matter.is_some() {
            // A citation may lie inside an answer.
            let innermost =
                marks.iter().min_by_key(|mark| (mark.span.start.max(start), mark.span.len()));
            actions
                .extend(innermost.into_iter().flat_map(|mark| actions::of_mark(&self.uri, mark)));
            let label = self.labels().find(|label| with_labels && touches(&label.span));
            let of_label = label.into_iter().flat_map(|label| actions::of_label(&self.uri, label));
            let new: Vec<_> = of_label
                .filter(|action| actions.iter().all(|known| known.title != action.title))
                .collect();
            actions.extend(new);
        }
        actions
    }
}
