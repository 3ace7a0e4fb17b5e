//! Word documents: WordprocessingML, as ECMA-376 defines it.

mod body;
mod comments;
mod numbering;
mod package;
mod styles;

use anyhow::Result;
use roxmltree::Node;

pub use comments::{Comment, annotate};

use self::{body::Reading, package::Package};
use crate::Document;

pub fn read(bytes: &[u8]) -> Result<Document> {
    Ok(Reading::of(&Package::open(bytes)?)?.document)
}

/// Its local name, if it is in the transitional or the strict namespace.
fn name<'a>(node: Node<'a, '_>) -> &'a str {
    let tag = node.tag_name();
    let is_words = tag.namespace().is_some_and(|space| {
        space.ends_with("/wordprocessingml/2006/main") || space.ends_with("/wordprocessingml/main")
    });
    if is_words { tag.name() } else { "" }
}

/// Down a path of names.
fn child<'a, 'x>(node: Node<'a, 'x>, path: &str) -> Option<Node<'a, 'x>> {
    path.split('/').try_fold(node, |node, step| node.children().find(|child| name(*child) == step))
}

fn attribute<'a>(node: Node<'a, '_>, local: &str) -> Option<&'a str> {
    node.attributes().find(|attribute| attribute.name() == local).map(|attribute| attribute.value())
}

fn value<'a>(node: Node<'a, '_>, path: &str) -> Option<&'a str> {
    attribute(child(node, path)?, "val")
}

/// A property that is on unless it says otherwise.
fn switch(node: Node, path: &str) -> Option<bool> {
    child(node, path)
        .map(|property| !matches!(attribute(property, "val"), Some("0" | "false" | "off" | "none")))
}
