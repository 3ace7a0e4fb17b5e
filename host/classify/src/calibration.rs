//! Turns the model's scores into probabilities.

use std::iter;

use itertools::{Itertools, izip};
use serde::{Deserialize, Serialize};

use crate::{
    Question,
    roles::algebra::{self, sigmoid},
};

/// Logistic weights, fitted for one model and one way of reading.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
pub struct Calibration {
    /// The weights are on standard scores, so that a timid model is not taken for an ignorant one.
    mean_score: f32,
    score_deviation: f32,
    /// For a candidate with no rivals, which is as likely right as wrong: on its score, and a bias.
    lone: [f32; 2],
    /// The same for a heading or another statement that answers no question, if there were enough
    /// to fit it. A wrong one is a right one turned round, and scores higher than a wrong option does.
    statement: Option<[f32; 2]>,
    /// For one with rivals: on its score, on the mean of theirs, and a bias.
    among_rivals: [f32; 3],
    /// For a quiz's options: on the log-odds of each alone, before a softmax.
    exactly_one: [f32; 1],
}

fn dot<const N: usize>(weights: &[f32; N], features: &[f32; N]) -> f32 {
    iter::zip(weights, features).map(|(weight, feature)| weight * feature).sum()
}

/// Of right ones, and of wrong ones.
const FEWEST_STATEMENTS: usize = 20;

/// Differences below this are rounding, and must not be magnified into verdicts.
const LEAST_DEVIATION: f32 = 0.01;

fn standard(scores: &[f32], mean: f32, deviation: f32) -> Vec<f32> {
    scores.iter().map(|score| (score - mean) / deviation).collect()
}

fn softmax(scores: &[f32]) -> Vec<f32> {
    let mut shares = scores.to_vec();
    algebra::softmax(&mut shares);
    shares
}

fn rival_features(scores: &[f32]) -> impl Iterator<Item = [f32; 3]> {
    let total: f32 = scores.iter().sum();
    scores.iter().map(move |&score| [score, (total - score) / (scores.len() - 1) as f32, 1.0])
}

impl Calibration {
    /// All are by question, and then by candidate. Questions with no scores are passed over.
    pub fn fit(scores: &[Option<Vec<f32>>], labels: &[Vec<bool>], is_statement: &[bool]) -> Self {
        let all = || scores.iter().flatten().flatten();
        let count = all().count().max(1) as f32;
        let mean_score = all().sum::<f32>() / count;
        let score_deviation = (all().map(|score| (score - mean_score).powi(2)).sum::<f32>()
            / count)
            .sqrt()
            .max(LEAST_DEVIATION);
        let scores = scores
            .iter()
            .map(|scores| Some(standard(scores.as_ref()?, mean_score, score_deviation)))
            .collect_vec();
        let questions = iter::zip(&scores, labels)
            .filter_map(|(scores, labels)| Some((scores.as_ref()?, labels)))
            .collect_vec();
        let with_rivals = || questions.iter().filter(|(scores, _)| scores.len() > 1);

        // Each question counts once, half for its right answers and half for its wrong ones.
        let lone = fit(questions.iter().flat_map(|&(scores, labels)| {
            iter::zip(scores, labels).map(|(&score, &label)| {
                let alike = labels.iter().filter(|&&other| other == label).count();
                let classes = if alike == labels.len() { 1 } else { 2 };
                Choice::binary([score, 1.0], label, 1.0 / (alike * classes) as f32)
            })
        }));
        let statements =
            izip!(&scores, labels, is_statement).filter(|(.., is_statement)| **is_statement);
        let statements = statements
            .filter_map(|(scores, labels, _)| Some((labels[0], scores.as_ref()?[0])))
            .into_group_map();
        let are_enough =
            statements.values().filter(|alike| alike.len() >= FEWEST_STATEMENTS).count() == 2;
        let statement = are_enough.then(|| {
            let total = statements.values().flatten().count() as f32;
            fit([false, true].into_iter().flat_map(|label| {
                let weight = total / (2 * statements[&label].len()) as f32;
                statements[&label]
                    .iter()
                    .map(move |&score| Choice::binary([score, 1.0], label, weight))
            }))
        });
        let among_rivals = fit(with_rivals().flat_map(|&(scores, labels)| {
            iter::zip(rival_features(scores), labels)
                .map(|(features, &label)| Choice::binary(features, label, 1.0))
        }));
        let exactly_one = fit(with_rivals().filter_map(|&(scores, labels)| {
            let chosen = labels.iter().positions(|&label| label).exactly_one().ok()?;
            let alternatives = scores.iter().map(|&score| [dot(&lone, &[score, 1.0])]).collect();
            Some(Choice { alternatives, chosen, weight: 1.0 })
        }));
        // With no rivals to learn from, each candidate is taken as it would be alone.
        let among_rivals =
            if among_rivals == [0.0; 3] { [lone[0], 0.0, lone[1]] } else { among_rivals };
        let exactly_one = if exactly_one == [0.0] { [1.0] } else { exactly_one };
        Self { mean_score, score_deviation, lone, statement, among_rivals, exactly_one }
    }

    pub(crate) fn for_question(&self, question: &Question) -> Self {
        let lone = self.statement.filter(|_| question.is_statement()).unwrap_or(self.lone);
        Self { lone, ..self.clone() }
    }

