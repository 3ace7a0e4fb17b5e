//! Markdown to lines of prose.

use std::mem;

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

use crate::{
    BlockKind, Span,
    line::{self, Line},
    marker::Marker,
};

const EXTENSIONS: Options = Options::ENABLE_FOOTNOTES
    .union(Options::ENABLE_OLD_FOOTNOTES)
    .union(Options::ENABLE_TABLES)
    .union(Options::ENABLE_TASKLISTS)
    .union(Options::ENABLE_STRIKETHROUGH)
    .union(Options::ENABLE_HEADING_ATTRIBUTES);

pub fn lines(text: &str) -> Vec<Line> {
    // The parser takes a lone CR as a line end in some places only. LF is as long, so offsets hold.
    let text =
        text.split("\r\n").map(|part| part.replace('\r', "\n")).collect::<Vec<_>>().join("\r\n");
    let start = after_front_matter(&text, line::after_byte_order_mark(&text).start);
    let mut reader = Reader { text: &text, ..Reader::default() };
    for (event, span) in Parser::new_ext(&text[start..], EXTENSIONS).into_offset_iter() {
        reader.read(event, start + span.start..start + span.end);
    }
    reader.start_block();
    reader.lines
}

/// The parser would take any text between two rules for metadata, wherever it stands.
fn after_front_matter(text: &str, start: usize) -> usize {
    let parser = Parser::new_ext(&text[start..], Options::ENABLE_YAML_STYLE_METADATA_BLOCKS);
    match parser.into_offset_iter().next() {
        Some((Event::Start(Tag::MetadataBlock(_)), span)) => start + span.end,
        _ => start,
    }
}

#[derive(Default)]
struct Reader<'a> {
    text: &'a str,
    lines: Vec<Line>,
    line: Line,
    /// For each open element, the kind of block that it makes of its text.
    kinds: Vec<Option<BlockKind>>,
    lists: usize,
    bold: usize,
    /// Inside struck-out text or an image, which are not part of what the document says.
    hidden: usize,
    /// Lawyers indent prose, which Markdown takes for code.
    in_indented_text: bool,
}

impl Reader<'_> {
    fn read(&mut self, event: Event, span: Span) {
        match event {
            Event::Start(tag) => self.open(tag, span),
            Event::End(tag) => self.close(tag),
            _ if self.hidden > 0 || self.in_indented_text => {}
            Event::Text(text) => self.push(&text, span),
            Event::Code(_) => {
                let ticks = span.len() - self.text[span.clone()].trim_start_matches('`').len();
                let inner = span.start + ticks..span.end - ticks;
                self.push(&self.text[inner.clone()], inner);
            }
            Event::SoftBreak => self.end_line(),
            Event::HardBreak => self.hard_break(),
            Event::InlineHtml(html) if html.starts_with("<br") => self.hard_break(),
            Event::InlineHtml(html) if &*html == "<u>" => self.bold += 1,
            Event::InlineHtml(html) if &*html == "</u>" => self.bold = self.bold.saturating_sub(1),
            _ => {}
        }
    }

    fn open(&mut self, tag: Tag, span: Span) {
        let kind = match tag {
            Tag::Strong => return self.bold += 1,
            Tag::Strikethrough | Tag::Image { .. } => return self.hidden += 1,
            Tag::Emphasis | Tag::Link { .. } => return,
            Tag::Heading { level, .. } => Some(BlockKind::Heading { level: Some(level as u8) }),
            Tag::BlockQuote(_) => Some(BlockKind::Quotation),
            Tag::FootnoteDefinition(_) => Some(BlockKind::Footnote),
            Tag::TableCell => Some(BlockKind::TableCell),
            Tag::CodeBlock(CodeBlockKind::Fenced(_)) => Some(BlockKind::Code),
            _ => None,
        };
        self.start_block();
        self.kinds.push(kind.or(self.kinds.last().copied().flatten()));
        match tag {
            Tag::List(_) => self.lists += 1,
            Tag::Item => {
                let item = &self.text[span.clone()];
                let start =
                    span.start + item.find(|c: char| !c.is_whitespace() && c != '>').unwrap_or(0);
                let text = self.text[start..span.end].split_whitespace().next().unwrap_or_default();
                self.line.list_marker =
                    Some(Marker { text: text.into(), source: start..start + text.len() });
            }
            Tag::CodeBlock(CodeBlockKind::Indented) if self.kinds.last() == Some(&None) => {
                self.in_indented_text = true;
                for (at, mut line) in line::plain_lines(self.text, span).into_iter().enumerate() {
                    line.starts_block = at == 0 || line.blank_lines_before > 0;
                    line.depth = self.lists;
                    self.lines.push(line);
                }
            }
            _ => {}
        }
    }

    fn close(&mut self, tag: TagEnd) {
        match tag {
            TagEnd::Strong => return self.bold = self.bold.saturating_sub(1),
            TagEnd::Strikethrough | TagEnd::Image => return self.hidden -= 1,
            TagEnd::Emphasis | TagEnd::Link => return,
            _ => {}
        }
        self.start_block();
        self.kinds.pop();
        self.in_indented_text = false;
        self.bold = 0;
        match tag {
            TagEnd::List(_) => self.lists -= 1,
            TagEnd::Item => self.line.list_marker = None,
            _ => {}
        }
    }

    fn push(&mut self, text: &str, span: Span) {
        self.line.has_plain_text |= self.bold == 0 && text.contains(char::is_alphabetic);
        self.line.kind = self.kinds.last().copied().flatten();
        self.line.depth = self.lists;
        self.line.prose.push(text, span);
    }

    fn end_line(&mut self) {
        if !self.line.text().is_empty() {
            self.lines.push(mem::take(&mut self.line));
        }
    }

    fn hard_break(&mut self) {
        self.end_line();
        self.line.after_hard_break = true;
    }

    fn start_block(&mut self) {
        self.end_line();
        self.line.starts_block = true;
    }
}
