//! Adds comments to a Word file. The XML is spliced and never rewritten, so all else stays byte for byte.

use std::{
    collections::{BTreeMap, HashMap},
    io::{Cursor, Write},
    ops::RangeFrom,
};

use anyhow::{Context, Result};
use html_escape::{encode_double_quoted_attribute, encode_text};
use itertools::Itertools;
use zip::{ZipWriter, write::SimpleFileOptions};

use super::{
    attribute,
    body::{Piece, Reading},
    package::{Package, Part, relationships_path, resolved, targets},
};
use crate::Span;

const DECLARATION: &str = r#"<?xml version="1.0" encoding="UTF-8" standalone="yes"?>"#;
const TRANSITIONAL: &str = "http://schemas.openxmlformats.org";

pub struct Comment {
    /// In the document's text.
    pub span: Span,
    /// A paragraph to a line.
    pub text: String,
}

/// An offset in the text, whether a comment starts there, and its id. An end sorts before a start.
type Anchor = (usize, bool, u64);

pub fn annotate(bytes: &[u8], comments: &[Comment]) -> Result<Vec<u8>> {
    let mut package = Package::open(bytes)?;
    let Reading { document, pieces } = Reading::of(&package)?;
    let parts: HashMap<&str, &Part> = package
        .related
        .values()
        .chain([&package.main])
        .map(|part| (part.path.as_str(), part))
        .collect();
    // An id has to differ from those of revisions and bookmarks too.
    let mut first_id = 0;
    for part in parts.values() {
        let ids = part
            .parse()?
            .descendants()
            .filter_map(|node| attribute(node, "id")?.parse::<u32>().ok())
            .filter(|&id| id < 1 << 30)
            .max();
        first_id = first_id.max(ids.map_or(0, |id| u64::from(id) + 1));
    }

    let (mut anchors, mut placed) = (BTreeMap::<usize, Vec<Anchor>>::new(), Vec::new());
    for (Comment { span, text }, id) in comments.iter().zip(first_id..) {
        // An automatic number is in no piece, and a comment cannot run from one part into another.
        let first = pieces
            .partition_point(|piece| piece.text.end <= span.start)
            .min(pieces.len().saturating_sub(1));
        let Some(start) = pieces.get(first) else { continue };
        let more = pieces[first + 1..]
            .iter()
            .take_while(|piece| piece.text.start < span.end && piece.part == start.part);
        let last = first + more.count();
        let from = span.start.clamp(start.text.start, start.text.end);
        let to = span.end.clamp(pieces[last].text.start.max(from), pieces[last].text.end);
        anchors.entry(first).or_default().push((from, true, id));
        anchors.entry(last).or_default().push((
            if to > from { to } else { pieces[last].text.end },
            false,
            id,
        ));
        placed.push((id, text));
    }

    let mut spare_ids = first_id + comments.len() as u64..;
    let mut edits = BTreeMap::<&str, Vec<(Span, String)>>::new();
    for (at, mut anchors) in anchors {
        let piece = &pieces[at];
        anchors.sort_unstable();
        edits.entry(&piece.part).or_default().push((
            piece.element.clone(),
            cut(piece, &anchors, &parts[piece.part.as_str()].xml, &document.text, &mut spare_ids),
        ));
    }
    let mut changed: BTreeMap<String, String> = edits
        .into_iter()
        .map(|(path, edits)| (path.into(), spliced(&parts[path].xml, edits)))
        .collect();
    if !placed.is_empty() {
        let commented: Vec<String> = changed.keys().cloned().collect();
        changed.extend(with_comments(&package, &placed, &commented)?);
    }

    let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
    for index in 0..package.archive.len() {
        let file = package.archive.by_index_raw(index)?;
        if !changed.contains_key(&*file.name()?) {
            writer.raw_copy_file(file)?;
        }
    }
    for (path, xml) in changed {
        writer.start_file(path, SimpleFileOptions::default())?;
        // A part that was in UTF-16 is written in UTF-8.
        let declared = xml.strip_prefix("<?xml ").and_then(|rest| rest.split_once("?>"));
        write!(writer, "{DECLARATION}{}", declared.map_or(&*xml, |(_, rest)| rest))?;
    }
    Ok(writer.finish()?.into_inner())
}

fn spliced(xml: &str, mut edits: Vec<(Span, String)>) -> String {
    edits.sort_by_key(|(span, _)| span.start);
    let (mut result, mut copied) = (String::new(), 0);
    for (span, replacement) in edits {
        result.extend([&xml[copied..span.start], &replacement]);
        copied = span.end;
    }
    result + &xml[copied..]
}

