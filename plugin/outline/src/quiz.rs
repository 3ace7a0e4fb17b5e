//! Multiple-choice questions, each with its facts and the law that stands nearest to it.

use std::ops::Range;

use irac_plugin::{BlockKind, Text, pattern};

use crate::{
    Item, Setting,
    key::{self, Key},
    options::{List, lists},
    outline::{Entry, Outline, Section, is_law},
    text::{ends_with_any, label, words},
};

/// How many paragraphs of facts can come between a question's number and its stem.
const PARAGRAPHS_OF_FACTS: usize = 5;

pub struct Quiz<'a> {
    pub key: Option<Key<'a>>,
    /// The entries whose law is tried first. Questions that share it have the same ranges.
    pub nearby: [Range<usize>; 2],
    pub exactly_one: bool,
}

struct Question<'a> {
    /// From its title or number to the end of its options.
    entries: Range<usize>,
    number: Option<usize>,
    /// Under "Question 3".
    is_titled: bool,
    list: List<'a>,
}

pub fn find<'a>(outline: &mut Outline<'a>) -> Vec<Item<'a>> {
    let questions = questions(outline);
    if questions.is_empty() {
        return Vec::new();
    }
    let entries = &mut outline.entries;
    let starts: Vec<usize> =
        questions.iter().map(|question| question.entries.start).chain([entries.len()]).collect();
    let ends: Vec<usize> =
        [0].into_iter().chain(questions.iter().map(|question| question.entries.end)).collect();
    let mut items = Vec::new();
    for (at, mut question) in questions.into_iter().enumerate() {
        let text = claim_question(entries, &question);
        let key = key::ticked(&mut question.list.options)
            .or(claim_key(&mut entries[question.entries.end..starts[at + 1]]));
        items.push((question, text, key));
    }
    let mut listed = key::listed(entries);

    // Law comes either before the questions that it is for, or after them.
    let gaps: Vec<Range<usize>> =
        ends.into_iter().zip(starts).map(|(start, end)| start..end).collect();
    let size = |gap: &Range<usize>| {
        entries[gap.clone()]
            .iter()
            .filter(|entry| is_law(entry))
            .map(|entry| entry.text.range.len())
            .sum()
    };
    let sizes: Vec<usize> = gaps.iter().map(size).collect();
    let law_comes_first = sizes[0] >= sizes[sizes.len() - 1];
    let with_law: Vec<usize> = (0..gaps.len()).filter(|&gap| sizes[gap] > 0).collect();
    let item =
        |(at, (question, text, key)): (usize, (Question<'a>, Vec<Text<'a>>, Option<Key<'a>>))| {
            let after = with_law.partition_point(|&gap| gap <= at);
            let nearest = if law_comes_first { after.checked_sub(1) } else { Some(after) };
            let shared = nearest
                .and_then(|nearest| with_law.get(nearest))
                .map_or(0..0, |&gap| gaps[gap].clone());
            let own = if size(&question.entries) > 0 { question.entries } else { 0..0 };
            let key = key
                .or_else(|| listed.remove(&question.number.unwrap_or(at + 1)))
                .filter(|key| key.option < question.list.options.len());
            let several =
                pattern!(r"(?i)all that apply|(?:select|choose) (?:all|two|three)|one or more")
                    .is_match(question.list.stem.1.as_str());
            Item {
                question: text,
                candidates: question.list.options,
                setting: Setting::Quiz(Quiz { key, nearby: [shared, own], exactly_one: !several }),
            }
        };
    items.into_iter().enumerate().map(item).collect()
}

fn questions<'a>(outline: &Outline<'a>) -> Vec<Question<'a>> {
    let entries = &outline.entries;
    let mut lists = lists(entries);
    lists.retain(|list| {
        !matches!(entries[list.stem.0].section, Section::Questions | Section::AnswerKey)
            && !list.stem.1.is_empty()
    });
    let is_exam_title = |entry: &Entry| {
        entry.is_heading()
            && words(&entry.text.block.prose)
                .any(|word| matches!(&*word, "quiz" | "exam" | "examination" | "choice"))
    };
    let is_exam = entries.iter().take(5).any(is_exam_title)
        || lists
            .iter()
            .any(|list| list.is_lettered && !list.is_chained() && asks(list.stem.1.as_str()));

    let mut questions: Vec<Question> = Vec::new();
    let (mut scanned, mut title) = (0, None);
    for list in lists {
        for (at, entry) in entries.iter().enumerate().take(list.stem.0 + 1).skip(scanned) {
            if entry.section == Section::Question && entry.title.is_some() {
                title = Some(at);
            } else if entry.is_heading()
                && !matches!(entry.section, Section::Question | Section::Law | Section::Facts)
            {
                title = None;
            }
        }
        scanned = list.stem.0 + 1;
        let earliest = questions.last().map_or(0, |previous| previous.entries.end);
        let number_of = |at: usize| {
            entries[at]
                .marker()
                .filter(|marker| !marker.starts_with('('))
                .and_then(|marker| label(marker).parse().ok())
        };
        let reach =
            (earliest.max(title.unwrap_or(0))..=list.stem.0).rev().take(PARAGRAPHS_OF_FACTS + 1);
        let numbered = reach
            .clone()
            .find(|&at| number_of(at).is_some() || entries[at].is_heading() && at < list.stem.0)
            .filter(|&at| number_of(at).is_some());
        let titled = title.filter(|&at| {
            numbered.is_none() || entries[at].title.is_some_and(|title| title.number.is_some())
        });
        let start = titled.or(numbered).unwrap_or(list.stem.0);
        let number = titled.map_or_else(|| number_of(start), |at| entries[at].title?.number);
        let question = Question {
            entries: start..list.entries.end,
            number,
            is_titled: titled.is_some(),
            list,
        };
        if !question.has_options(outline, is_exam) {
            continue;
        }
        // Under one title, an earlier list that asks nothing was part of the law or the facts.
        if start < earliest
            && questions
                .pop_if(|previous| {
                    !asks(previous.list.stem.1.as_str()) || !previous.list.is_lettered
                })
                .is_none()
        {
            if question.list.is_lettered
                && question.list.stem.0 >= earliest
                && !question.list.is_chained()
            {
                questions.push(Question {
                    entries: question.list.stem.0..question.entries.end,
                    number: None,
                    ..question
                });
            }
            continue;
        }
        questions.push(question);
    }
    questions
}

