//! The text as it reads with every tracked change accepted, and where each piece of it came from.

use std::{collections::HashMap, mem};

use anyhow::{Context, Result, ensure};
use roxmltree::Node;

use super::{attribute, child, name, numbering::Numbering, package::Package, styles::Styles};
use crate::{BlockKind, Document, Span, assembler::Assembler};

/// Word itself stops at 20 tables within tables, which is 60 elements.
const MAX_NESTING: usize = 200;

/// An element that gave text: a `w:t`, a tab.
pub struct Piece {
    pub text: Span,
    /// Its part's path, and places in that part's XML.
    pub part: String,
    pub element: Span,
    pub run_properties: Option<Span>,
    /// Where those hold the id of a tracked change of formatting.
    pub revision_id: Option<Span>,
    /// It is a `w:t`, and can be cut.
    pub is_text: bool,
}

pub struct Reading {
    pub document: Document,
    /// In the text's order.
    pub pieces: Vec<Piece>,
}

#[derive(Default)]
struct Field {
    instruction: String,
    is_in_result: bool,
}

#[derive(Default)]
struct Reader<'a> {
    out: Assembler,
    pieces: Vec<Piece>,
    part: &'a str,
    styles: Styles<'a>,
    numbering: Numbering<'a>,
    /// What a table or a note makes of its paragraphs.
    setting: Option<BlockKind>,
    fields: Vec<Field>,
    /// Paragraphs whose marks are deleted, and which so run into the next.
    joined: Vec<Node<'a, 'a>>,
    /// They are read after the paragraph that holds them.
    text_boxes: Vec<Node<'a, 'a>>,
    /// Each note's part and id, in the order of their marks.
    notes: Vec<(&'static str, &'a str)>,
}

impl Reading {
    pub fn of(package: &Package) -> Result<Self> {
        let main = package.main.parse()?;
        let related = package
            .related
            .iter()
            .map(|(kind, part)| Ok((kind.as_str(), part.parse()?)))
            .collect::<Result<HashMap<_, _>>>()?;
        let root = |kind| related.get(kind).map(roxmltree::Document::root_element);
        let mut reader = Reader {
            part: &package.main.path,
            styles: Styles::new(root("styles")),
            numbering: Numbering::new(root("numbering")),
            ..Reader::default()
        };
        reader.blocks(
            child(main.root_element(), "body")
                .context("it is not a Word document: save it as .docx")?,
            0,
        )?;

        let notes = ["footnotes", "endnotes"].into_iter().flat_map(|kind| {
            root(kind).into_iter().flat_map(|root| root.children()).map(move |note| (kind, note))
        });
        let mut notes: HashMap<_, _> =
            notes.filter_map(|(kind, note)| Some(((kind, attribute(note, "id")?), note))).collect();
        for (at, key) in mem::take(&mut reader.notes).into_iter().enumerate() {
            let Some(note) = notes.remove(&key) else { continue };
            (reader.part, reader.setting, reader.fields) =
                (&package.related[key.0].path, Some(BlockKind::Footnote), Vec::new());
            reader.out.start_block();
            reader.out.push_aside(&format!("[^{}]:", at + 1));
            reader.blocks(note, 0)?;
        }
        Ok(Self { document: reader.out.finish()?, pieces: reader.pieces })
    }
}

/// The children that are part of the document as it stands.
fn kept<'a>(node: Node<'a, 'a>, depth: usize) -> Result<impl Iterator<Item = Node<'a, 'a>>> {
    ensure!(depth <= MAX_NESTING, "its elements are nested more than {MAX_NESTING} deep");
    let is_gone = |node: Node| {
        matches!(name(node), "del" | "moveFrom" | "pPr" | "rPr" | "sdtPr")
            || child(node, "trPr/del").is_some()
            || node.tag_name().name() == "Fallback"
    };
    Ok(node.children().filter(move |node| node.is_element() && !is_gone(*node)))
}

/// A symbol's code means nothing without its font. Briefs from WordPerfect have their punctuation in one.
fn symbol(node: Node) -> &'static str {
    let code = attribute(node, "char").and_then(|code| u16::from_str_radix(code, 16).ok());
    match (attribute(node, "font").unwrap_or_default(), code.unwrap_or(0) & 0xFF) {
        ("WP TypographicSymbols", code) => match code {
            0x26 => "¶",
            0x27 => "§",
            0x3D => "’",
            0x3E => "‘",
            0x40 => "”",
            0x41 => "“",
            0x42 => "–",
            0x43 => "—",
            _ => "",
        },
        (font, _) if font == "Symbol" || font.contains("dings") => "",
        (_, 0xA7) => "§",
        (_, 0xB6) => "¶",
        _ => "",
    }
}