/// What takes the place of a piece's element. At each anchor its run is closed, and a like one opened.
fn cut(
    piece: &Piece,
    anchors: &[Anchor],
    xml: &str,
    text: &str,
    spare_ids: &mut RangeFrom<u64>,
) -> String {
    let element = &xml[piece.element.clone()];
    let tag = element[1..].split([' ', '/', '>', '\n', '\r', '\t']).next().unwrap_or_default();
    let prefix = &tag[..tag.find(':').map_or(0, |colon| colon + 1)];
    let mut properties = || match (&piece.run_properties, &piece.revision_id) {
        (Some(all), Some(id)) => format!(
            "{}{}{}",
            &xml[all.start..id.start],
            spare_ids.next().unwrap_or_default(),
            &xml[id.end..all.end]
        ),
        (all, _) => all.clone().map_or("", |all| &xml[all]).into(),
    };
    let words = |span: Span| match &text[span] {
        "" => String::new(),
        words if piece.is_text => {
            format!(r#"<{prefix}t xml:space="preserve">{}</{prefix}t>"#, encode_text(words))
        }
        _ => element.into(),
    };
    let (mut result, mut written) = (String::new(), piece.text.start);
    for together in anchors.chunk_by(|one, next| one.0 == next.0) {
        let mark = |&(_, is_start, id): &Anchor| match is_start {
            true => format!(r#"<{prefix}commentRangeStart {prefix}id="{id}"/>"#),
            false => format!(
                r#"<{prefix}commentRangeEnd {prefix}id="{id}"/><{prefix}r><{prefix}commentReference {prefix}id="{id}"/></{prefix}r>"#
            ),
        };
        let marks: String = together.iter().map(mark).collect();
        result += &format!(
            "{}</{prefix}r>{marks}<{prefix}r>{}",
            words(written..together[0].0),
            properties()
        );
        written = together[0].0;
    }
    result + &words(written..piece.text.end)
}

/// With `children` at the end of its root.
fn appended(part: &Part, children: &str) -> Result<(String, String)> {
    let root = part.parse()?.root_element().range();
    let source = &part.xml[root.clone()];
    let edit = match source.strip_suffix("/>") {
        Some(opening) => (
            root.end - 2..root.end,
            format!(">{children}</{}>", opening[1..].split_whitespace().next().unwrap_or_default()),
        ),
        None => {
            let end = root.start + source.rfind("</").context("a part has no end")?;
            (end..end, children.into())
        }
    };
    Ok((part.path.clone(), spliced(&part.xml, vec![edit])))
}

/// The comments' part, and the parts that have to name it. `commented` are those with anchors.
fn with_comments(
    package: &Package,
    comments: &[(u64, &String)],
    commented: &[String],
) -> Result<Vec<(String, String)>> {
    let space =
        package.main.parse()?.root_element().tag_name().namespace().unwrap_or_default().to_owned();
    let comment = |(id, text): &(u64, &String)| {
        let is_illegal =
            |letter: char| letter.is_control() || matches!(letter, '\u{fffe}' | '\u{ffff}');
        let paragraph = |line: &str| {
            format!(
                r#"<w:p><w:r><w:t xml:space="preserve">{}</w:t></w:r></w:p>"#,
                encode_text(&line.replace(is_illegal, " "))
            )
        };
        let paragraphs: String = text.split('\n').map(paragraph).collect();
        format!(
            r#"<w:comment xmlns:w="{space}" w:id="{id}" w:author="irac" w:initials="irac">{paragraphs}</w:comment>"#
        )
    };
    let comments: String = comments.iter().map(comment).collect();
    let new = Part {
        path: resolved(&package.main.path, "comments.xml"),
        xml: format!(r#"{DECLARATION}<w:comments xmlns:w="{space}"/>"#),
    };
    let part = package.related.get("comments").unwrap_or(&new);
    let (mut changed, path) = (vec![appended(part, &comments)?], &part.path);
    if !package.content_types.xml.contains(&format!(r#""/{path}""#)) {
        let content_type = format!(
            r#"<Override PartName="/{path}" ContentType="application/vnd.openxmlformats-officedocument.wordprocessingml.comments+xml"/>"#
        );
        changed.push(appended(&package.content_types, &content_type)?);
    }
    let kinds = if space.starts_with(TRANSITIONAL) {
        format!("{TRANSITIONAL}/officeDocument/2006")
    } else {
        "http://purl.oclc.org/ooxml/officeDocument".into()
    };
    // ECMA-376 relates only the main part to the comments. But LibreOffice looks for them from the
    // part that has the anchor, and refuses the whole file if it finds none.
    for owner in commented.iter().chain([&package.main.path]).unique() {
        let none = Part {
            path: relationships_path(owner),
            xml: format!(
                r#"{DECLARATION}<Relationships xmlns="{TRANSITIONAL}/package/2006/relationships"/>"#
            ),
        };
        let relationships = package.relationships.get(owner).unwrap_or(&none);
        if targets(owner, relationships)?.iter().all(|(kind, _)| kind != "comments") {
            let target =
                path.strip_prefix(&resolved(owner, "")).map_or(format!("/{path}"), String::from);
            let relationship = format!(
                r#"<Relationship Id="iracComments" Type="{kinds}/relationships/comments" Target="{}"/>"#,
                encode_double_quoted_attribute(&target)
            );
            changed.push(appended(relationships, &relationship)?);
        }
    }
    Ok(changed)
}
