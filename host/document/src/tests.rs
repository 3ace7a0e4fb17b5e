use super::*;

fn parse(text: &str, format: Format) -> Document {
    Document::parse(text.into(), format).unwrap()
}

fn read(document: &Document) -> Vec<&str> {
    document
        .sentences()
        .map(|(block, sentence)| &block.prose.text[sentence.in_prose.clone()])
        .collect()
}

fn kinds(text: &str, format: Format) -> Vec<BlockKind> {
    parse(text, format).blocks.iter().map(|block| block.kind).collect()
}

/// The fixture has each sentence between `«` and `»`. Every line ending must give the same result.
#[track_caller]
fn check(format: Format, fixture: &str) {
    for ending in ["\n", "\r\n", "\r"] {
        let fixture = fixture.replace('\n', ending);
        let document = parse(&fixture.replace(['«', '»'], ""), format);
        let mut marked = document.text.clone();
        for (_, sentence) in document.sentences().collect::<Vec<_>>().into_iter().rev() {
            marked.insert(sentence.span.end, '»');
            marked.insert(sentence.span.start, '«');
        }
        assert_eq!(marked, fixture);
    }
}

#[track_caller]
fn check_both(fixture: &str) {
    check(Format::PlainText, fixture);
    check(Format::Markdown, fixture);
}

const HEADING: BlockKind = BlockKind::Heading { level: None };

#[test]
fn periods_in_citations_do_not_end_sentences() {
    check_both("«See Ames v. Bell, Inc., 1 F.3d 2 (2d Cir. 1993).» «Id. at 4.»");
    check_both("«It is barred.» «28 U.S.C. § 1332(a).» «Id.» «Fed. R. Civ. P. 12(b)(6) governs.»");
    check_both(
        "«Cole Mfg. Co. v. U. S. Steel Corp., 5 F. Supp. 2d 9 (S.D.N.Y. 1998), held so.» «Mr. J. Dunn agreed.»",
    );
    check_both(
        "«She sued Bell, Inc.» «The court dismissed.» «Pet. App. 34a; Compl. ¶ 4.» «No.» «See No. 12-345.»",
    );
    check_both(
        "«See 12 Bos. L. Rev. 3 (1990) (“It is void. It binds no one.”).» «Why?» «Because.»",
    );
}

#[test]
fn quotations_ellipses_and_footnote_marks() {
    check_both(
        "«It said, “the claim . . . Is barred.”» «“[T]he rule is old.”» «It stands.2» «So held.»",
    );
    check_both("«The term is 3.5 years.» «It is “void . . . .”» «Nothing follows.»");
}

#[test]
fn a_wrapped_sentence_is_one_and_its_words_are_whole() {
    check_both("«The court\nlacks jurisdic-\ntion.»");
    let text = "The court lacks subject-matter jurisdic-\ntion, and a lack of subject-\nmatter jurisdiction is fatal.";
    let expected = "The court lacks subject-matter jurisdiction, and a lack of subject-matter jurisdiction is fatal.";
    assert_eq!(read(&parse(text, Format::PlainText)), [expected]);
    let copied = "The pre- and post-trial mo- tions lack merit - as ever.";
    assert_eq!(read(&parse(copied, Format::Markdown)), [copied.replace("mo- ", "mo")]);
}

#[test]
fn a_page_number_does_not_interrupt_a_sentence() {
    for text in [
        "The tenant gave notice and then\n12\nleft the flat.",
        "The tenant gave notice and then\n\n- 12 -\n\nleft the flat.",
    ] {
        assert_eq!(
            read(&parse(text, Format::PlainText)),
            ["The tenant gave notice and then left the flat."]
        );
    }
}

#[test]
fn double_spaced_text() {
    check(
        Format::PlainText,
        "     «The tenant gave notice on the first of the\n\nmonth and then left the flat to Mary\n\nAmes, who had paid her share of the\n\nrent for the whole of the year and\n\nmore.»\n\n     «Ames stayed.»",
    );
}

