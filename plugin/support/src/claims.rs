//! Has the model judge each cited statement against its source.

use std::collections::HashMap;

use irac_plugin::{
    Block, BlockKind, Document, Finding, Severity, Text,
    answers::{self, Candidate, Judgement, Question, Verdict},
    authorities::Excerpt,
    pattern,
};

use crate::{
    ByBlock, Cited, Fault, quotes,
    source::{Place, Source},
};

pub const CONTRADICTED: Fault =
    ("support/contradicted", "A statement that its source seems to contradict");
pub const NOT_FOUND: Fault =
    ("support/not-found", "A statement on which its source seems to say nothing");

const FEWEST_WORDS: usize = 5;
/// A pin that is one page out is no reason to miss the passage.
const LEEWAY_PAGES: u32 = 1;

/// What a citation's signal promises of its source.
#[derive(Clone, Copy, PartialEq)]
enum Promise {
    /// No signal, *accord* or *e.g.*
    States,
    /// *See* and *see also*: the statement may be a step away.
    Implies,
    /// *But see* and *contra*
    Denies,
    /// *Cf.*, *compare* and *see generally*
    Nothing,
}

impl Promise {
    fn of(signal: &str) -> Option<Self> {
        let found = pattern!(r"(?i)\b(?:(but see|contra)|(cf\.|compare|see generally|with)|(see)|accord|e\.g\.)(?:,? (?:also|e\.g\.))*,? ?$").captures(signal)?;
        let kinds = [Self::Denies, Self::Nothing, Self::Implies].into_iter().zip(1..);
        Some(
            kinds
                .into_iter()
                .find(|&(_, group)| found.get(group).is_some())
                .map_or(Self::States, |(kind, _)| kind),
        )
    }
}

struct Claim<'a> {
    text: Text<'a>,
    promise: Promise,
    source: &'a Source,
    place: &'a Place,
}

/// "The Court held that X" says X.
fn without_report<'a>(text: &Text<'a>) -> Text<'a> {
    let report = pattern!(
        r"^[,:]? ?(?:.{0,80}?\b(?:held|holds?|holding|ruled|concluded|concluding|explained|explaining|noted|noting|stated|stating|states|provides|recognized|recognizing|found|finding) that )?"
    );
    text.after(report.find(text.as_str()).map_or(0, |report| report.end()))
}

fn claims<'a>(block: &'a Block, cited: &'a [Cited<'a>]) -> Vec<Claim<'a>> {
    let (whole, mut claims) = (Text::whole(block), Vec::new());
    let main: Vec<&Cited> = cited.iter().filter(|one| !one.citation.is_subordinate).collect();
    // The last stretch of prose, which a string of citations goes on being about.
    let (mut statement, mut promise, mut read): (Option<Text>, _, _) = (None, Promise::States, 0);
    for (at, one) in main.iter().enumerate() {
        let (range, end) = (&one.citation.text.range, one.citation.end);
        let between = whole.part(read.min(range.start)..range.start);
        read = read.max(end);
        let tail = &between.as_str()
            [between.as_str().floor_char_boundary(between.range.len().saturating_sub(30))..];
        let signal = Promise::of(tail);
        let mut sentences = between
            .sentences()
            .rev()
            .filter(|text| text.as_str().split(' ').count() >= FEWEST_WORDS);
        let in_string =
            at > 0 && between.range.len() < 20 && between.as_str().starts_with([';', ',']);
        promise = signal.unwrap_or(if in_string { promise } else { Promise::States });
        // "In Ames, the court held …" and "Under Rule 56, …"
        let rest = whole.part(
            end.min(block.prose.len())
                ..main
                    .get(at + 1)
                    .map_or(block.prose.len(), |next| next.citation.text.range.start.max(end)),
        );
        let leads = pattern!(r"(?:^|[.”] )(?:In|Under)$").is_match(tail)
            || rest.as_str().starts_with(|letter: char| letter.is_lowercase());
        let following = rest.sentences().next().filter(|_| leads).map(|text| without_report(&text));
        let is_fact = |text: &Text| {
            text.as_str().starts_with(char::is_lowercase) && text.range.start == rest.range.start
        };
        statement = match leads {
            true => following.filter(|text| !is_fact(text)),
            false if in_string => statement,
            false => sentences.next().filter(|text| between.range.end - text.range.end <= 20).map(
                |text| {
                    let signal = pattern!(
                        r"(?i)[,;:]? (?:but )?(?:see|cf\.|accord)(?:,? (?:also|e\.g\.))*,?$"
                    )
                    .find(text.as_str());
                    without_report(
                        &text.part(0..signal.map_or(text.range.len(), |signal| signal.start())),
                    )
                },
            ),
        };
        let Some((source, place)) = &one.source else { continue };
        let parenthetical = pattern!(r"^ (?:\([^()]*\) )?\((\w+ing that [^()]*)\)")
            .captures(&block.prose[range.end..end]);
        let described = parenthetical.and_then(|found| found.get(1)).map(|inner| {
            without_report(&whole.part(range.end + inner.start()..range.end + inner.end()))
        });
        // A parenthetical says what the source is cited for better than the sentence does.
        let (text, promise) =
            described.map_or((statement.clone(), promise), |text| (Some(text), Promise::States));
        let is_own_words = |text: &Text| {
            2 * quotes::inline(text).iter().map(|quoted| quoted.range.len()).sum::<usize>()
                < text.range.len()
                && !text.as_str().ends_with('”')
        };
        let text = text.filter(|text| {
            promise != Promise::Nothing
                && text.as_str().split(' ').count() >= FEWEST_WORDS
                && is_own_words(text)
        });
        claims.extend(text.map(|text| Claim { text, promise, source, place }));
    }
    claims
}

