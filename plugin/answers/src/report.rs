//! Has the host judge what was found, and words the findings.

use std::collections::HashMap;

use irac_plugin::{
    Code, Finding, Related, Severity, Span, Text,
    answers::{self, Judgement, Question, Verdict},
};

use crate::background::Background;
use irac_outline::{
    Item, Setting,
    key::Key,
    outline::Outline,
    quiz::{Quiz, states_law},
    text::{joined, span_of},
};

const VERDICTS: [Verdict; 3] = [Verdict::LikelyCorrect, Verdict::LikelyIncorrect, Verdict::Unclear];

fn code(verdict: Verdict) -> (&'static str, Severity, &'static str) {
    match verdict {
        Verdict::LikelyCorrect => {
            ("answer/likely-correct", Severity::Information, "The law supports this answer")
        }
        Verdict::LikelyIncorrect => {
            ("answer/likely-incorrect", Severity::Warning, "The law is against this answer")
        }
        Verdict::Unclear => {
            ("answer/unclear", Severity::Information, "The law does not settle this answer")
        }
    }
}

pub fn codes() -> Vec<Code> {
    VERDICTS
        .map(code)
        .map(|(id, _, summary)| Code { id: id.into(), summary: summary.into() })
        .into()
}

pub fn findings<'a>(outline: &Outline<'a>, items: &[Item<'a>]) -> Vec<Finding> {
    let mut findings = Vec::new();
    let (mut quizzes, mut others) = (Vec::new(), Vec::new());
    for item in items {
        match &item.setting {
            Setting::Quiz(Quiz { key: Some(key), .. }) => findings.extend(keyed(item, key)),
            Setting::Quiz(quiz) => quizzes.push((item, quiz)),
            Setting::Answer | Setting::Heading => others.push(item),
        }
    }

    let mut backgrounds = Vec::new();
    let mut asked = Vec::new();
    let mut shared = HashMap::new();
    for (item, quiz) in quizzes {
        let background = *shared.entry(&quiz.nearby).or_insert_with(|| {
            backgrounds.push(Background::of(
                quiz.nearby.iter().flat_map(|range| &outline.entries[range.clone()]),
            ));
            backgrounds.len() - 1
        });
        asked.push((item, background));
    }
    if !others.is_empty() {
        let own_words = others.iter().flat_map(|item| &item.candidates[0].text).map(Text::as_str);
        backgrounds.push(
            Background::of(outline.entries.iter())
                .without_argument(own_words)
                .with_authorities(others.iter().copied()),
        );
        asked.extend(others.iter().map(|&item| (item, backgrounds.len() - 1)));
    }
    let mut judged = judge(&backgrounds, &asked);

    // Where the nearest law says nothing of a quiz's question, other law or an authority may, or a rule in the question itself.
    let whole_document = |_: &Item<'a>| None;
    let own_rules = |item: &Item<'a>| {
        let facts = item.question.iter().flat_map(Text::sentences).rev().skip(1);
        Some(Background::new(
            facts.filter(states_law).collect::<Vec<_>>().into_iter().rev().collect(),
        ))
    };
    for fallback in [&whole_document as &dyn Fn(&Item<'a>) -> Option<Background<'a>>, &own_rules] {
        let is_open = |&at: &usize| {
            matches!(asked[at].0.setting, Setting::Quiz(_))
                && judged[at]
                    .iter()
                    .all(|judgement| judgement.evidence.is_empty() && judgement.sources.is_empty())
        };
        let open: Vec<usize> = (0..asked.len()).filter(is_open).collect();
        if open.is_empty() {
            break;
        }
        let mut backgrounds = vec![
            Background::of(outline.entries.iter())
                .with_authorities(open.iter().map(|&at| asked[at].0)),
        ];
        let mut again = |item| {
            (
                item,
                fallback(item).map_or(0, |own| {
                    backgrounds.push(own);
                    backgrounds.len() - 1
                }),
            )
        };
        let again: Vec<_> = open.iter().map(|&at| again(asked[at].0)).collect();
        open.into_iter()
            .zip(judge(&backgrounds, &again))
            .for_each(|(at, findings)| judged[at] = findings);
    }
    findings.extend(judged.into_iter().flatten());
    findings
}

/// Each item comes with the index of its background.
fn judge(backgrounds: &[Background], asked: &[(&Item, usize)]) -> Vec<Vec<Finding>> {
    if asked.is_empty() {
        return Vec::new();
    }
    let question = |&(item, background): &(&Item, usize)| Question {
        background: background as u32,
        text: if matches!(item.setting, Setting::Heading) {
            String::new()
        } else {
            joined(&item.question)
        },
        candidates: item
            .candidates
            .iter()
            .map(|candidate| answers::Candidate {
                label: candidate.label.clone(),
                text: joined(&candidate.text),
            })
            .collect(),
        exactly_one: matches!(item.setting, Setting::Quiz(Quiz { exactly_one: true, .. })),
    };
    let paragraphs: Vec<_> = backgrounds.iter().map(Background::paragraphs).collect();
    let judgements = answers::judge(&paragraphs, &asked.iter().map(question).collect::<Vec<_>>());
    let findings = |(&(item, background), judgements): (&(&Item, usize), Vec<Judgement>)| {
        judgements
            .iter()
            .enumerate()
            .map(|(at, judgement)| judged(item, at, judgement, &backgrounds[background]))
            .collect()
    };
    asked.iter().zip(judgements).map(findings).collect()
}

fn judged(
    item: &Item,
    candidate: usize,
    judgement: &Judgement,
    background: &Background,
) -> Finding {
    let chance = format!(
        "{}% chance that it is right",
        (100.0 * judgement.probability).round().clamp(1.0, 99.0)
    );
    let message = match judgement.verdict {
        Verdict::LikelyCorrect if judgement.is_corrected => "Correct, by your correction.".into(),
        _ if judgement.is_corrected => "Incorrect, by your correction.".into(),
        Verdict::LikelyCorrect => format!("Likely correct: {chance}."),
        Verdict::LikelyIncorrect => format!("Likely incorrect: {chance}."),
        Verdict::Unclear if judgement.passage.is_empty() => {
            "Unclear: irac found no law by which to judge it.".into()
        }
        Verdict::Unclear => format!("Unclear: {chance}."),
    };
    let evidence =
        judgement.passage.iter().filter_map(|excerpt| background.in_document(excerpt)).collect();
    Finding {
        probability: (!judgement.is_corrected).then_some(judgement.probability),
        sources: judgement
            .passage
            .iter()
            .filter_map(|excerpt| background.in_authority(excerpt))
            .collect(),
        subject: Some(judgement.subject),
        ..finding(item, candidate, judgement.verdict, message, evidence)
    }
}

fn keyed(item: &Item, key: &Key) -> impl Iterator<Item = Finding> {
    (0..item.candidates.len()).map(|at| {
        let (verdict, message) = if at == key.option {
            (Verdict::LikelyCorrect, "Correct, by the answer key.")
        } else {
            (Verdict::LikelyIncorrect, "Incorrect, by the answer key.")
        };
        finding(item, at, verdict, message.into(), vec![key.source.span()])
    })
}

fn finding(
    item: &Item,
    candidate: usize,
    verdict: Verdict,
    message: String,
    evidence: Vec<Span>,
) -> Finding {
    let (code, severity, _) = code(verdict);
    let span = span_of(&item.candidates[candidate].text).expect("a candidate has text");
    let related = span_of(&item.question).map(|span| Related { span, label: "Question".into() });
    Finding {
        evidence,
        related: Vec::from_iter(related),
        ..Finding::new(span, code, severity, message)
    }
}
