//! How well guesses match labels.

use std::collections::BTreeSet;

use irac_classify::{Judgement, Labels, Verdict};
use itertools::Itertools;
use serde::Serialize;

use crate::Figures;

const CALIBRATION_BINS: usize = 10;
const RESAMPLES: usize = 400;

/// What can be said of any classifier.
#[derive(Debug, Serialize)]
pub struct Scores {
    /// Over the labels that the data has.
    pub macro_f1: f64,
    pub accuracy: f64,
    /// Of always giving the commonest label.
    pub baseline_macro_f1: f64,
    pub baseline_accuracy: f64,
    pub expected_calibration_error: f64,
    /// For each tenth of the probabilities: their mean, and the share that is correct.
    pub reliability: Vec<(f64, f64)>,
    pub labels: Vec<LabelMetrics>,
    /// By label, then by best guess.
    pub confusion: Vec<Vec<usize>>,
}

/// A share is `None` where there is nothing to take it of.
#[derive(Debug, Serialize)]
pub struct AnswerMetrics {
    pub candidates: usize,
    pub questions: usize,
    #[serde(flatten)]
    pub scores: Scores,
    pub auc: Option<f64>,
    /// Holds the middle 95% of the AUCs of questions drawn with replacement.
    pub auc_interval: Option<[f64; 2]>,
    /// Over the questions that have both right and wrong candidates. A tie earns its share.
    pub top1: Option<f64>,
    pub brier_score: f64,
    pub verdicts: Vec<VerdictMetrics>,
}

#[derive(Debug, Serialize)]
pub struct LabelMetrics {
    pub label: String,
    pub precision: f64,
    pub recall: f64,
    pub f1: f64,
    pub support: usize,
}

#[derive(Debug, Serialize)]
pub struct VerdictMetrics {
    pub verdict: Verdict,
    pub count: usize,
    /// The share of these candidates that are labelled correct.
    pub labelled_correct: Option<f64>,
}

fn mean(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let (sum, count) =
        values.into_iter().fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    (count > 0.0).then(|| sum / count)
}

fn share(outcomes: impl IntoIterator<Item = bool>) -> Option<f64> {
    mean(outcomes.into_iter().map(f64::from))
}

/// Precision, recall and F1. `pairs` are (guess, truth).
fn of_label<L: PartialEq>(label: &L, pairs: &[(L, L)]) -> [f64; 3] {
    let count = |test: &dyn Fn(&(L, L)) -> bool| pairs.iter().filter(|pair| test(pair)).count();
    let (guessed, given) = (count(&|pair| pair.0 == *label), count(&|pair| pair.1 == *label));
    let right = count(&|pair| pair.0 == *label && pair.1 == *label);
    [(right, guessed), (right, given), (2 * right, guessed + given)]
        .map(|(part, whole)| part as f64 / whole.max(1) as f64)
}

impl Scores {
    /// `pairs` are (guess, truth), as indices into `names`. `claims` are probabilities, each with whether it came true.
    pub fn new(
        names: &[impl AsRef<str>],
        pairs: &[(usize, usize)],
        claims: &[(f64, bool)],
    ) -> Self {
        let mut confusion = vec![vec![0; names.len()]; names.len()];
        pairs.iter().for_each(|&(guess, truth)| confusion[truth][guess] += 1);
        let label = |(at, name): (usize, &dyn AsRef<str>)| {
            let [precision, recall, f1] = of_label(&at, pairs);
            LabelMetrics {
                label: name.as_ref().into(),
                precision,
                recall,
                f1,
                support: confusion[at].iter().sum(),
            }
        };
        let labels =
            names.iter().map(|name| name as &dyn AsRef<str>).enumerate().map(label).collect_vec();
        let commonest =
            labels.iter().map(|label| std::cmp::Reverse(label.support)).position_min().unwrap_or(0);
        let trivial = pairs.iter().map(|&(_, truth)| (commonest, truth)).collect_vec();
        let errors = bins(claims).map(|(rows, given, found)| rows as f64 * (given - found).abs());
        Self {
            macro_f1: macro_f1(pairs),
            accuracy: accuracy(pairs),
            baseline_macro_f1: macro_f1(&trivial),
            baseline_accuracy: accuracy(&trivial),
            expected_calibration_error: errors.sum::<f64>() / claims.len() as f64,
            reliability: bins(claims).map(|(_, given, found)| (given, found)).collect(),
            labels,
            confusion,
        }
    }
}

impl AnswerMetrics {
    /// Both arguments are by question, then by candidate.
    pub fn new(judgements: &[Vec<Judgement>], labels: &[Vec<bool>]) -> Self {
        let rows = || judgements.iter().flatten().zip(labels.iter().flatten().copied());
        let scored = rows()
            .map(|(judgement, label)| (f64::from(judgement.probability), label))
            .collect_vec();
        let guessed = rows()
            .map(|(judgement, label)| (judgement.best_guess().into(), label.into()))
            .collect_vec();
        let verdict = |verdict| {
            let labels = rows()
                .filter(|(judgement, _)| judgement.verdict == verdict)
                .map(|(_, label)| label)
                .collect_vec();
            VerdictMetrics { verdict, count: labels.len(), labelled_correct: share(labels) }
        };
        Self {
            candidates: scored.len(),
            questions: labels.len(),
            scores: Scores::new(&Labels::NAMES, &guessed, &scored),
            auc: auc(&scored),
            auc_interval: auc_interval(&scored, labels),
            top1: mean(
                judgements
                    .iter()
                    .zip(labels)
                    .filter_map(|(judgements, labels)| top1(judgements, labels)),
            ),
            brier_score: mean(
                scored.iter().map(|&(probability, label)| (probability - f64::from(label)).powi(2)),
            )
            .unwrap_or(0.0),
            verdicts: [Verdict::LikelyCorrect, Verdict::LikelyIncorrect, Verdict::Unclear]
                .map(verdict)
                .into(),
        }
    }
}

