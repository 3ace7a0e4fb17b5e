//! Questions presented, and the brief answers that a memo or a state's form gives to them.

use std::{collections::HashMap, mem};

use irac_plugin::{BlockKind, Text, pattern};

use crate::{
    Candidate, Item, Setting,
    outline::{Entry, Outline, Section},
    text::{is_question, is_yes_or_no, ordinal, words},
};

#[derive(Default)]
pub struct Memo<'a> {
    pub questions: Vec<Vec<Text<'a>>>,
    pub answers: Vec<Item<'a>>,
}

pub fn find<'a>(outline: &mut Outline<'a>) -> Memo<'a> {
    let title = |entry: &Entry| entry.text.block.prose[..entry.text.range.start].to_lowercase();
    let is_unmistakable = |entry: &Entry| {
        ["presented", "involved", "brief answer", "short answer"]
            .iter()
            .any(|name| title(entry).contains(name))
    };
    if !outline.is_legal && !outline.entries.iter().any(is_unmistakable) {
        return Memo::default();
    }
    let last_heading =
        outline.entries.iter().rposition(|entry| entry.is_heading() || entry.title.is_some());
    let mut reader = Reader { author: author(outline), ..Reader::default() };
    for (at, entry) in outline.entries.iter().enumerate() {
        let is_prose = !entry.claimed && entry.text.block.kind != BlockKind::Footnote;
        if is_prose
            && matches!(entry.section, Section::Questions | Section::Question | Section::Answers)
        {
            reader.read(at, entry, last_heading > Some(at));
        }
    }
    for at in reader.claimed {
        outline.entries[at].claimed = true;
    }
    if reader.memo.questions.is_empty() {
        let stated = pattern!(
            r"(?i)^the (?:\w+ )?(?:question|issue) (?:presented|here|on appeal|before th\w+ court|in this case)[^.]{0,30} is whether"
        );
        let sentences = outline.entries.iter().flat_map(|entry| entry.text.sentences());
        reader.memo.questions = sentences
            .filter(|sentence| stated.is_match(sentence.as_str()))
            .map(|sentence| vec![sentence])
            .collect();
    }
    reader.memo
}

#[derive(Default)]
struct Reader<'a> {
    memo: Memo<'a>,
    author: Option<Side>,
    claimed: Vec<usize>,
    /// The latest question with each number.
    numbered: HashMap<usize, usize>,
    /// The number that a title or a marker has given to the next question or answer.
    number: Option<usize>,
    /// Facts that lead up to a question, with their entries.
    preamble: Vec<(usize, Text<'a>)>,
    /// The question that an answer with no number belongs to.
    next_unanswered: usize,
    /// The last answer may go on in the next paragraph.
    answer_is_open: bool,
}

impl<'a> Reader<'a> {
    /// `section_is_closed` says that a heading follows. With none, the law may come straight after an answer.
    fn read(&mut self, at: usize, entry: &Entry<'a>, section_is_closed: bool) {
        let runs_in = entry.title.is_some_and(|title| title.runs_in);
        if let Some(title) = entry.title {
            // In "II. Brief Answer" the numeral counts sections, not answers.
            self.number = title.number.filter(|_| runs_in || entry.marker().is_none());
            self.answer_is_open = false;
            self.preamble.clear();
        } else if let Some(marker) = entry.marker() {
            self.number = ordinal(marker);
            self.answer_is_open = false;
            self.preamble.clear();
        }
        let (text, views) = split_views(&entry.text);
        let is_answer = entry.section == Section::Answers;
        let asks = text.sentences().next_back().is_some_and(|last| is_question(last.as_str()))
            || is_question(text.as_str());
        if text.is_empty() {
        } else if asks && !(is_answer && (runs_in || is_yes_or_no(text.as_str()))) {
            self.ask(at, text, is_answer);
        } else if is_answer
            && self.answer_is_open
            && !is_yes_or_no(text.as_str())
            && self.next_unanswered >= self.memo.questions.len()
        {
            let last =
                self.memo.answers.last_mut().filter(|_| section_is_closed && !entry.is_heading());
            if let Some(last) = last {
                last.candidates[0].text.push(text);
                self.claimed.push(at);
            }
        } else if is_answer && !is_placeholder(text.as_str()) || is_yes_or_no(text.as_str()) {
            let numbered =
                self.number.take().and_then(|number| self.numbered.get(&number).copied());
            let in_order = (is_answer && !runs_in).then_some(self.next_unanswered);
            self.answer(at, text, numbered.or(in_order));
            self.answer_is_open = !runs_in;
        } else if !entry.is_heading() {
            self.preamble.push((at, text));
        }
        for (view, answer) in views {
            self.claimed.push(at);
            let party = Side::named(&view);
            let is_reported = pattern!(
                r"(?i)court|below|judge|tribunal|agency|board|commission|would|answered|said"
            )
            .is_match(&view);
            if !is_reported && (self.author.is_none() || party.is_none() || party == self.author) {
                self.answer(at, answer, None);
            }
        }
    }

