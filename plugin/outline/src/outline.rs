//! Which section of a legal document each block is in.

use irac_plugin::{BlockKind, Document, Text, pattern};

use crate::text::{is_question, is_yes_or_no, ordinal, words};

#[derive(Clone, Copy, PartialEq)]
pub enum Section {
    /// Questions presented, or the issues.
    Questions,
    /// Under a bare "Question" or "Question 3", which a quiz and a memo both use.
    Question,
    Answers,
    AnswerKey,
    Facts,
    /// Where the author restates the answers: an introduction, a summary, a conclusion.
    Restatement,
    Argument,
    Discussion,
    /// Under a title that says that law follows.
    Law,
    Other,
}

#[derive(Clone, Copy)]
pub struct Title {
    pub number: Option<usize>,
    /// The text goes on in the same block, as in "Brief Answer: Yes."
    pub runs_in: bool,
}

pub struct Entry<'a> {
    /// The block's prose, after its title if it has one.
    pub text: Text<'a>,
    pub section: Section,
    pub title: Option<Title>,
    /// It is a question, a candidate or a key, and so no part of the law.
    pub claimed: bool,
}

impl<'a> Entry<'a> {
    pub fn marker(&self) -> Option<&'a str> {
        self.text.block.marker.as_deref()
    }

    pub fn is_heading(&self) -> bool {
        matches!(self.text.block.kind, BlockKind::Heading(_))
    }
}

pub struct Outline<'a> {
    /// The blocks that a reader reads: no page numbers, tables of contents or code.
    pub entries: Vec<Entry<'a>>,
    /// Words such as "Issues" and "Argument" head a README too. They count only in legal writing.
    pub is_legal: bool,
}

impl<'a> Outline<'a> {
    pub fn new(document: &'a Document) -> Self {
        let mut entries = Vec::new();
        let (mut section, mut level) = (Section::Other, None);
        // The section that goes on after a subsection's own facts, law or conclusion.
        let mut enclosing = None;
        for block in document.running_text() {
            let text = Text::whole(block);
            let own_level = if let BlockKind::Heading(level) = block.kind { level } else { None };
            let is_deeper = own_level.zip(level).is_some_and(|(own, level)| own > level);
            if let Some((titled, number, rest)) =
                title(&text).filter(|_| block.kind != BlockKind::TableCell)
            {
                let runs_in = !rest.is_empty();
                entries.push(Entry {
                    text: rest,
                    section: titled,
                    title: Some(Title { number, runs_in }),
                    claimed: false,
                });
                if runs_in
                    && !matches!(titled, Section::Questions | Section::Question)
                    && own_level.is_none()
                {
                    continue;
                }
                let outer = enclosing.or(Some(section)
                    .filter(|&section| matches!(section, Section::Argument | Section::Discussion)));
                enclosing =
                    outer.filter(|_| is_deeper || own_level.is_none() && block.marker.is_some());
                level = if enclosing.is_some() { level } else { own_level };
                section = titled;
                continue;
            }
            if matches!(block.kind, BlockKind::Heading(_)) {
                let is_item = is_question(&block.prose) || is_yes_or_no(&block.prose);
                let stays = match section {
                    Section::Questions => is_item || is_deeper,
                    // A terse answer with no full stop looks like a heading.
                    Section::Answers => {
                        is_item
                            || is_deeper
                            || own_level.is_none()
                                && entries.last().is_some_and(|last: &Entry| last.text.is_empty())
                    }
                    Section::Question | Section::AnswerKey => {
                        is_item || is_deeper || own_level.is_none()
                    }
                    Section::Argument | Section::Discussion => {
                        own_level.is_none()
                            || is_deeper
                            || block.marker.is_some()
                            || is_point(&block.prose)
                    }
                    Section::Facts | Section::Restatement => {
                        enclosing.is_none()
                            && (is_deeper || own_level.is_none() && block.marker.is_some())
                    }
                    Section::Law | Section::Other => false,
                };
                if is_point(&block.prose) {
                    (section, enclosing) = (Section::Argument, None);
                } else if !stays {
                    section = enclosing.take().unwrap_or(Section::Other);
                }
            }
            entries.push(Entry { text, section, title: None, claimed: false });
        }
        Self { entries, is_legal: document.is_legal_writing() }
    }
}

