//! Retrains an answer model's last layer over cached vectors.

use anyhow::Result;
use burn::tensor::{Device, Tensor};
use irac_classify::{Calibration, Judge};
use itertools::Itertools;

use crate::{
    Figures, Fit, Labelled, Learner, Observer, Recipe, Schedule,
    fit::State,
    losses, metrics,
    tensors::{Parameters, tensor, values},
};

const RECIPE: &str = include_str!("../../../models/recipes/answers-retrain.toml");
const WEIGHTS: &str = "adjustment";

/// What the base makes of a candidate.
#[derive(Clone)]
pub struct Seen {
    log_odds: f32,
    /// Scaled so that its product with an adjustment is the change in the log-odds.
    vector: Vec<f32>,
    label: bool,
    weight: f32,
}

struct LastLayer {
    parameters: Parameters,
    device: Device,
}

impl LastLayer {
    /// `[rows, 1]`.
    fn log_odds(&self, weights: Tensor<2>, rows: &[&Seen]) -> Tensor<2> {
        let vectors = rows.iter().flat_map(|row| &row.vector).copied().collect();
        let base =
            tensor(rows.iter().map(|row| row.log_odds).collect(), [rows.len(), 1], &self.device);
        tensor(vectors, [rows.len(), weights.dims()[0]], &self.device).matmul(weights) + base
    }

    fn loss(&self, weights: Tensor<2>, rows: &[&Seen], recipe: &Recipe) -> Tensor<1> {
        let logits = self.log_odds(weights, rows) * tensor(vec![0.0, 1.0], [1, 2], &self.device);
        let losses =
            losses::task(recipe, logits, &rows.iter().map(|row| row.label.into()).collect_vec());
        (losses * tensor(rows.iter().map(|row| row.weight).collect(), [rows.len()], &self.device))
            .mean()
    }
}

impl Learner for LastLayer {
    type Example = Seen;
    type Recipe = Recipe;

    fn schedule(recipe: &Recipe) -> Schedule {
        recipe.schedule.clone()
    }

    fn work(_: &Seen) -> usize {
        1
    }

    fn device(&self) -> &Device {
        &self.device
    }

    fn parameters(&mut self) -> &mut Parameters {
        &mut self.parameters
    }

    fn study(
        &mut self,
        batch: &[&Seen],
        recipe: &Recipe,
        _: &mut fastrand::Rng,
    ) -> Result<(f32, Parameters)> {
        let leaf = self.parameters[WEIGHTS].clone().autodiff().require_grad();
        let loss = self.loss(leaf.clone(), batch, recipe);
        let gradient = leaf.grad(&loss.backward()).map(|gradient| (WEIGHTS.into(), gradient));
        Ok((values(loss)[0], gradient.into_iter().collect()))
    }

    fn figures(&self, rows: &[Seen]) -> Result<Figures> {
        let scores =
            values(self.log_odds(self.parameters[WEIGHTS].clone(), &rows.iter().collect_vec()));
        Ok(metrics::binary_figures(scores.into_iter().zip(rows.iter().map(|row| row.label))))
    }
}

/// What to add to the last layer of the `judge`'s model, whose calibration stays as it is. Right and
/// wrong `corrections` count alike, as that calibration assumes. On the `anchors` the model is to go on
/// saying what it says now, so that it changes no more than the corrections ask.
pub fn fit_adjustment(
    judge: &Judge,
    calibration: &Calibration,
    corrections: &Labelled,
    anchors: &Labelled,
    observer: &dyn Observer,
) -> Result<Vec<f32>> {
    let read = |set: &Labelled| -> Result<Vec<Seen>> {
        let read = judge.last_layer(&set.docket, &|done, total| {
            observer.working("Running the encoder", done, total)
        })?;
        let counts = set.labels.iter().flatten().counts();
        let seen =
            read.into_iter().zip(set.labels.iter().flatten()).filter_map(|(reading, label)| {
                reading.map(|(score, vector)| Seen {
                    log_odds: calibration.lone_log_odds(score),
                    vector: vector
                        .into_iter()
                        .map(|value| value * calibration.lone_slope())
                        .collect(),
                    label: *label,
                    weight: set.rows() as f32 / (counts.len() * counts[label]) as f32,
                })
            });
        Ok(seen.collect())
    };
    let mut seen = read(corrections)?;
    for anchor in read(anchors)? {
        let probability = irac_classify::roles::algebra::sigmoid(anchor.log_odds);
        seen.extend(
            [(true, probability), (false, 1.0 - probability)].map(|(label, weight)| Seen {
                label,
                weight,
                ..anchor.clone()
            }),
        );
    }
    anyhow::ensure!(!seen.is_empty(), "there is nothing to learn from");
    let (recipe, device) = (&Recipe::new(RECIPE, toml::Table::new())?, Device::flex());
    let zeros = Tensor::zeros([seen[0].vector.len(), 1], &device);
    let mut layer = LastLayer { parameters: [(WEIGHTS.into(), zeros)].into(), device };
    Fit { recipe, train: &seen, dev: &[], observer }.complete(&mut layer, State::default())?;
    Ok(values(layer.parameters[WEIGHTS].clone()))
}