pub fn check(document: &Document, by_block: &ByBlock) -> Vec<Finding> {
    let blocks = document.running_text().filter(|block| block.kind != BlockKind::Quotation);
    let claims: Vec<Claim> = blocks
        .filter_map(|block| Some(claims(block, by_block.get(&block.span.start)?)))
        .flatten()
        .collect();
    if claims.is_empty() {
        return Vec::new();
    }
    // Each background, and the numbers of its paragraphs in their source.
    let (mut backgrounds, mut numbers, mut known) =
        (Vec::new(), Vec::<Vec<usize>>::new(), HashMap::new());
    let question = |Claim { text, source, place, .. }: &Claim| {
        let background = *known.entry((source.id, (*place).clone())).or_insert_with(|| {
            let cited = source.passage(place, LEEWAY_PAGES);
            backgrounds.push(
                cited.iter().map(|&at| source.paragraphs[at].text.clone()).collect::<Vec<_>>(),
            );
            numbers.push(cited);
            numbers.len() as u32 - 1
        });
        Question {
            background,
            text: String::new(),
            candidates: vec![Candidate { label: None, text: text.as_str().into() }],
            exactly_one: false,
        }
    };
    let questions: Vec<Question> = claims.iter().map(question).collect();
    let judgements = answers::judge(&backgrounds, &questions).into_iter().flatten();
    let judged = claims.iter().zip(&questions).zip(judgements);
    judged
        .filter_map(|((claim, question), judgement)| {
            finding(claim, &numbers[question.background as usize], &judgement)
        })
        .collect()
}

fn finding(
    Claim { text, promise, source, .. }: &Claim,
    numbers: &[usize],
    judgement: &Judgement,
) -> Option<Finding> {
    let name = &source.name;
    let ((code, _), severity, message) = match (promise, judgement.verdict) {
        (Promise::Denies, Verdict::LikelyCorrect) => (
            CONTRADICTED,
            Severity::Information,
            format!("The signal says that {name} disagrees, and it seems to agree."),
        ),
        (Promise::States | Promise::Implies, Verdict::LikelyIncorrect) => {
            (CONTRADICTED, Severity::Warning, format!("{name} seems to say otherwise."))
        }
        (Promise::States, Verdict::Unclear) if judgement.passage.is_empty() => (
            NOT_FOUND,
            Severity::Information,
            format!("irac found nothing about this where {name} is cited."),
        ),
        _ => return None,
    };
    let excerpt = |excerpt: &answers::Excerpt| Excerpt {
        source: source.id,
        paragraph: numbers[excerpt.paragraph as usize] as u32,
        span: excerpt.span,
    };
    Some(Finding {
        probability: Some(judgement.probability),
        sources: judgement.passage.iter().map(excerpt).collect(),
        subject: Some(judgement.subject),
        ..Finding::new(text.span(), code, severity, message)
    })
}