impl<'a> Reader<'a> {
    fn blocks(&mut self, parent: Node<'a, 'a>, depth: usize) -> Result<()> {
        for node in kept(parent, depth)? {
            match name(node) {
                "p" => self.paragraph(node, depth + 1)?,
                "tc" => {
                    let outer = self.setting;
                    self.setting = outer.or(Some(BlockKind::TableCell));
                    self.blocks(node, depth + 1)?;
                    self.setting = outer;
                }
                _ => self.blocks(node, depth + 1)?,
            }
        }
        Ok(())
    }

    fn paragraph(&mut self, paragraph: Node<'a, 'a>, depth: usize) -> Result<()> {
        self.joined.push(paragraph);
        let is_joined =
            ["pPr/rPr/del", "pPr/rPr/moveFrom"].iter().any(|mark| child(paragraph, mark).is_some());
        let next =
            paragraph.next_siblings().skip(1).map(name).find(|next| ["p", "tbl"].contains(next));
        if is_joined && next == Some("p") {
            return Ok(());
        }
        let (own, number) =
            (self.styles.kind(paragraph), self.numbering.next(paragraph, &self.styles));
        let is_heading = matches!(own, Some(BlockKind::Heading { .. }));
        self.out.kind =
            self.setting.filter(|&setting| setting == BlockKind::Footnote || !is_heading).or(own);
        self.out.depth = number.as_ref().filter(|_| !is_heading).map_or(0, |(level, _)| level + 1);
        let mut number =
            number.map(|(_, number)| number).filter(|number| !number.trim().is_empty());
        for part in mem::take(&mut self.joined) {
            self.runs(part, paragraph, &mut number, depth)?;
        }
        self.out.start_block();
        mem::take(&mut self.text_boxes)
            .into_iter()
            .try_for_each(|text_box| self.blocks(text_box, depth + 1))
    }

    /// `number` goes before the first text, and nowhere if there is none.
    fn runs(
        &mut self,
        parent: Node<'a, 'a>,
        paragraph: Node<'a, 'a>,
        number: &mut Option<String>,
        depth: usize,
    ) -> Result<()> {
        for node in kept(parent, depth)? {
            let is_hidden = || self.styles.is_on(parent, paragraph, "rPr/vanish");
            let text = match name(node) {
                "t" => node.text().unwrap_or_default(),
                "tab" | "ptab" => "\t",
                "noBreakHyphen" => "-",
                "sym" => symbol(node),
                "br" | "cr" | "footnoteReference" | "endnoteReference" | "drawing" | "pict"
                    if is_hidden() =>
                {
                    continue;
                }
                other => {
                    self.mark(other, node);
                    if other != "txbxContent" {
                        self.runs(node, paragraph, number, depth + 1)?;
                    }
                    continue;
                }
            };
            if text.is_empty() || self.fields.iter().any(|field| !field.is_in_result) || is_hidden()
            {
                continue;
            }
            if self.fields.iter().any(|field| {
                matches!(field.instruction.split_whitespace().next(), Some("TOC" | "TOA"))
            }) {
                self.out.kind = Some(BlockKind::Contents);
            }
            if let Some(number) = number.take() {
                self.out.push(&format!("{number} "), true);
            }
            let stands_out = ["rPr/b", "rPr/u"]
                .iter()
                .any(|property| self.styles.is_on(parent, paragraph, property));
            self.pieces.push(Piece {
                text: self.out.push(text, stands_out),
                part: self.part.into(),
                element: node.range(),
                run_properties: child(parent, "rPr").map(|properties| properties.range()),
                revision_id: child(parent, "rPr/rPrChange")
                    .and_then(|change| change.attributes().find(|one| one.name() == "id"))
                    .map(|id| id.range_value()),
                is_text: name(node) == "t",
            });
        }
        Ok(())
    }

    /// An element that has no text of its own.
    fn mark(&mut self, tag: &str, node: Node<'a, 'a>) {
        let has_room = self.fields.len() < MAX_NESTING;
        match (tag, attribute(node, "fldCharType"), self.fields.last_mut()) {
            ("fldChar", Some("begin"), _) if has_room => self.fields.push(Field::default()),
            ("fldChar", Some("separate"), Some(field)) => field.is_in_result = true,
            ("fldChar", Some("end"), _) => _ = self.fields.pop(),
            ("instrText", _, Some(field)) => field.instruction += node.text().unwrap_or_default(),
            ("br" | "cr", ..) => self.out.break_line(true),
            ("txbxContent", ..) => self.text_boxes.push(node),
            ("footnoteReference" | "endnoteReference", ..) => {
                let kind = if tag == "footnoteReference" { "footnotes" } else { "endnotes" };
                self.notes.push((kind, attribute(node, "id").unwrap_or_default()));
                self.out.push_aside(&format!("[^{}]", self.notes.len()));
            }
            _ => {}
        }
    }
}
