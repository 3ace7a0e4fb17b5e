//! Word files, PDFs and text in other encodings, in and out.

use std::{fs, io::Write};

use flate2::{Compression, write::ZlibEncoder};
use irac_document::{Comment, Document, Format, MAX_FILE_BYTES, annotate};

use crate::{
    builders::{docx, line, part, pdf, pdf_of_streams, words},
    support::{Run, folder, irac, run, strings},
};

fn read(bytes: &[u8]) -> Document {
    Document::read(bytes.into(), Format::PlainText, None).unwrap()
}

/// A line for each block: its kind, its marker, and its sentences between bars.
#[track_caller]
fn check(bytes: &[u8], expected: &[&str]) {
    let document = read(bytes);
    let blocks = document.blocks.iter().map(|block| {
        let sentences: Vec<_> =
            block.sentences.iter().map(|one| document.words(&one.span)).collect();
        let marker = block.marker.as_ref().map(|marker| format!(" {marker}")).unwrap_or_default();
        let kind = format!("{:?}", block.kind);
        format!("{}{marker}: {}", kind.split(' ').next().unwrap(), sentences.join(" | "))
    });
    assert_eq!(blocks.collect::<Vec<_>>(), expected);
}

fn run_on(name: &str, bytes: &[u8], arguments: &[&str]) -> Run {
    let work = folder(&[]);
    fs::write(work.path().join(name), bytes).unwrap();
    run(irac().current_dir(work.path()).args(arguments).arg(name))
}

const REVISED: &str = r#"<w:p><w:r><w:t>Ven</w:t></w:r><w:r><w:rPr><w:i/></w:rPr><w:t xml:space="preserve">ue is </w:t></w:r>
<w:del w:id="1" w:author="A"><w:r><w:delText xml:space="preserve">not </w:delText></w:r></w:del>
<w:ins w:id="2" w:author="A"><w:r><w:t>proper &amp; fair.</w:t></w:r></w:ins><w:r><w:footnoteReference w:id="7"/></w:r>
<w:commentRangeStart w:id="3"/><w:r><w:t xml:space="preserve"> See Ames v. Bell, 317 F3d 1097 (9th Cir. 2003).</w:t></w:r>
<w:commentRangeEnd w:id="3"/><w:r><w:commentReference w:id="3"/></w:r></w:p>"#;
const NOTES: (&str, &str) = (
    "footnotes",
    r#"<w:footnote w:id="7"><w:p><w:r><w:t>Cole v. Dunn, 350 U.S. 483, 400 (1956).</w:t></w:r></w:p></w:footnote>"#,
);
const REMARK: &str = r#"<w:comment w:id="3" w:author="A"><w:p><w:r><w:t>Is this still good?</w:t></w:r></w:p></w:comment>"#;

pub fn revised_brief() -> Vec<u8> {
    docx(REVISED, &[NOTES, ("comments", REMARK)])
}

#[test]
fn word_is_read_with_its_changes_accepted() {
    check(
        &revised_brief(),
        &[
            "Paragraph: Venue is proper & fair. | See Ames v. Bell, 317 F3d 1097 (9th Cir. 2003).",
            "Footnote: Cole v. Dunn, 350 U.S. 483, 400 (1956).",
        ],
    );
    let joined = format!(
        r#"<w:p><w:pPr><w:rPr><w:del w:id="1"/></w:rPr></w:pPr>{}</w:p><w:p><w:moveFrom>{}</w:moveFrom><w:moveTo>{}</w:moveTo></w:p>"#,
        words("The claim "),
        words("was "),
        words("is late."),
    );
    check(&docx(&joined, &[]), &["Paragraph: The claim is late."]);
}

