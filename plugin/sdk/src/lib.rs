//! Write a plugin for irac: implement [`Plugin`] and pass the type to [`plugin!`].
//! `wit/plugin.wit` documents every type.

mod document;
pub mod settings;
mod text;

use std::ops::Range;

#[doc(hidden)]
pub mod bindings {
    wit_bindgen::generate!({
        path: "../../wit",
        pub_export_macro: true,
        default_bindings_module: "irac_plugin::bindings",
        additional_derives: [PartialEq],
    });
}

pub use bindings::{
    Code, Description, Offer,
    irac::plugin::{
        annotations::{Annotations, Label, Section, Tone},
        answers, authorities,
        documents::{Block, BlockKind, Document, Piece, Sentence, Span},
        findings::{Edit, Finding, Fix, Related, Severity},
        host::log,
        models,
        navigation::{Entry, Field, Link, Mention},
        roles,
    },
};

pub use regex_lite;
pub use text::Text;

pub trait Plugin {
    fn describe() -> Description;

    fn check(_document: &Document) -> Vec<Finding> {
        Vec::new()
    }

    fn annotate(_document: &Document) -> Annotations {
        Annotations::none()
    }

    fn links(_document: &Document) -> Vec<Link> {
        Vec::new()
    }

    fn report(_name: &str, _document: &Document) -> Vec<Entry> {
        Vec::new()
    }
}

/// With no standard error to print to, a panic would reach the host as a bare trap.
fn forward_panics() {
    std::panic::set_hook(Box::new(|panic| bindings::irac::plugin::host::panic(&panic.to_string())));
}

impl<P: Plugin> bindings::Guest for P {
    fn describe() -> Description {
        forward_panics();
        P::describe()
    }

    fn check(document: Document) -> Vec<Finding> {
        forward_panics();
        P::check(&document)
    }

    fn annotate(document: Document) -> Annotations {
        forward_panics();
        P::annotate(&document)
    }

    fn links(document: Document) -> Vec<Link> {
        forward_panics();
        P::links(&document)
    }

    fn report(name: String, document: Document) -> Vec<Entry> {
        forward_panics();
        P::report(&name, &document)
    }
}

/// Exports a type that implements [`Plugin`].
#[macro_export]
macro_rules! plugin {
    ($plugin:ident) => {
        $crate::bindings::export!($plugin with_types_in $crate::bindings);
    };
}

/// The crate's own name and version, with no codes, settings or reports.
#[macro_export]
macro_rules! description {
    () => {
        $crate::Description {
            name: env!("CARGO_PKG_NAME").into(),
            version: env!("CARGO_PKG_VERSION").into(),
            codes: Vec::new(),
            settings: Vec::new(),
            reports: Vec::new(),
        }
    };
}

impl Code {
    pub fn new(id: &str, summary: &str) -> Self {
        Self { id: id.into(), summary: summary.into() }
    }
}

impl Span {
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

impl Block {
    /// Where a non-empty `part` of the prose lies in the document's text.
    pub fn source(&self, part: Range<usize>) -> Span {
        let of_byte = |at: usize| {
            let index = self.pieces.partition_point(|piece| piece.at as usize <= at) - 1;
            let Piece { at: start, source } = self.pieces[index];
            let end = self.pieces.get(index + 1).map_or(self.prose.len() as u32, |next| next.at);
            let byte = source.start + at as u32 - start;
            if end - start == source.end - source.start {
                Span { start: byte, end: byte + 1 }
            } else {
                source
            }
        };
        Span { start: of_byte(part.start).start, end: of_byte(part.end - 1).end }
    }
}

impl Annotations {
    pub fn none() -> Self {
        Self { labels: Vec::new(), outline: Vec::new() }
    }
}

impl Finding {
    /// With no probability, evidence, related places, fixes or subject.
    pub fn new(span: Span, code: &str, severity: Severity, message: impl Into<String>) -> Self {
        Self {
            span,
            code: code.into(),
            severity,
            message: message.into(),
            probability: None,
            evidence: Vec::new(),
            sources: Vec::new(),
            related: Vec::new(),
            fixes: Vec::new(),
            subject: None,
        }
    }

    pub fn with_related(mut self, span: Span, label: &str) -> Self {
        self.related.push(Related { span, label: label.into() });
        self
    }

    /// With a quick fix that puts `text` in the place of `span`.
    pub fn with_fix(mut self, span: Span, text: impl Into<String>) -> Self {
        let text = text.into();
        self.fixes
            .push(Fix {
                title: format!("Change to “{text}”"), edits: vec![Edit { span, text }]
            });
        self
    }
}