fn asks(stem: &str) -> bool {
    ends_with_any(stem, &['?'])
        || pattern!(r"\? \(?(?:Select|Choose|Pick|Mark) ").is_match(stem)
        || stem.contains("EXCEPT")
        || stem.contains("___")
        || stem.to_lowercase().contains("which of the")
}

impl Question<'_> {
    /// Statutes, contracts and READMEs are full of lists with the same shape.
    fn has_options(&self, outline: &Outline, is_exam: bool) -> bool {
        let (list, stem) = (&self.list, self.list.stem.1.as_str());
        let entry = &outline.entries[list.stem.0];
        if list.is_chained() && !(self.is_titled && list.is_lettered && asks(stem))
            || entry.section == Section::Argument
        {
            return false;
        }
        if self.is_titled {
            return list.is_lettered || self.number.is_some() || outline.is_legal && asks(stem);
        }
        let is_open = !ends_with_any(stem, &['.']) || stem.ends_with("..") || stem.ends_with(". .");
        let has_facts = list
            .stem
            .1
            .sentences()
            .rev()
            .skip(1)
            .any(|sentence| sentence.as_str().split(' ').count() > 5)
            || self.entries.start < list.stem.0;
        let is_hypothetical =
            has_facts && !stem.contains("shall") && outline.is_legal && list.options.len() >= 3;
        match (list.is_lettered, self.number.is_some()) {
            _ if entry.is_heading() && !asks(stem) => false,
            (true, true) => {
                asks(stem) || is_open && (is_exam || is_hypothetical && !states_law(&list.stem.1))
            }
            (true, false) => {
                asks(stem)
                    && (outline.is_legal || list.options.len() >= 3 && stem.contains("following"))
            }
            (false, true) => asks(stem) && outline.is_legal || is_exam && is_open,
            (false, false) => asks(stem) && is_exam,
        }
    }
}

/// Whether a paragraph before a stem is a rule and not the facts, when no title says which.
pub fn states_law(text: &Text) -> bool {
    let is_general = |sentence: &Text| {
        let cue = pattern!(r"\b(?:must|may|unless|provides|requires|cannot|liable|entitled)\b");
        let is_personal = pattern!(r"(?i)\b(?:he|she|him|her)\b").is_match(sentence.as_str());
        sentence.as_str().contains(" shall ") || cue.is_match(sentence.as_str()) && !is_personal
    };
    let (rules, all) = (text.sentences().filter(is_general).count(), text.sentences().count());
    rules > 0 && (3 * rules >= all || rules >= 3)
        || pattern!(r"^\(\w{1,3}\) ").is_match(text.as_str())
}

/// The question's own words. Law that is set out among them is left for the background.
fn claim_question<'a>(entries: &mut [Entry<'a>], question: &Question<'a>) -> Vec<Text<'a>> {
    let (stem_at, stem) = question.list.stem.clone();
    let mut text = Vec::new();
    for (at, entry) in entries.iter_mut().enumerate().take(stem_at).skip(question.entries.start) {
        let is_quoted = entry.text.block.kind == BlockKind::Quotation
            && stem.block.kind != BlockKind::Quotation;
        let is_provision = at > question.entries.start
            && entry.marker().is_some_and(|marker| !marker.starts_with(['I', 'V']));
        let is_rule = entry.section == Section::Law
            || is_quoted
            || is_provision
            || states_law(&entry.text)
            || entry.text.as_str().ends_with(':');
        entry.claimed = entry.section == Section::Facts || !is_rule;
        if entry.claimed && !entry.text.is_empty() && !entry.is_heading() {
            text.push(entry.text.clone());
        }
    }
    entries[stem_at..question.entries.end].iter_mut().for_each(|entry| entry.claimed = true);
    text.push(stem);
    text
}

/// Looks for a key in what follows the options. The discussion of the options goes with it.
fn claim_key<'a>(following: &mut [Entry<'a>]) -> Option<Key<'a>> {
    let discusses = pattern!(
        r"(?i)\b(?:choice|option|answer)s? \(?[a-h]\b[^ ]|\b(?:choice|option|answer)s? [b-h] |\b[a-h]\)? (?:is|are) (?:in)?(?:correct|wrong)"
    );
    let mut found = None;
    for entry in following {
        let is_answer = entry.section == Section::Answers;
        let is_listed = entry.marker().unwrap_or(entry.text.as_str()).starts_with(char::is_numeric);
        if entry.section == Section::AnswerKey && entry.title.is_some() && entry.text.is_empty()
            || is_answer && is_listed
        {
            break;
        }
        let key = key::stated(entry).or_else(|| key::bare(entry).filter(|_| is_answer));
        entry.claimed |=
            key.is_some() || found.is_some() && discusses.is_match(entry.text.as_str());
        found = found.or(key);
    }
    found
}
