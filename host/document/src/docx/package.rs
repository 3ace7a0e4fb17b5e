//! The parts of a Word file that irac reads, within limits of size.

use std::{
    collections::HashMap,
    io::{Cursor, Read},
};

use anyhow::{Context, Result, ensure};
use roxmltree::{Document as Xml, ParsingOptions};
use zip::ZipArchive;

use crate::decode;

/// Of all the XML that is read. A 200-page brief has about 5 MiB.
const MAX_UNPACKED_BYTES: u64 = 64 << 20;
const MAX_NODES: u32 = 4_000_000;
const DAMAGED: &str = "it is damaged or cut short: open it in Word, and save it again";
const CONTENT_TYPES: &str = "[Content_Types].xml";

pub struct Part {
    pub path: String,
    pub xml: String,
}

impl Part {
    pub fn parse(&self) -> Result<Xml<'_>> {
        match Xml::parse_with_options(
            &self.xml,
            ParsingOptions { nodes_limit: MAX_NODES, ..ParsingOptions::default() },
        ) {
            Err(roxmltree::Error::NodesLimitReached) => anyhow::bail!(
                "it has more than {MAX_NODES} XML elements, or they are nested too deep: split it into parts"
            ),
            // The parser's message could quote the text.
            parsed => parsed.ok().context(DAMAGED),
        }
    }
}

pub struct Package<'a> {
    pub archive: ZipArchive<Cursor<&'a [u8]>>,
    pub main: Part,
    /// By the path of the part that has them.
    pub relationships: HashMap<String, Part>,
    pub content_types: Part,
    /// By the last word of the relationship's type: "styles", "footnotes".
    pub related: HashMap<String, Part>,
}

/// "word/_rels/document.xml.rels" for "word/document.xml".
pub fn relationships_path(part: &str) -> String {
    let (folder, file) = part.split_at(part.rfind('/').map_or(0, |slash| slash + 1));
    format!("{folder}_rels/{file}.rels")
}

/// The path that a relationship of `part` means.
pub fn resolved(part: &str, target: &str) -> String {
    let mut path: Vec<&str> =
        if target.starts_with('/') { Vec::new() } else { part.split('/').collect() };
    path.pop();
    for step in target.trim_start_matches('/').split('/') {
        match step {
            "." => {}
            ".." => _ = path.pop(),
            step => path.push(step),
        }
    }
    path.join("/")
}

/// Each one's type and path. Nothing outside the file is ever followed.
pub fn targets(of: &str, relationships: &Part) -> Result<Vec<(String, String)>> {
    let xml = relationships.parse()?;
    let target = |node: roxmltree::Node| {
        Some((
            node.attribute("Type")?.rsplit('/').next()?.into(),
            resolved(of, node.attribute("Target")?),
        ))
    };
    Ok(xml.root_element().children().filter_map(target).collect())
}

impl<'a> Package<'a> {
    pub fn open(bytes: &'a [u8]) -> Result<Self> {
        let mut archive = ZipArchive::new(Cursor::new(bytes)).ok().context(DAMAGED)?;
        let mut room = MAX_UNPACKED_BYTES;
        let mut part = |path: &str| -> Result<Option<Part>> {
            let Some(index) = archive.index_for_name(path) else { return Ok(None) };
            let mut bytes = Vec::new();
            archive
                .by_index(index)
                .ok()
                .and_then(|file| file.take(room + 1).read_to_end(&mut bytes).ok())
                .context(DAMAGED)?;
            ensure!(
                bytes.len() as u64 <= room,
                "it unpacks to more than {} MiB of text: split it into parts",
                MAX_UNPACKED_BYTES >> 20
            );
            room -= bytes.len() as u64;
            Ok(Some(Part { path: path.into(), xml: decode(&bytes, None).ok().context(DAMAGED)? }))
        };
        let not_word = "it is not a Word document: save it as .docx";
        let roots = targets("", &part("_rels/.rels")?.context(not_word)?)?;
        let (_, path) =
            roots.iter().find(|(kind, _)| kind == "officeDocument").context(not_word)?;
        let (main, content_types) =
            (part(path)?.context(DAMAGED)?, part(CONTENT_TYPES)?.context(DAMAGED)?);
        let (mut relationships, mut related) = (HashMap::new(), HashMap::new());
        let own = part(&relationships_path(path))?;
        let wanted = own.as_ref().map(|all| targets(path, all)).transpose()?.unwrap_or_default();
        relationships.extend(own.map(|own| (path.clone(), own)));
        for (kind, target) in wanted {
            if ["styles", "numbering", "footnotes", "endnotes", "comments"].contains(&kind.as_str())
            {
                related.extend(part(&target)?.map(|part| (kind, part)));
                relationships.extend(part(&relationships_path(&target))?.map(|own| (target, own)));
            }
        }
        Ok(Self { archive, main, relationships, content_types, related })
    }
}
