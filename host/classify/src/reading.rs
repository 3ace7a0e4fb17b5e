//! The ways to read a background: each turns a candidate into pairs of texts for the model.

use anyhow::Result;
use irac_encoder::Tokenizer;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::{
    Excerpt,
    claim::{Claim, Statement, split_stem},
    inquiry::{Inquiry, Probe, View},
    passage::{self, Passages},
    search::{Index, Terms, terms},
};

/// The paper's windows, in words.
const WINDOW: usize = 200;
const STRIDE: usize = 150;
/// A passage that shares fewer terms with the question and the candidate is about something else.
const FEWEST_SHARED_TERMS: usize = 2;
/// The same, as a share of their terms. It keeps 97% of the starter set, and 7% of it with its backgrounds swapped.
const LEAST_SHARE_OF_TERMS: f32 = 0.2;
/// A question with more terms than this counts for no more in the search.
const MOST_TERMS_OF_FACTS: f32 = 40.0;
/// Of a very long question's parts, this many are read with each part of a very long candidate.
const MOST_QUESTION_PARTS: usize = 8;

#[derive(
    Clone,
    Copy,
    Debug,
    Deserialize,
    Serialize,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
    strum::VariantArray,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Reading {
    /// Only the clauses that bear most on the candidate, in three views.
    BestPassage,
    /// The same passage, with the candidate read whole.
    SinglePass,
    /// The background and the question, joined and cut into windows.
    SimpleWindows,
    /// The whole question with each window of the background, weighted by the window's relevance.
    ComplexWindows,
    /// The same with equal weights, as in the authors' code.
    ComplexWindowsEqual,
}

impl Reading {
    /// Training needs a score that is a weighted mean of the model's outputs.
    pub fn in_training(self) -> Self {
        if self == Self::BestPassage { Self::SinglePass } else { self }
    }
}

/// Law that is read in one go.
struct Law {
    text: String,
    passage: Vec<Excerpt>,
    weight: f32,
}

pub struct Reader<'a> {
    reading: Reading,
    paragraphs: &'a [String],
    passages: Passages<'a>,
    tokenizer: &'a Tokenizer,
    max_tokens: usize,
}

impl<'a> Reader<'a> {
    pub fn new(
        reading: Reading,
        paragraphs: &'a [String],
        tokenizer: &'a Tokenizer,
        max_tokens: usize,
    ) -> Self {
        Self { reading, paragraphs, passages: Passages::new(paragraphs), tokenizer, max_tokens }
    }

    /// An inquiry for each candidate that is given. If the background is about something else, there
    /// are none, or with `even_if_irrelevant` there are ones that quote no passage.
    /// Rivals are read against the same law, so that their scores can be compared.
    pub fn inquiries(
        &self,
        question: &str,
        candidates: &[Option<&str>],
        even_if_irrelevant: bool,
    ) -> Result<Vec<Option<Inquiry>>> {
        let (asked, answered) = (terms(question), terms(&candidates.iter().flatten().join(" ")));
        let stem = terms(split_stem(question).1);
        // A long story's words would drown out those of the answers.
        let story_weight = (MOST_TERMS_OF_FACTS / asked.len() as f32).min(1.0);
        let passage = self.passages.best(&[
            (&asked, story_weight),
            (&stem, 1.0 - story_weight),
            (&answered, 1.0),
        ]);
        let best = Law { text: self.passages.read(&passage), passage, weight: 1.0 };
        let query: Terms = asked.union(&answered).cloned().collect();
        let found = terms(&best.text);
        let bears = is_relevant(&found, &query)
            || is_relevant(&found, &stem.union(&answered).cloned().collect());
        if !bears && !even_if_irrelevant {
            return Ok(candidates.iter().map(|_| None).collect());
        }
        let mut laws = match self.reading {
            Reading::BestPassage | Reading::SinglePass if best.passage.is_empty() => {
                self.windows("").into_iter().take(1).collect()
            }
            Reading::BestPassage | Reading::SinglePass => vec![best],
            Reading::SimpleWindows => self.windows(question),
            Reading::ComplexWindows | Reading::ComplexWindowsEqual => self.windows(""),
        };
        if !bears {
            laws.iter_mut().for_each(|law| law.passage.clear());
        } else if self.reading == Reading::ComplexWindows {
            let relevance = Index::new(laws.iter().map(|law| &law.text)).scores(&query);
            laws.iter_mut().zip(relevance).for_each(|(law, relevance)| law.weight = relevance);
            laws.retain(|law| law.weight > 0.0);
        }
        let view = |weight: f32, laws: &[Law], context: &str, statements: &[Statement]| {
            let probes = |statement| {
                laws.iter().map(|law| self.fit(law, context, statement)).flatten_ok().collect()
            };
            Ok::<_, anyhow::Error>(View {
                weight,
                statements: statements.iter().map(probes).collect::<Result<_>>()?,
            })
        };
        let no_law = [Law { text: String::new(), passage: Vec::new(), weight: 1.0 }];
        let inquiry = |candidate: &str| {
            if self.reading.in_training() == Reading::SinglePass {
                let Claim { context, whole, parts } = Claim::new(question, candidate);
                if self.reading == Reading::SinglePass {
                    // A memo's yes or no is what its reader acts on, so it counts as much as its reason.
                    if let ([_], [_, _]) = (candidates, &parts[..]) {
                        let conclusion = view(0.5, &laws, split_stem(question).0, &parts[..1])?;
                        return Ok(Inquiry(vec![view(0.5, &laws, context, &[whole])?, conclusion]));
                    }
                    return Ok(Inquiry(vec![view(1.0, &laws, context, &[whole])?]));
                }
                // The model leans against some wordings, such as a "not", whatever the law says.
                let leaning = view(-0.5, &no_law, "", &parts)?;
                return Ok(Inquiry(vec![
                    view(0.5, &laws, context, &[whole])?,
                    view(0.5, &laws, "", &parts)?,
                    leaning,
                ]));
            }
            let context = if self.reading == Reading::SimpleWindows { "" } else { question };
            Ok(Inquiry(vec![view(
                1.0,
                &laws,
                context,
                &[Statement { text: candidate.into(), denied: false }],
            )?]))
        };
        candidates.iter().map(|candidate| candidate.map(inquiry).transpose()).collect()
    }

