//! The answer network, as the loop sees it.

use anyhow::Result;
use burn::tensor::Device;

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

    fn are_together(recipe: &Recipe, [one, next]: [&Example; 2]) -> bool {
        recipe.ranking_weight > 0.0 && one.group == next.group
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
        Ok(metrics::binary_figures(self.scores(examples)?.into_iter().zip(labels)))
    }
}
