//! A docket in; a probability, a verdict and a passage for each candidate out.

use std::iter;

use anyhow::Result;
use irac_encoder::{Sequence, Tokenizer};
use itertools::Itertools;
use rayon::prelude::*;

use crate::{
    Calibration, Docket, Entailment, Excerpt, Judgement, Question, Reading, Verdict,
    entailment::tokenize,
    inquiry::Inquiry,
    options::{Dependence, dependences},
    reading::Reader,
};

/// Told how much of how much is done. An error cancels the rest.
pub type OnProgress<'a> = &'a dyn Fn(usize, usize) -> Result<()>;

/// A score, and the vector whose product with an adjustment would be added to it.
pub type Adjustable = (f32, Vec<f32>);

pub struct Judge<'a> {
    pub model: &'a Entailment,
    pub reading: Reading,
    /// A trained model may have learned what no passage says, so it gives a probability even where
    /// the background seems irrelevant. The verdict there is still unclear.
    pub is_trained: bool,
    /// Added to the weights of the last layer, and then to its bias. Empty for none.
    pub adjustment: &'a [f32],
}

/// What the model made of one candidate, before calibration.
struct Score {
    value: f32,
    passage: Vec<Excerpt>,
}

/// A question's candidates. Only those that say something themselves have scores, and none does if
/// the background is about something else.
struct Scored {
    dependences: Vec<Dependence>,
    scores: Vec<Option<Score>>,
}

impl Judge<'_> {
    /// By question, then by candidate. A verdict needs a probability of at least `threshold`.
    pub fn judge(
        &self,
        docket: &Docket,
        calibration: &Calibration,
        threshold: f32,
        on_progress: OnProgress,
    ) -> Result<Vec<Vec<Judgement>>> {
        let scored = iter::zip(&docket.questions, self.score(docket, on_progress)?);
        Ok(scored
            .map(|(question, scored)| {
                scored.decide(question, &calibration.for_question(question), threshold)
            })
            .collect())
    }

    /// `labels` are by question, then by candidate.
    pub fn calibrate(
        &self,
        docket: &Docket,
        labels: &[Vec<bool>],
        on_progress: OnProgress,
    ) -> Result<Calibration> {
        let values = |scored: &Scored| {
            scored.scores.iter().map(|score| Some(score.as_ref()?.value)).collect()
        };
        Ok(Calibration::fit(
            &self.score(docket, on_progress)?.iter().map(values).collect_vec(),
            labels,
            &docket.questions.iter().map(Question::is_statement).collect_vec(),
        ))
    }

    /// For each candidate that says something itself, read as in training.
    pub fn last_layer(
        &self,
        docket: &Docket,
        on_progress: OnProgress,
    ) -> Result<Vec<Option<Adjustable>>> {
        let Entailment { tokenizer, encoder, .. } = self.model;
        let plans = plans(
            docket,
            self.reading.in_training(),
            tokenizer,
            encoder.config.max_tokens(),
            true,
        )?;
        let mut margins = self.model.margins(&pairs(&plans), on_progress)?.into_iter();
        let mut mean = |inquiry: &Inquiry| {
            let total: f32 = inquiry.probes().map(|probe| probe.weight.abs()).sum();
            let (mut score, mut vector) = (0.0, vec![0.0; encoder.config.hidden_size + 1]);
            for (probe, margin) in inquiry.probes().zip(&mut margins) {
                score += probe.weight / total * margin.log_odds;
                iter::zip(&mut vector, &margin.vector)
                    .for_each(|(sum, value)| *sum += probe.weight / total * value);
            }
            (score, vector)
        };
        Ok(plans
            .iter()
            .flat_map(|(_, inquiries)| inquiries)
            .map(|inquiry| inquiry.as_ref().map(&mut mean))
            .collect())
    }

    fn score(&self, docket: &Docket, on_progress: OnProgress) -> Result<Vec<Scored>> {
        let Entailment { tokenizer, encoder, .. } = self.model;
        let plans =
            plans(docket, self.reading, tokenizer, encoder.config.max_tokens(), self.is_trained)?;
        let mut margins =
            self.model.margins(&pairs(&plans), on_progress)?.into_iter().map(|margin| {
                margin.log_odds
                    + iter::zip(self.adjustment, &margin.vector)
                        .map(|(weight, value)| weight * value)
                        .sum::<f32>()
            });
        let mut score = |inquiry: Inquiry| {
            let (value, passage) =
                inquiry.conclude(&margins.by_ref().take(inquiry.probes().count()).collect_vec());
            Score { value, passage }
        };
        let scored = plans.into_iter().map(|(dependences, inquiries)| Scored {
            dependences,
            scores: inquiries.into_iter().map(|inquiry| inquiry.map(&mut score)).collect(),
        });
        Ok(scored.collect())
    }
}

/// For each of a question's candidates, what it depends on and what the model is asked of it.
type Plan = (Vec<Dependence>, Vec<Option<Inquiry>>);

fn pairs(plans: &[Plan]) -> Vec<(&str, &str)> {
    let probes =
        plans.iter().flat_map(|(_, inquiries)| inquiries).flatten().flat_map(Inquiry::probes);
    probes.map(|probe| (probe.premise.as_str(), probe.hypothesis.as_str())).collect()
}