    fn ask(&mut self, at: usize, text: Text<'a>, among_answers: bool) {
        let (entries, mut question): (Vec<usize>, Vec<Text>) =
            mem::take(&mut self.preamble).into_iter().unzip();
        self.claimed.extend(entries.into_iter().chain([at]));
        self.answer_is_open = false;
        let is_known =
            self.number.map_or(self.next_unanswered < self.memo.questions.len(), |number| {
                self.numbered.contains_key(&number)
            });
        // An author may repeat each question above its answer.
        if among_answers && is_known {
            return;
        }
        let listed: Vec<_> = pattern!(r"(?i)(?:[;,:]? (?:and |or )?|^)\((\d)\) (whether)")
            .captures_iter(text.as_str())
            .collect();
        for (index, found) in listed.iter().enumerate() {
            let end = listed
                .get(index + 1)
                .and_then(|next| next.get(0))
                .map_or(text.range.len(), |next| next.start());
            self.number = ordinal(&found[1]);
            self.add_question(vec![text.part(found.get(2).map_or(0, |word| word.start())..end)]);
        }
        if listed.is_empty() {
            question.push(text);
            self.add_question(question);
        }
    }

    fn add_question(&mut self, question: Vec<Text<'a>>) {
        self.numbered.extend(self.number.take().map(|number| (number, self.memo.questions.len())));
        self.memo.questions.push(question);
    }

    /// To the given question, or else to the last.
    fn answer(&mut self, at: usize, text: Text<'a>, question: Option<usize>) {
        let Some(last) = self.memo.questions.len().checked_sub(1) else { return };
        let question = question.unwrap_or(last).min(last);
        self.next_unanswered = question + 1;
        self.claimed.push(at);
        let candidates = vec![Candidate { label: None, text: vec![text] }];
        self.memo.answers.push(Item {
            question: self.memo.questions[question].clone(),
            candidates,
            setting: Setting::Answer,
        });
    }
}

fn is_placeholder(text: &str) -> bool {
    pattern!(r"(?i)^(?:\[.*\]|tbd|todo|n/a)\.?$").is_match(text)
}

/// Takes `Appellant answers "yes"` and its like off the end of a text. Each comes back as who says
/// it, and the words from the yes or no on.
fn split_views<'a>(text: &Text<'a>) -> (Text<'a>, Vec<(String, Text<'a>)>) {
    let view = pattern!(
        r#"(?:^|[.?"”] )(?<who>[A-Z][^.?:"“”]{1,70}?\b(?i:answer(?:s|ed)?|says|said|states|responds|below))[:,]? ?"#,
        r#"(?:(?:this|the) question,? )?(?<answer>["“']?(?i:yes|no)\b)"#,
    );
    let found: Vec<_> = view
        .captures_iter(text.as_str())
        .filter_map(|parts| parts.name("who").zip(parts.name("answer")))
        .collect();
    let start = |at: usize| found.get(at).map_or(text.range.len(), |(who, _)| who.start());
    let views = found
        .iter()
        .enumerate()
        .map(|(at, (who, answer))| (who.as_str().into(), text.part(answer.start()..start(at + 1))));
    (text.part(0..start(0)), views.collect())
}

#[derive(Clone, Copy, PartialEq)]
enum Side {
    Appealing,
    Responding,
}

impl Side {
    fn named(text: &str) -> Option<Self> {
        words(text).find_map(|word| match word.trim_end_matches('s') {
            "appellant" | "petitioner" => Some(Self::Appealing),
            "appellee" | "respondent" => Some(Self::Responding),
            _ => None,
        })
    }
}

/// A form gives both sides' answers, and the cover says whose brief it is.
fn author(outline: &Outline) -> Option<Side> {
    let cover = pattern!(
        r"(?i)^(?:\w+ )?brief (?:of|for|on behalf of) .{0,60}$|^.{0,40}[’']s? (?:\w+ )?brief\b.{0,20}$"
    );
    outline.entries.iter().map(|entry| entry.text.block.prose.as_str()).find_map(|prose| {
        let is_counter = pattern!(r"(?i)^\(?counter[ -]?\)?statement").is_match(prose);
        if is_counter { Some(Side::Responding) } else { Side::named(cover.find(prose)?.as_str()) }
    })
}
