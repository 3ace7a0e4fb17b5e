//! The answer network, as the loop sees it.

use anyhow::Result;
use burn::tensor::Device;
use itertools::Itertools;

use crate::{Example, Figures, Learner, Network, Recipe, Schedule, metrics, tensors::Parameters};

impl Learner for Network {
    type Example = Example;
    type Recipe = Recipe;

    fn schedule(recipe: &Recipe) -> Schedule {
        let learning_rate = recipe.schedule.learning_rate * recipe.rate_factor();
        Schedule { learning_rate, ..recipe.schedule }
    }

    fn work(example: &Example) -> usize {
        example.inputs.iter().map(|input| input.sequence.tokens.len()).sum()
    }

    fn device(&self) -> &Device {
        &self.device
    }

    fn parameters(&mut self) -> &mut Parameters {
        &mut self.trained
    }

    fn study(
        &mut self,
        batch: &[&Example],
        recipe: &Recipe,
        random: &mut fastrand::Rng,
    ) -> Result<(f32, Parameters)> {
        self.gradients(batch, recipe, random)
    }

    fn figures(&self, examples: &[Example]) -> Result<Figures> {
        let labels = examples.iter().map(|example| example.label);
        let scored = self.scores(examples)?.into_iter().map(f64::from).zip(labels).collect_vec();
        let guessed = scored.iter().map(|&(score, label)| (score > 0.0, label)).collect_vec();
        let softplus = |x: f64| x.max(0.0) + (-x.abs()).exp().ln_1p();
        let loss: f64 =
            scored.iter().map(|&(score, label)| softplus(if label { -score } else { score })).sum();
        Ok(Figures {
            macro_f1: metrics::macro_f1(&guessed),
            accuracy: metrics::accuracy(&guessed),
            loss: loss / scored.len() as f64,
        })
    }
}