fn plans(
    docket: &Docket,
    reading: Reading,
    tokenizer: &Tokenizer,
    max_tokens: usize,
    even_if_irrelevant: bool,
) -> Result<Vec<Plan>> {
    let readers: Vec<Reader> = docket
        .backgrounds
        .par_iter()
        .map(|paragraphs| Reader::new(reading, paragraphs, tokenizer, max_tokens))
        .collect();
    let plan = |question: &Question| -> Result<Plan> {
        let dependences = dependences(&question.candidates);
        let own = iter::zip(&question.candidates, &dependences);
        let own = own.map(|(candidate, dependence)| {
            (*dependence == Dependence::None).then_some(candidate.text.as_str())
        });
        let inquiries = readers[question.background].inquiries(
            &question.text,
            &own.collect_vec(),
            even_if_irrelevant,
        )?;
        Ok((dependences, inquiries))
    };
    docket.questions.par_iter().map(plan).collect()
}

/// For each candidate, just the inputs that judging would give the model, each with its share in
/// the score. An option that depends on its rivals has none.
pub fn training_pairs(
    docket: &Docket,
    reading: Reading,
    tokenizer: &Tokenizer,
    max_tokens: usize,
) -> Result<Vec<Vec<(Sequence, f32)>>> {
    let pairs = |inquiry: Option<Inquiry>| {
        let probes = inquiry.iter().flat_map(Inquiry::probes);
        let total: f32 = probes.clone().map(|probe| probe.weight.abs()).sum();
        probes
            .map(|probe| {
                Ok((tokenize(tokenizer, &probe.premise, &probe.hypothesis)?, probe.weight / total))
            })
            .collect()
    };
    let plans = plans(docket, reading.in_training(), tokenizer, max_tokens, true)?;
    plans.into_par_iter().flat_map(|(_, inquiries)| inquiries).map(pairs).collect()
}

impl Scored {
    fn decide(
        &self,
        question: &Question,
        calibration: &Calibration,
        threshold: f32,
    ) -> Vec<Judgement> {
        let count = self.scores.len();
        let is_quiz = question.exactly_one && count > 1;
        let probabilities =
            if is_quiz { self.exclusive(calibration) } else { self.independent(calibration) };
        // One of many rivals is unlikely before anything is read, and that is no ground for a warning.
        let unread = if is_quiz { 1.0 / count as f32 } else { calibration.prior(count) };
        let doubt = (1.0 - threshold) * (2.0 * unread).min(1.0);
        let shared_passage = self.scores.iter().flatten().next().map(|score| &score.passage);
        let judgement = |(at, probability): (usize, Option<f32>)| {
            let passage = self.scores[at].as_ref().map(|score| &score.passage).or(shared_passage);
            let Some((probability, passage)) = probability.zip(passage) else {
                return Judgement {
                    probability: unread.min(0.5),
                    verdict: Verdict::Unclear,
                    passage: Vec::new(),
                    is_corrected: false,
                };
            };
            let verdict = match probability {
                _ if passage.is_empty() => Verdict::Unclear,
                _ if probability >= threshold => Verdict::LikelyCorrect,
                _ if probability <= doubt => Verdict::LikelyIncorrect,
                _ => Verdict::Unclear,
            };
            Judgement { probability, verdict, passage: passage.clone(), is_corrected: false }
        };
        probabilities.into_iter().enumerate().map(judgement).collect()
    }

    fn value(&self, at: usize) -> Option<f32> {
        Some(self.scores[at].as_ref()?.value)
    }

    fn exclusive(&self, calibration: &Calibration) -> Vec<Option<f32>> {
        let asserted = |(at, dependence): (usize, &Dependence)| match dependence {
            Dependence::None => Some(vec![self.value(at)?]),
            Dependence::On(rivals) => rivals.iter().map(|&rival| self.value(rival)).collect(),
            Dependence::Unresolved => None,
        };
        // An option that cannot be judged may be the right one, so then the others are not all there is.
        match self.dependences.iter().enumerate().map(asserted).collect::<Option<Vec<_>>>() {
            Some(options) => calibration.exclusive(&options).into_iter().map(Some).collect(),
            None => self.independent(calibration),
        }
    }

    fn independent(&self, calibration: &Calibration) -> Vec<Option<f32>> {
        let (judged, values): (Vec<usize>, Vec<f32>) =
            (0..self.scores.len()).filter_map(|at| Some((at, self.value(at)?))).unzip();
        let own = iter::zip(judged, calibration.independent(&values)).collect_vec();
        let probability = |(at, dependence): (usize, &Dependence)| match dependence {
            Dependence::On(rivals) if !own.is_empty() => Some(
                own.iter()
                    .map(
                        |(other, probability)| {
                            if rivals.contains(other) { *probability } else { 1.0 - probability }
                        },
                    )
                    .product(),
            ),
            _ => own.binary_search_by_key(&at, |&(other, _)| other).ok().map(|found| own[found].1),
        };
        self.dependences.iter().enumerate().map(probability).collect()
    }
}