#[test]
fn word_gives_wordperfects_symbols_and_legal_numbers_and_nothing_hidden() {
    let symbol = |font, code| format!(r#"<w:r><w:sym w:font="{font}" w:char="{code}"/></w:r>"#);
    let numbering = r#"<w:abstractNum w:abstractNumId="0">
        <w:lvl w:ilvl="0"><w:start w:val="2"/><w:numFmt w:val="upperRoman"/></w:lvl>
        <w:lvl w:ilvl="1"><w:start w:val="1"/><w:isLgl/><w:lvlText w:val="%1.%2."/></w:lvl>
        </w:abstractNum><w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num>"#;
    let body = [
        r#"<w:p><w:pPr><w:numPr><w:ilvl w:val="1"/><w:numId w:val="1"/></w:numPr></w:pPr>"#,
        &words("See "),
        &symbol("WP TypographicSymbols", "0027"),
        &symbol("Wingdings", "F0A7"),
        &words(" 9."),
        r#"<w:r><w:rPr><w:vanish/></w:rPr><w:footnoteReference w:id="7"/></w:r></w:p>"#,
    ];
    let file = docx(&body.concat(), &[("numbering", numbering), NOTES]);
    assert_eq!(read(&file).text.trim(), "2.1. See § 9.");
}

#[test]
fn word_gives_headings_numbers_fields_and_tables() {
    let styles = r#"<w:style w:styleId="H"><w:name w:val="heading 2"/></w:style>
        <w:style w:styleId="Point"><w:basedOn w:val="H"/><w:pPr><w:numPr><w:numId w:val="1"/></w:numPr></w:pPr></w:style>"#;
    let numbering = r#"<w:abstractNum w:abstractNumId="0">
        <w:lvl w:ilvl="0"><w:start w:val="1"/><w:numFmt w:val="upperRoman"/><w:lvlText w:val="%1."/></w:lvl>
        <w:lvl w:ilvl="1"><w:start w:val="1"/><w:numFmt w:val="lowerLetter"/><w:lvlText w:val="(%2)"/></w:lvl>
        </w:abstractNum><w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num>"#;
    let point =
        |text| format!(r#"<w:p><w:pPr><w:pStyle w:val="Point"/></w:pPr>{}</w:p>"#, words(text));
    let item = |text| {
        format!(
            r#"<w:p><w:pPr><w:numPr><w:ilvl w:val="1"/><w:numId w:val="1"/></w:numPr></w:pPr>{}</w:p>"#,
            words(text)
        )
    };
    let field = |stage| format!(r#"<w:r><w:fldChar w:fldCharType="{stage}"/></w:r>"#);
    let body = [
        point("The claim is late"),
        item("It accrued in May."),
        item("Nothing tolled it."),
        point("Venue is wrong"),
        item("No party lives here."),
        format!(
            "<w:p>{}{}<w:r><w:instrText>REF x</w:instrText></w:r>{}{}{}</w:p>",
            words("We said so in "),
            field("begin"),
            field("separate"),
            words("Part I."),
            field("end")
        ),
        format!(
            "<w:tbl><w:tr><w:tc><w:p>{}</w:p></w:tc><w:tc><w:p>{}</w:p></w:tc></w:tr></w:tbl>",
            words("Rent"),
            words("$900")
        ),
    ];
    check(
        &docx(&body.concat(), &[("styles", styles), ("numbering", numbering)]),
        &[
            "Heading I.: The claim is late",
            "ListItem (a): It accrued in May.",
            "ListItem (b): Nothing tolled it.",
            "Heading II.: Venue is wrong",
            "ListItem (a): No party lives here.",
            "Paragraph: We said so in Part I.",
            "TableCell: Rent",
            "TableCell: $900",
        ],
    );
}

#[test]
fn comments_go_on_the_exact_words_and_change_nothing_else() {
    let (work, original) = (folder(&[]), revised_brief());
    let check = |copy| {
        run(irac().current_dir(work.path()).args(["check", "brief.docx", "--annotate", copy]))
    };
    fs::write(work.path().join("brief.docx"), &original).unwrap();
    check("./brief.docx").assert_fails_with(&["never overwrites"]);
    check("copy.docx").succeeded();
    assert_eq!(fs::read(work.path().join("brief.docx")).unwrap(), original);

    let copy = fs::read(work.path().join("copy.docx")).unwrap();
    assert_eq!(read(&copy).text, read(&original).text);
    let commented = |path, id| {
        let xml = part(&copy, path);
        let marked = xml.split(&format!(r#"w:id="{id}"/>"#)).nth(1).unwrap().to_owned();
        regex::Regex::new("<[^>]*>?").unwrap().replace_all(&marked, "").into_owned()
    };
    assert_eq!(
        [commented("word/document.xml", 8), commented("word/footnotes.xml", 9)],
        ["F3d", "Cole v. Dunn, 350 U.S. 483, 400 (1956)"]
    );
    let comments = part(&copy, "word/comments.xml");
    assert!(
        comments.contains(REMARK) && comments.contains("citation/pin-before-first-page"),
        "{comments}"
    );
    assert!(
        part(&copy, "word/document.xml")
            .contains(REVISED.split("<w:commentRangeStart").next().unwrap())
    );
}

#[test]
fn any_comments_leave_the_text_as_it_was() {
    let (mut random, original) = (fastrand::Rng::with_seed(0), docx(REVISED, &[NOTES]));
    let text = read(&original).text;
    for _ in 0..200 {
        let comment = |_| {
            let start = random.usize(..text.len());
            Comment { span: start..random.usize(start..=text.len()), text: "<a> & \u{1}".into() }
        };
        let copy = annotate(&original, &(0..4).map(comment).collect::<Vec<_>>()).unwrap();
        assert_eq!(read(&copy).text, text);
    }
}

#[test]
fn pleading_paper_loses_its_line_numbers_and_running_heads() {
    let page = |number: usize, lines: &[&str]| {
        let numbers = (1..=28).map(|at| line(50, 60 + 24 * at, 12, &at.to_string()));
        let text = lines.iter().zip(1..).map(|(text, at)| line(90, 60 + 24 * at, 12, text));
        let furniture = [
            line(200, 30, 9, &format!("Case 3:21-cv-55 Document 4 Page {number} of 2")),
            line(300, 765, 12, &number.to_string()),
        ];
        numbers.chain(text).chain(furniture).collect::<String>()
    };
    let note = [line(90, 700, 6, "1"), line(96, 704, 10, "Both parties are citizens of Franklin.")]
        .concat();
    let file = pdf(&[
        page(
            1,
            &[
                "The complaint has to be dismissed, because this court lacks jurisdic-",
                "tion over it.",
            ],
        ) + &line(148, 104, 7, "1")
            + &line(156, 108, 12, "The amount at stake is also too small, as is shown")
            + &note,
        page(2, &["by the invoice. Ames v. Bell, 317 F3d 1097 \\(9th Cir. 2003\\)."]),
    ]);
    check(
        &file,
        &[
            "Paragraph: The complaint has to be dismissed, because this court lacks jurisdiction over it. \
         | The amount at stake is also too small, as is shown by the invoice. | Ames v. Bell, 317 F3d 1097 (9th Cir. 2003).",
            "Footnote: Both parties are citizens of Franklin.",
        ],
    );
    let findings = run_on("a.pdf", &file, &["check", "--format", "json"]).json();
    assert_eq!((strings(&findings, "text"), &findings[0]["page"]), (vec!["F3d"], &2.into()));
}

#[test]
fn two_columns_are_read_one_after_the_other() {
    let row = |at: usize| {
        line(72, 100 + 14 * at, 12, "the tenant paid the rent on the first day and then")
            + &line(318, 100 + 14 * at, 12, "a landlord kept a deposit for no reason at all but")
    };
    let document = read(&pdf(&[(0..12).map(row).collect()]));
    assert!(document.text.rfind("tenant") < document.text.find("landlord"), "{}", document.text);
}

const PICTURE: &str = "q 612 0 0 792 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI Q";

#[test]
fn a_scanned_page_among_others_is_named() {
    let file = pdf(&[line(72, 100, 12, "The motion is denied."), PICTURE.into()]);
    assert!(run_on("a.pdf", &file, &["check"]).succeeded().stderr.contains("only pictures: 2"));
}

#[test]
fn a_file_that_cannot_be_read_is_refused_with_the_cause() {
    let (word, text) = (revised_brief(), pdf(&[line(72, 100, 12, "Denied.")]));
    let key = format!("<{}>", "ab".repeat(32));
    let lock = format!(
        "/Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O {key} /U {key} >> /ID [{key} {key}]"
    );
    let mut spaces = ZlibEncoder::new(Vec::new(), Compression::fast());
    (0..257).for_each(|_| spaces.write_all(&[b' '; 1 << 20]).unwrap());
    let nested = |tag: &str, depth| {
        docx(&(format!("<w:{tag}>").repeat(depth) + &format!("</w:{tag}>").repeat(depth)), &[])
    };
    let cases = [
        ("cut.docx", word[..word.len() / 2].to_vec(), "cut short"),
        ("cut.pdf", text[..text.len() / 2].to_vec(), "cut short"),
        ("empty.docx", Vec::new(), "damaged"),
        ("old.doc", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1".to_vec(), "save it as .docx"),
        ("scan.pdf", pdf(&[PICTURE.into()]), "OCR"),
        ("locked.pdf", pdf_of_streams(&[("", b"x")], &lock), "password"),
        ("long.pdf", pdf(&vec![String::new(); 5001]), "5000 pages"),
        (
            "packed.pdf",
            pdf_of_streams(&[("/Filter /FlateDecode", &spaces.finish().unwrap())], ""),
            "256 MiB",
        ),
        ("dense.pdf", pdf(&[line(72, 100, 12, "a b").repeat(60_000)]), "words on one page"),
        ("packed.docx", docx(&" ".repeat(65 << 20), &[]), "64 MiB"),
        ("deep.docx", nested("sdt", 201), "nested"),
        ("deeper.docx", nested("p", 500_000), "nested"),
        ("word.txt", b"See \xa7 1332.".to_vec(), "--encoding windows-1252"),
    ];
    for (name, bytes, cause) in cases {
        run_on(name, &bytes, &["check"]).assert_fails_with(&[name, cause]);
    }
    let work = folder(&[]);
    fs::File::create(work.path().join("a.pdf"))
        .unwrap()
        .set_len(MAX_FILE_BYTES as u64 + 1)
        .unwrap();
    run(irac().current_dir(work.path()).args(["check", "a.pdf"])).assert_fails_with(&["256 MiB"]);
}

#[test]
fn words_plain_text_is_read_when_its_encoding_is_named() {
    let parsed = run_on(
        "a.txt",
        b"\x93Denied.\x94 See \xa7 1332.",
        &["parse", "--encoding", "windows-1252"],
    );
    assert_eq!(parsed.json()["text"], "“Denied.” See § 1332.");
}