pub fn is_law(entry: &Entry) -> bool {
    let is_memo_header =
        pattern!(r"(?i)^(?:to|from|date|re|cc|subject):").is_match(entry.text.as_str());
    let is_authors =
        matches!(entry.section, Section::Facts | Section::Restatement | Section::AnswerKey);
    // Plain text in capitals looks like a heading, however long it is.
    let is_title = entry.is_heading() && entry.text.range.len() < 200;
    !(entry.claimed || entry.text.is_empty() || is_title || is_authors || is_memo_header)
}

pub fn is_point(text: &str) -> bool {
    point_label_end(text).is_some()
}

/// The length of "POINT II: ".
pub fn point_label_end(text: &str) -> Option<usize> {
    pattern!(
        r"^(?:POINT|Point) (?:[IVX]+|\d+|(?i:one|two|three|four|five|six))\b[.:]? ?(?:[—–-] )?"
    )
    .find(text)
    .map(|label| label.end())
}

/// A section's title, alone in its block or run in before the text.
fn title<'a>(text: &Text<'a>) -> Option<(Section, Option<usize>, Text<'a>)> {
    let parts = pattern!(
        r"(?i)^(?:(?:part|section) \w{1,4}[.:] |\d[\d.]{0,5} )?(?<name>[a-z(][a-z()’'/& -]{1,70}?)",
        r"(?: (?:no\. ?|#)?(?<number>\d+|[ivx]{1,4}|one|two|three|four|five|six))?",
        r"(?: \(\d+ \w+\))?(?:$|[:.)](?: |$)| [—–-] |—)",
    )
    .captures(text.as_str())
    .or_else(|| pattern!(r"^(?<name>Q)(?<number>\d+)(?:$|[:.)](?: |$))").captures(text.as_str()))?;
    let name = words(&parts["name"]).collect::<Vec<_>>().join(" ");
    let number = parts
        .name("number")
        .map(|number| number.as_str())
        .or(text.block.marker.as_deref())
        .and_then(ordinal);
    Some((section_named(&name)?, number, text.after(parts.get(0)?.end())))
}

fn section_named(name: &str) -> Option<Section> {
    let sections = [
        (Section::Question, pattern!(r"^(?:q|questions?|problem|hypothetical)$")),
        (
            Section::Questions,
            pattern!(
                r"^(?:the )?(?:(?:\w+ s |\w+s )?(?:counter ?|re)?statement of (?:the )?)?(?:legal )?(?:questions?|issues?)(?: s)?",
                r"(?: (?:presented|involved|raised|to be decided))?(?: (?:for review|on appeal))?$",
            ),
        ),
        (
            Section::AnswerKey,
            pattern!(r"^(?:answer key|key|solutions?|answers and explanations|correct answers)$"),
        ),
        (
            Section::Answers,
            pattern!(
                r"^(?:(?:brief|short|suggested|proposed|summary) )?answers?(?: s)?(?: to (?:question|issue))?$"
            ),
        ),
        (
            Section::Facts,
            pattern!(
                r"^(?:(?:counter ?)?statement(?: of (?:the )?(?:\w+ )?(?:facts|case)(?: and facts)?)?|(?:relevant |material )?facts|fact pattern",
                r"|(?:factual|procedural)(?: and \w+)? (?:background|history)|proceedings below)$",
            ),
        ),
        (
            Section::Restatement,
            pattern!(
                r"^(?:(?:conclusions?|recommendations?)(?: and [a-z ]+)?|introduction(?: and summary.*)?|preliminary statement|bottom line",
                r"|(?:executive )?summary(?: of (?:the )?arguments?)?|(?:prayer(?: for relief)?|relief (?:requested|sought)))$",
            ),
        ),
        (
            Section::Argument,
            pattern!(
                r"^(?:(?:legal |law and )?arguments?(?: and authorit\w+)?|(?:memorandum of )?points and authorities|reasons for (?:grant|deny)ing.*)$"
            ),
        ),
        (Section::Discussion, pattern!(r"^(?:legal |law and )?(?:discussion|analysis)$")),
        (
            Section::Law,
            pattern!(
                r"^(?:the )?(?:(?:applicable|governing|relevant|legal|statutory|regulatory)(?: and \w+)? )?",
                r"(?:law|rules?|statutes?|background|framework|standards?|explanation|authority|excerpt|passage|provisions?(?: involved)?)$",
            ),
        ),
    ];
    sections.into_iter().find(|(_, pattern)| pattern.is_match(name)).map(|(section, _)| section)
}
