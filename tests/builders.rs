//! Word files and PDFs, written part by part, so that a test shows just what is in them.

use std::io::{Cursor, Read, Write};

use zip::{ZipArchive, ZipWriter, write::SimpleFileOptions};

const SCHEMAS: &str = "http://schemas.openxmlformats.org";

/// Each of `related` is a part's kind, such as "styles", and what its root holds.
pub fn docx(body: &str, related: &[(&str, &str)]) -> Vec<u8> {
    let root = |name: &str, content: &str| {
        format!(r#"<w:{name} xmlns:w="{SCHEMAS}/wordprocessingml/2006/main">{content}</w:{name}>"#)
    };
    let relationships = |targets: Vec<(&str, String)>| {
        let one = |(kind, target)| {
            format!(
                r#"<Relationship Id="{kind}" Type="{SCHEMAS}/officeDocument/2006/relationships/{kind}" Target="{target}"/>"#
            )
        };
        format!(
            r#"<Relationships xmlns="{SCHEMAS}/package/2006/relationships">{}</Relationships>"#,
            targets.into_iter().map(one).collect::<String>()
        )
    };
    let kinds = related.iter().map(|(kind, _)| *kind);
    let declared = |kind| {
        let name = if kind == "document" { "document.main" } else { kind };
        format!(
            r#"<Override PartName="/word/{kind}.xml" ContentType="application/vnd.openxmlformats-officedocument.wordprocessingml.{name}+xml"/>"#
        )
    };
    let types: String = kinds.clone().chain(["document"]).map(declared).collect();
    let mut parts = vec![
        (
            "[Content_Types].xml".into(),
            format!(
                r#"<Types xmlns="{SCHEMAS}/package/2006/content-types"><Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>{types}</Types>"#
            ),
        ),
        ("_rels/.rels".into(), relationships(vec![("officeDocument", "word/document.xml".into())])),
        (
            "word/_rels/document.xml.rels".into(),
            relationships(kinds.map(|kind| (kind, format!("{kind}.xml"))).collect()),
        ),
        ("word/document.xml".into(), root("document", &format!("<w:body>{body}</w:body>"))),
    ];
    parts.extend(
        related.iter().map(|(kind, content)| (format!("word/{kind}.xml"), root(kind, content))),
    );
    let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
    for (path, xml) in parts {
        writer.start_file::<String, ()>(path, SimpleFileOptions::default()).unwrap();
        writer.write_all(xml.as_bytes()).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

pub fn part(docx: &[u8], path: &str) -> String {
    let mut xml = String::new();
    ZipArchive::new(Cursor::new(docx))
        .unwrap()
        .by_name(path)
        .unwrap()
        .read_to_string(&mut xml)
        .unwrap();
    xml
}

pub fn words(text: &str) -> String {
    format!(r#"<w:r><w:t xml:space="preserve">{text}</w:t></w:r>"#)
}

/// In Times, with `x` and `y` in points from the top left of a letter-size page.
pub fn line(x: usize, y: usize, size: usize, text: &str) -> String {
    format!("BT /F {size} Tf {x} {} Td ({text}) Tj ET\n", 792 - y)
}

/// Each page is its drawing commands.
pub fn pdf(pages: &[String]) -> Vec<u8> {
    let streams: Vec<_> = pages.iter().map(|page| ("", page.as_bytes())).collect();
    pdf_of_streams(&streams, "")
}

/// Each page is more of its stream's dictionary, and that stream. `trailer` is more of the trailer.
pub fn pdf_of_streams(pages: &[(&str, &[u8])], trailer: &str) -> Vec<u8> {
    let kids: String = (0..pages.len()).map(|at| format!("{} 0 R ", 3 + 2 * at)).collect();
    let font = "/Font << /F << /Type /Font /Subtype /Type1 /BaseFont /Times-Roman /Encoding /WinAnsiEncoding >> >>";
    let mut objects = vec![
        b"<< /Type /Catalog /Pages 2 0 R >>".to_vec(),
        format!("<< /Type /Pages /Kids [{kids}] /Count {} /MediaBox [0 0 612 792] /Resources << {font} >> >>", pages.len()).into(),
    ];
    for (more, stream) in pages {
        objects.push(
            format!("<< /Type /Page /Parent 2 0 R /Contents {} 0 R >>", objects.len() + 2).into(),
        );
        objects.push(
            [
                format!("<< /Length {} {more} >>\nstream\n", stream.len()).as_bytes(),
                stream,
                b"\nendstream",
            ]
            .concat(),
        );
    }
    let (mut file, mut table) = (b"%PDF-1.4\n".to_vec(), String::from("0000000000 65535 f \n"));
    for (object, number) in objects.iter().zip(1..) {
        table += &format!("{:010} 00000 n \n", file.len());
        file.extend([format!("{number} 0 obj\n").as_bytes(), object, b"\nendobj\n"].concat());
    }
    let (size, start) = (objects.len() + 1, file.len());
    write!(file, "xref\n0 {size}\n{table}trailer\n<< /Size {size} /Root 1 0 R {trailer} >>\nstartxref\n{start}\n%%EOF\n").unwrap();
    file
}