    /// Of a candidate with no rivals.
    pub fn lone_log_odds(&self, score: f32) -> f32 {
        self.lone_slope() * (score - self.mean_score) + self.lone[1]
    }

    pub fn lone_slope(&self) -> f32 {
        self.lone[0] / self.score_deviation
    }

    /// The probability of one among `count` candidates, before anything is read.
    pub(crate) fn prior(&self, count: usize) -> f32 {
        self.independent(&vec![self.mean_score; count.max(1)])[0]
    }

    /// The probability of each candidate, when any number of them may be right.
    pub(crate) fn independent(&self, scores: &[f32]) -> Vec<f32> {
        match scores {
            &[score] => vec![sigmoid(self.lone_log_odds(score))],
            _ => rival_features(&standard(scores, self.mean_score, self.score_deviation))
                .map(|features| sigmoid(dot(&self.among_rivals, &features)))
                .collect(),
        }
    }

    /// The probability of each option, when exactly one is right. An option says that the
    /// statements with these scores are true and that the rest are false.
    pub(crate) fn exclusive(&self, options: &[Vec<f32>]) -> Vec<f32> {
        let log_odds =
            |scores: &Vec<f32>| scores.iter().map(|&score| self.lone_log_odds(score)).sum::<f32>();
        softmax(&options.iter().map(|scores| self.exactly_one[0] * log_odds(scores)).collect_vec())
    }
}

/// One observation for a conditional logit, of which logistic regression is the two-way case.
struct Choice<const N: usize> {
    alternatives: Vec<[f32; N]>,
    chosen: usize,
    weight: f32,
}

impl<const N: usize> Choice<N> {
    fn binary(features: [f32; N], label: bool, weight: f32) -> Self {
        Self { alternatives: vec![[0.0; N], features], chosen: usize::from(label), weight }
    }
}

/// Coordinate descent. Each step uses a bound on the curvature, so it never overshoots.
fn fit<const N: usize>(choices: impl Iterator<Item = Choice<N>>) -> [f32; N] {
    const ROUNDS: usize = 300;
    const RIDGE: f32 = 0.3;
    let choices = choices.collect_vec();
    let mut weights = [0.0; N];
    for at in (0..N).cycle().take(ROUNDS * N) {
        let (mut slope, mut curvature) = (RIDGE * weights[at], RIDGE);
        for Choice { alternatives, chosen, weight } in &choices {
            let probabilities =
                softmax(&alternatives.iter().map(|features| dot(&weights, features)).collect_vec());
            let values = alternatives.iter().map(|features| features[at]);
            let expected: f32 = iter::zip(probabilities, values.clone())
                .map(|(probability, value)| probability * value)
                .sum();
            let (least, most) = values.minmax().into_option().unwrap_or_default();
            slope += weight * (expected - alternatives[*chosen][at]);
            curvature += weight * (most - least).powi(2) / 4.0;
        }
        weights[at] -= slope / curvature;
    }
    weights
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fitted_probabilities_match_observed_rates() {
        // A score of 2 is right 80 times in 100, and a score of -2 is right 20 times.
        let lone = (0..1000).flat_map(|at| [(2.0, at % 5 != 0), (-2.0, at % 5 == 0)]);
        let (scores, labels): (Vec<_>, Vec<_>) =
            lone.map(|(score, label)| (Some(vec![score]), vec![label])).unzip();
        let calibration = Calibration::fit(&scores, &labels, &[]);
        assert!((calibration.independent(&[2.0])[0] - 0.8).abs() < 0.005);
        assert!((calibration.independent(&[-2.0])[0] - 0.2).abs() < 0.005);
    }

    #[test]
    fn statements_get_weights_of_their_own() {
        // A score of 0 is a right answer's, and a wrong statement's.
        let rows =
            [(0.0, true, false), (-4.0, false, false), (4.0, true, true), (0.0, false, true)];
        let rows = rows.repeat(30).into_iter();
        let (scores, labels, kinds): (Vec<_>, Vec<_>, Vec<_>) =
            rows.map(|(score, label, kind)| (Some(vec![score]), vec![label], kind)).multiunzip();
        let calibration = Calibration::fit(&scores, &labels, &kinds);
        let [weight, bias] = calibration.statement.unwrap();
        assert!(weight > 0.0 && bias < -2.0 && calibration.lone[1].abs() < 0.01);
    }

    #[test]
    fn scores_that_differ_little_still_tell_right_from_wrong() {
        let calibration = Calibration::fit(
            &vec![Some(vec![-1.05, -0.95, -1.05]); 10],
            &vec![vec![false, true, false]; 10],
            &[],
        );
        assert!(
            calibration.independent(&[-0.95])[0] > 0.8
                && calibration.independent(&[-1.05])[0] < 0.2
        );
    }

    #[test]
    fn none_of_the_above_wins_when_every_rival_is_contradicted() {
        let calibration = Calibration {
            mean_score: 0.0,
            score_deviation: 1.0,
            lone: [1.0, 0.0],
            statement: None,
            among_rivals: [0.0; 3],
            exactly_one: [1.0],
        };
        assert!(calibration.exclusive(&[vec![-4.0], vec![-5.0], vec![]])[2] > 0.95);
        assert!(calibration.exclusive(&[vec![4.0], vec![5.0], vec![4.0, 5.0]])[2] > 0.95);
        assert!(calibration.exclusive(&[vec![4.0], vec![-5.0], vec![4.0, -5.0], vec![]])[0] > 0.95);
    }
}
