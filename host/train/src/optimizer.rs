//! AdamW, with the gradient clipped by its norm over all parameters.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use burn::optim::{AdamWConfig, AdamWState, AdaptiveMomentumState, Optimizer as _};
use rayon::prelude::*;

use crate::{
    Learner,
    tensors::{Parameters, values},
};

#[derive(Default)]
pub struct Optimizer {
    /// The first and second moments, by parameter.
    pub moments: [Parameters; 2],
}

impl Optimizer {
    /// Learns from one batch, and returns its loss. `step` counts from 0, and `steps` are planned.
    pub fn step<L: Learner>(
        &mut self,
        network: &mut L,
        batch: &[&L::Example],
        recipe: &L::Recipe,
        step: usize,
        steps: usize,
    ) -> Result<f32> {
        let schedule = L::schedule(recipe);
        let mut random = fastrand::Rng::with_seed(u64::from(schedule.seed) << 32 | step as u64);
        let (loss, gradients) = network.study(batch, recipe, &mut random)?;
        let squares: Vec<f32> = gradients
            .par_iter()
            .map(|(_, gradient)| values(gradient.clone().square().sum())[0])
            .collect();
        let norm = squares.into_iter().map(f64::from).sum::<f64>().sqrt();
        ensure!(
            loss.is_finite() && norm.is_finite(),
            "the loss turned NaN or infinite at step {}: try a lower --learning-rate",
            step + 1
        );
        let (clipping, rate) =
            ((schedule.clip_norm / (norm + 1e-6)).min(1.0), schedule.rate_at(step, steps));
        let adam = AdamWConfig::new()
            .with_epsilon(1e-8)
            .with_weight_decay(schedule.weight_decay as f32)
            .build();

        // Taken out of their maps, so that burn can update them in place.
        let mut take = |(name, gradient): (String, _)| {
            let state = self.moments[0].remove(&name).zip(self.moments[1].remove(&name));
            let state = state.map(|(first, second)| AdamWState {
                momentum: AdaptiveMomentumState::new(step, first, second),
            });
            Some((network.parameters().remove(&name)?, gradient, state, name))
        };
        let work: Vec<_> = gradients.into_iter().filter_map(&mut take).collect();
        let updated: BTreeMap<_, _> = work
            .into_par_iter()
            .map(|(parameter, gradient, state, name)| {
                (name, adam.step(rate, parameter, gradient * clipping, state))
            })
            .collect();
        for (name, (parameter, state)) in updated {
            if let Some(AdamWState { momentum }) = state {
                self.moments[0].insert(name.clone(), momentum.moment_1);
                self.moments[1].insert(name.clone(), momentum.moment_2);
            }
            network.parameters().insert(name, parameter);
        }
        Ok(loss)
    }
}