    /// Overlapping windows over the background and then `tail`, each with its part of the background.
    fn windows(&self, tail: &str) -> Vec<Law> {
        let words = self.paragraphs.iter().enumerate().flat_map(|(paragraph, text)| {
            text.split_whitespace().map(move |word| {
                let start = word.as_ptr() as usize - text.as_ptr() as usize;
                (word, Some(Excerpt { paragraph, span: start..start + word.len() }))
            })
        });
        let words = words.chain(tail.split_whitespace().map(|word| (word, None))).collect_vec();
        let window = |window: &[(&str, Option<Excerpt>)]| {
            let passage = passage::merged(window.iter().filter_map(|(_, excerpt)| excerpt.clone()));
            Law { text: window.iter().map(|(word, _)| word).join(" "), passage, weight: 1.0 }
        };
        overlapping(&words, WINDOW, STRIDE).map(window).collect()
    }

    /// Shares the law's weight among as many pairs as it takes to fit the model, so that nothing is cut off.
    fn fit(&self, law: &Law, facts: &str, statement: &Statement) -> Result<Vec<Probe>> {
        // A slice can take a few more tokens than it did as part of the whole.
        let room = self.max_tokens - Tokenizer::PAIR_OVERHEAD - 12;
        let texts = [&law.text, facts, &statement.text];
        let [law_tokens, fact_tokens, statement_tokens] =
            texts.map(|text| self.tokenizer.token_spans(text));
        let tokens = [law_tokens?, fact_tokens?, statement_tokens?];
        let statement_room = tokens[2]
            .len()
            .min((room / 4).max(room.saturating_sub(tokens[0].len() + tokens[1].len())));
        let room = room - statement_room;
        let law_room =
            tokens[0].len().min((room * 2 / 3).max(room.saturating_sub(tokens[1].len())));
        let slices = |at: usize, room: usize| -> Vec<&str> {
            let slice = |tokens: &[irac_document::Span]| match tokens {
                [] => "",
                [first, ..] => texts[at][first.start..tokens[tokens.len() - 1].end].trim(),
            };
            overlapping(&tokens[at], room, (room * 3 / 4).max(1)).map(slice).collect()
        };
        let (laws, facts) = (slices(0, law_room), slices(1, room - law_room));
        let index = Index::new(&facts);
        let mut pairs = Vec::new();
        for statement in slices(2, statement_room) {
            let scores = index.scores(&terms(statement));
            let nearest = (0..facts.len())
                .k_largest_by(MOST_QUESTION_PARTS, |&a, &b| scores[a].total_cmp(&scores[b]));
            pairs.extend(
                nearest
                    .cartesian_product(&laws)
                    .map(|(at, law)| (format!("{law} {}", facts[at]), statement)),
            );
        }
        let weight = if statement.denied { -law.weight } else { law.weight } / pairs.len() as f32;
        let part = |(premise, text): (String, &str)| Probe {
            premise: premise.trim().into(),
            hypothesis: text.into(),
            weight,
            passage: law.passage.clone(),
        };
        Ok(pairs.into_iter().map(part).collect())
    }
}

fn is_relevant(passage: &Terms, query: &Terms) -> bool {
    let shared = passage.intersection(query).count();
    shared >= FEWEST_SHARED_TERMS
        && shared as f32 >= LEAST_SHARE_OF_TERMS * query.len().min(2 * passage.len()) as f32
}

/// At least one window, and none that lies wholly inside the one before.
fn overlapping<T>(items: &[T], size: usize, stride: usize) -> impl Iterator<Item = &[T]> {
    let count = 1 + items.len().saturating_sub(size).div_ceil(stride);
    (0..count).map(move |at| &items[at * stride..items.len().min(at * stride + size)])
}