#[test]
fn markdown_is_stripped_but_positions_hold() {
    check(Format::Markdown, "«Venue[^1] is proper.»\n\n[^1]: «See the statute.»");
    check(Format::Markdown, "> «Denied.»\n> «Denied.»");
    check(
        Format::Markdown,
        "\u{feff}# «Argument»\n\n«It is *void*.»\n\n```\nlet a = 1. Not prose.\n```",
    );
    check(
        Format::Markdown,
        "---\ntitle: Memo\n---\n\n«One.»\n\n---\n«Two.»\n\n---\n\n    «Indented prose.»",
    );
    let document = parse(
        "Venue[^1] is *not* ~~im~~proper &amp; [so](http://x) on.\n\n[^1]: A note.",
        Format::Markdown,
    );
    assert_eq!(read(&document), ["Venue is not proper & so on.", "A note."]);
    assert_eq!(document.words(&(10..18)), "is not");
}

#[test]
fn options_on_consecutive_lines_are_blocks() {
    check_both("«The court must»\na. «dismiss the claim»\nb. «stay it.»\n(c) «Thirty days»");
    check(Format::Markdown, "1. «Which is true?»\n   - (A) «It is void.»\n   - (B) «It stands.»");
}

#[test]
fn headings_in_plain_text() {
    let text = "ARGUMENT\nI. THE LEASE IS VOID\nA. The Term Was Never Fixed By The Parties\nA lease needs a term, and the parties here\nnever fixed one.";
    assert_eq!(kinds(text, Format::PlainText), [HEADING, HEADING, HEADING, BlockKind::Paragraph]);
    assert_eq!(
        kinds("**Brief Answer**\nYes, it is.", Format::Markdown),
        [HEADING, BlockKind::Paragraph]
    );
}

#[test]
fn tables_of_contents() {
    use BlockKind::{Contents, Paragraph};
    let dotted = "TABLE OF CONTENTS\nArgument:\nI. The lease is void for want of\na term ........ 4\nINTRODUCTION\nThis is a lease case.";
    assert_eq!(kinds(dotted, Format::PlainText), [HEADING, Contents, Contents, HEADING, Paragraph]);
    let tabbed = "TABLE OF CONTENTS\nARGUMENT\t3\nI. THE LEASE IS VOID\t4\nINTRODUCTION\nThis is a lease case.";
    assert_eq!(kinds(tabbed, Format::PlainText), [HEADING, Contents, Contents, HEADING, Paragraph]);
}

#[test]
fn decoding_and_limits() {
    assert_eq!(decode(b"\xef\xbb\xbfA", None).unwrap(), "A");
    assert_eq!(decode(b"\xff\xfeA\0\xa7\0", None).unwrap(), "A§");
    assert!(decode(b"\xa7 1332", None).is_err());
    assert!(Document::parse(" ".repeat(MAX_DOCUMENT_BYTES + 1), Format::PlainText).is_err());
}

fn random_text(random: &mut fastrand::Rng) -> String {
    const PARTS: [&str; 40] = [
        "\n", "\n", "\n\n", "\r\n", "\r", " ", " ", " ", "    ", "\t", ".", ". ", "Id.", "v.",
        "The", "court", "LAW", "-", "- ", "1. ", "(a) ", "# ", "> ", "**", "`", "```", "[^1]",
        "[^1]: ", "&amp;", "&nbsp;", "😀", "§", "“", "(", ")", "12", "|", "\u{ad}", "<br>", "é",
    ];
    (0..random.usize(..40)).map(|_| PARTS[random.usize(..PARTS.len())]).collect()
}

#[test]
fn spans_are_ordered_and_on_character_boundaries() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..20_000 {
        let text = random_text(&mut random);
        for format in [Format::Markdown, Format::PlainText] {
            let document = parse(&text, format);
            let mut end = 0;
            for (block, sentence) in document.sentences() {
                let span = &sentence.span;
                assert!(
                    end <= span.start
                        && text.get(span.clone()).is_some_and(|words| !words.is_empty()),
                    "{text:?}"
                );
                assert!(block.span.start <= span.start && span.end <= block.span.end, "{text:?}");
                assert_eq!(
                    document.words(span),
                    block.prose.text[sentence.in_prose.clone()],
                    "{text:?}"
                );
                end = span.end;
            }
        }
    }
}

#[test]
fn positions_round_trip() {
    let mut random = fastrand::Rng::with_seed(2);
    for _ in 0..500 {
        let text = random_text(&mut random);
        let index = LineIndex::new(&text);
        for (offset, _) in
            text.char_indices().filter(|&(at, c)| c != '\n' || !text[..at].ends_with('\r'))
        {
            for unit in [ColumnUnit::Byte, ColumnUnit::Utf16, ColumnUnit::Character] {
                assert_eq!(index.offset(index.position(offset, unit), unit), offset, "{text:?}");
            }
        }
    }
}
