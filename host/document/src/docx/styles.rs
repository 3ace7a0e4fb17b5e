//! What a paragraph or a run inherits.

use std::{collections::HashMap, iter};

use roxmltree::Node;

use super::{attribute, child, name, switch, value};
use crate::BlockKind;

/// Styles may be based on each other in a circle.
const LONGEST_CHAIN: usize = 20;
/// In twentieths of a point: a third of an inch.
const QUOTATION_INDENT: f64 = 480.0;

#[derive(Default)]
pub struct Styles<'a>(HashMap<&'a str, Node<'a, 'a>>);

impl<'a> Styles<'a> {
    pub fn new(root: Option<Node<'a, 'a>>) -> Self {
        let styles = root.iter().flat_map(Node::children).filter(|node| name(*node) == "style");
        Self(styles.filter_map(|style| Some((attribute(style, "styleId")?, style))).collect())
    }

    pub fn named(
        &self,
        id: Option<&str>,
    ) -> impl Iterator<Item = Node<'a, 'a>> + Clone + use<'a, '_> {
        let first = id.and_then(|id| self.0.get(id)).copied();
        iter::successors(first, |style| self.0.get(value(*style, "basedOn")?).copied())
            .take(LONGEST_CHAIN)
    }

    /// The paragraph, and then each style that it falls back on.
    pub fn chain(
        &self,
        paragraph: Node<'a, 'a>,
    ) -> impl Iterator<Item = Node<'a, 'a>> + Clone + use<'a, '_> {
        iter::once(paragraph).chain(self.named(value(paragraph, "pPr/pStyle")))
    }

    /// `property` is such as "rPr/b".
    pub fn is_on(&self, run: Node<'a, 'a>, paragraph: Node<'a, 'a>, property: &str) -> bool {
        let mut chain = iter::once(run)
            .chain(self.named(value(run, "rPr/rStyle")))
            .chain(self.chain(paragraph).skip(1));
        chain.find_map(|node| switch(node, property)).unwrap_or(false)
    }

    /// None leaves it to the paragraph's wording and type.
    pub fn kind(&self, paragraph: Node<'a, 'a>) -> Option<BlockKind> {
        let chain = self.chain(paragraph);
        let by_name = chain.clone().filter_map(|style| value(style, "name")).find_map(|name| {
            match name.to_lowercase().as_str() {
                "title" => Some(BlockKind::Heading { level: Some(1) }),
                "table of authorities" => Some(BlockKind::Contents),
                "source code" | "html preformatted" => Some(BlockKind::Code),
                name if name.starts_with("toc ") && name != "toc heading" => {
                    Some(BlockKind::Contents)
                }
                name if name.contains("quot") || name == "block text" => Some(BlockKind::Quotation),
                name => Some(BlockKind::Heading {
                    level: Some(name.strip_prefix("heading ")?.parse().ok()?),
                }),
            }
        });
        // Level 9 is body text.
        let outlined = chain
            .clone()
            .find_map(|node| value(node, "pPr/outlineLvl")?.parse::<u8>().ok())
            .filter(|&level| level < 9);
        let indent = |sides: [&str; 2]| {
            chain.clone().find_map(|node| {
                sides
                    .iter()
                    .find_map(|side| attribute(child(node, "pPr/ind")?, side)?.parse::<f64>().ok())
            })
        };
        let is_inset = [["left", "start"], ["right", "end"]]
            .map(indent)
            .iter()
            .all(|indent| *indent >= Some(QUOTATION_INDENT));
        let is_hanging = indent(["hanging"; 2]) > Some(0.0)
            || chain.clone().any(|node| child(node, "pPr/numPr").is_some());
        by_name
            .or(outlined.map(|level| BlockKind::Heading { level: Some(level + 1) }))
            .or((is_inset && !is_hanging).then_some(BlockKind::Quotation))
    }
}