fn top1(judgements: &[Judgement], labels: &[bool]) -> Option<f64> {
    let best = judgements
        .iter()
        .zip(labels)
        .max_set_by(|a, b| a.0.probability.total_cmp(&b.0.probability));
    share(best.iter().map(|&(_, &label)| label)).filter(|_| !labels.iter().all_equal())
}

fn auc(scored: &[(f64, bool)]) -> Option<f64> {
    let wrong = scored
        .iter()
        .filter(|(_, label)| !label)
        .map(|&(score, _)| score)
        .sorted_by(f64::total_cmp)
        .collect_vec();
    let beaten = |score: f64| {
        let (below, not_above) = (
            wrong.partition_point(|&other| other < score),
            wrong.partition_point(|&other| other <= score),
        );
        (below + not_above) as f64 / (2 * wrong.len()) as f64
    };
    mean(scored.iter().filter(|(_, label)| *label).map(|&(score, _)| beaten(score)))
        .filter(|_| !wrong.is_empty())
}

/// Whole questions are drawn, because rivals' scores depend on each other.
fn auc_interval(mut scored: &[(f64, bool)], labels: &[Vec<bool>]) -> Option<[f64; 2]> {
    let questions =
        labels.iter().filter_map(|labels| scored.split_off(..labels.len())).collect_vec();
    let mut random = fastrand::Rng::with_seed(0);
    let resampled = |_| {
        let drawn = questions.iter().flat_map(|_| questions[random.usize(..questions.len())]);
        auc(&drawn.copied().collect_vec())
    };
    let aucs = (0..RESAMPLES).filter_map(resampled).sorted_by(f64::total_cmp).collect_vec();
    let tail = aucs.len() / 40;
    Some([*aucs.get(tail)?, aucs[aucs.len() - 1 - tail]])
}

/// For each tenth of the probabilities that has any rows: their number, their mean probability, and
/// the share of them that is correct.
fn bins(scored: &[(f64, bool)]) -> impl Iterator<Item = (usize, f64, f64)> {
    (0..CALIBRATION_BINS).filter_map(|bin| {
        let rows = scored.iter().filter(|(probability, _)| {
            ((probability * CALIBRATION_BINS as f64) as usize).min(CALIBRATION_BINS - 1) == bin
        });
        Some((
            rows.clone().count(),
            mean(rows.clone().map(|row| row.0))?,
            share(rows.map(|row| row.1))?,
        ))
    })
}

/// `pairs` are (guess, truth).
pub fn macro_f1<L: Ord>(pairs: &[(L, L)]) -> f64 {
    let labels: BTreeSet<&L> = pairs.iter().map(|(_, truth)| truth).collect();
    mean(labels.into_iter().map(|label| of_label(label, pairs)[2])).unwrap_or(0.0)
}

/// Of log-odds, each with its label.
pub fn binary_figures(scored: impl Iterator<Item = (f32, bool)>) -> Figures {
    let softplus = |x: f64| x.max(0.0) + (-x.abs()).exp().ln_1p();
    let row = |(score, label): (f32, bool)| {
        ((score > 0.0, label), softplus(f64::from(if label { -score } else { score })))
    };
    let (pairs, losses): (Vec<_>, Vec<_>) = scored.map(row).unzip();
    Figures {
        macro_f1: macro_f1(&pairs),
        accuracy: accuracy(&pairs),
        loss: mean(losses).unwrap_or(0.0),
    }
}

pub fn accuracy<L: PartialEq>(pairs: &[(L, L)]) -> f64 {
    share(pairs.iter().map(|(guess, truth)| guess == truth)).unwrap_or(0.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn figures_match_a_worked_example() {
        let judged = |probability| Judgement {
            probability,
            verdict: Verdict::Unclear,
            passage: Vec::new(),
            is_corrected: false,
        };
        let judgements =
            [[0.75, 0.25, 0.25].map(judged).to_vec(), [0.25, 0.625].map(judged).to_vec()];
        let metrics =
            AnswerMetrics::new(&judgements, &[vec![true, false, false], vec![true, false]]);
        let found = [
            metrics.scores.accuracy,
            metrics.scores.macro_f1,
            metrics.scores.baseline_macro_f1,
            metrics.auc.unwrap(),
            metrics.top1.unwrap(),
            metrics.scores.expected_calibration_error,
        ];
        let expected = [
            3.0 / 5.0,
            (1.0 / 2.0 + 2.0 / 3.0) / 2.0,
            3.0 / 8.0,
            4.0 / 6.0,
            0.5,
            (0.25 + 0.25 + 0.625) / 5.0,
        ];
        assert!(
            found.iter().zip(expected).all(|(found, expected)| (found - expected).abs() < 1e-9),
            "{found:?}"
        );
    }
}
