//! How well judgements match labels.

use irac_classify::{Judgement, Verdict};
use itertools::Itertools;
use serde::Serialize;

const CALIBRATION_BINS: usize = 10;

/// A share is `None` where there is nothing to take it of.
#[derive(Debug, Serialize)]
pub struct AnswerMetrics {
    pub candidates: usize,
    pub questions: usize,
    pub macro_f1: f64,
    pub accuracy: f64,
    /// Of always giving the commoner label.
    pub baseline_macro_f1: f64,
    pub baseline_accuracy: f64,
    pub auc: Option<f64>,
    /// Over the questions that have both right and wrong candidates. A tie earns its share.
    pub top1: Option<f64>,
    pub expected_calibration_error: f64,
    /// For each tenth of the probabilities: their mean, and the share that is correct.
    pub reliability: Vec<(f64, f64)>,
    /// By label, then by best guess; incorrect comes first.
    pub confusion: [[usize; 2]; 2],
    pub brier_score: f64,
    pub correct: LabelMetrics,
    pub incorrect: LabelMetrics,
    pub verdicts: Vec<VerdictMetrics>,
}

#[derive(Debug, Serialize)]
pub struct LabelMetrics {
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

impl LabelMetrics {
    /// `pairs` are (guess, truth).
    fn of<L: PartialEq>(label: &L, pairs: &[(L, L)]) -> Self {
        let precision = share(
            pairs.iter().filter(|(guess, _)| guess == label).map(|(_, truth)| truth == label),
        )
        .unwrap_or(0.0);
        let recall = share(
            pairs.iter().filter(|(_, truth)| truth == label).map(|(guess, _)| guess == label),
        )
        .unwrap_or(0.0);
        let f1 = if precision + recall > 0.0 {
            2.0 * precision * recall / (precision + recall)
        } else {
            0.0
        };
        Self {
            precision,
            recall,
            f1,
            support: pairs.iter().filter(|(_, truth)| truth == label).count(),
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
        let guessed =
            rows().map(|(judgement, label)| (judgement.best_guess(), label)).collect_vec();
        let commoner = share(labels.iter().flatten().copied()) > Some(0.5);
        let trivial = rows().map(|(_, label)| (commoner, label)).collect_vec();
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
            macro_f1: macro_f1(&guessed),
            accuracy: accuracy(&guessed),
            baseline_macro_f1: macro_f1(&trivial),
            baseline_accuracy: accuracy(&trivial),
            auc: auc(&scored),
            top1: mean(
                judgements
                    .iter()
                    .zip(labels)
                    .filter_map(|(judgements, labels)| top1(judgements, labels)),
            ),
            expected_calibration_error: bins(&scored)
                .map(|(rows, given, found)| rows as f64 * (given - found).abs())
                .sum::<f64>()
                / scored.len() as f64,
            reliability: bins(&scored).map(|(_, given, found)| (given, found)).collect(),
            confusion: [false, true].map(|truth| {
                [false, true]
                    .map(|guess| guessed.iter().filter(|&&pair| pair == (guess, truth)).count())
            }),
            brier_score: mean(
                scored.iter().map(|&(probability, label)| (probability - f64::from(label)).powi(2)),
            )
            .unwrap_or(0.0),
            correct: LabelMetrics::of(&true, &guessed),
            incorrect: LabelMetrics::of(&false, &guessed),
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
pub fn macro_f1(pairs: &[(bool, bool)]) -> f64 {
    (LabelMetrics::of(&true, pairs).f1 + LabelMetrics::of(&false, pairs).f1) / 2.0
}

pub fn accuracy(pairs: &[(bool, bool)]) -> f64 {
    share(pairs.iter().map(|(guess, truth)| guess == truth)).unwrap_or(0.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn figures_match_a_worked_example() {
        let judged =
            |probability| Judgement { probability, verdict: Verdict::Unclear, passage: Vec::new() };
        let judgements =
            [[0.75, 0.25, 0.25].map(judged).to_vec(), [0.25, 0.625].map(judged).to_vec()];
        let metrics =
            AnswerMetrics::new(&judgements, &[vec![true, false, false], vec![true, false]]);
        let found = [
            metrics.accuracy,
            metrics.macro_f1,
            metrics.baseline_macro_f1,
            metrics.auc.unwrap(),
            metrics.top1.unwrap(),
            metrics.expected_calibration_error,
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
