//! The training loop: epochs, selection on dev, early stopping.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::{Example, Network, Optimizer, Recipe, metrics, tensors::Parameters};

pub enum Event<'a> {
    /// Work outside the loop, with how much of how much is done.
    Working(&'static str, usize, usize),
    Resumed {
        step: usize,
    },
    /// From the time of the first step.
    Estimate {
        epoch: Duration,
        epochs_left: usize,
    },
    Step {
        step: usize,
        steps: usize,
        epoch: usize,
        loss: f32,
    },
    Epoch(&'a Epoch),
    /// In a grid.
    Run {
        name: &'a str,
        done: usize,
        runs: usize,
    },
}

pub trait Observer {
    fn on(&self, event: Event);
    fn is_interrupted(&self) -> bool;
}

/// With a threshold of one half, before calibration.
#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Serialize)]
pub struct Figures {
    pub macro_f1: f64,
    pub accuracy: f64,
    /// Cross-entropy, whatever the recipe's loss is.
    pub loss: f64,
}

impl Figures {
    pub fn of(network: &Network, examples: &[Example]) -> Result<Self> {
        let scored = network
            .scores(examples)?
            .into_iter()
            .map(f64::from)
            .zip(examples.iter().map(|example| example.label))
            .collect_vec();
        let guessed = scored.iter().map(|&(score, label)| (score > 0.0, label)).collect_vec();
        let softplus = |x: f64| x.max(0.0) + (-x.abs()).exp().ln_1p();
        let loss: f64 =
            scored.iter().map(|&(score, label)| softplus(if label { -score } else { score })).sum();
        ensure!(
            loss.is_finite(),
            "the loss on dev turned NaN or infinite: try a lower --learning-rate"
        );
        Ok(Self {
            macro_f1: metrics::macro_f1(&guessed),
            accuracy: metrics::accuracy(&guessed),
            loss: loss / scored.len() as f64,
        })
    }
}

#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
pub struct Epoch {
    /// 0 is the base, before any training.
    pub number: usize,
    pub steps_done: usize,
    pub dev: Figures,
}

#[derive(Default, Deserialize, Serialize)]
pub struct History {
    pub losses: Vec<f32>,
    pub epochs: Vec<Epoch>,
}

impl History {
    /// The highest macro-F1 on dev; among equals, the lowest loss.
    pub fn best(&self) -> Option<&Epoch> {
        self.epochs.iter().min_by(|a, b| {
            b.dev.macro_f1.total_cmp(&a.dev.macro_f1).then(a.dev.loss.total_cmp(&b.dev.loss))
        })
    }

    /// A model can be learning while its F1 stands still, so a falling loss counts as a gain too.
    fn epochs_without_gain(&self) -> usize {
        let lowest_loss = self.epochs.iter().min_by(|a, b| a.dev.loss.total_cmp(&b.dev.loss));
        let last_gain = self.best().into_iter().chain(lowest_loss).map(|epoch| epoch.number).max();
        self.epochs.last().zip(last_gain).map_or(0, |(last, gain)| last.number - gain)
    }
}

/// With the network's parameters, all that it takes to go on as if nothing had stopped.
#[derive(Default)]
pub struct State {
    pub history: History,
    pub optimizer: Optimizer,
    pub best: Parameters,
}

pub struct Fit<'a> {
    pub recipe: &'a Recipe,
    pub train: &'a [Example],
    pub dev: &'a [Example],
    pub observer: &'a dyn Observer,
}

impl Fit<'_> {
    /// Records the network as it is, and keeps it if it is the best so far.
    pub fn evaluate(&self, network: &Network, state: &mut State) -> Result<()> {
        let steps_done = state.history.losses.len();
        let epoch = Epoch {
            number: steps_done.div_ceil(self.steps_per_epoch()),
            steps_done,
            dev: Figures::of(network, self.dev)?,
        };
        self.observer.on(Event::Epoch(&epoch));
        state.history.epochs.push(epoch);
        if state.history.best() == state.history.epochs.last() {
            state.best = network.trained.clone();
        }
        Ok(())
    }

    fn steps_per_epoch(&self) -> usize {
        self.train.len().div_ceil(self.recipe.batch_size)
    }

    /// Goes on from `state`. Returns false if it was interrupted.
    pub fn run(
        &self,
        network: &mut Network,
        state: &mut State,
        mut after_epoch: impl FnMut(&Network, &State) -> Result<()>,
    ) -> Result<bool> {
        let (recipe, per_epoch) = (self.recipe, self.steps_per_epoch());
        let epochs = recipe.epochs_for(self.train.len());
        let (first, steps) = (state.history.losses.len(), epochs * per_epoch);
        for epoch in first / per_epoch..epochs {
            if state.history.epochs_without_gain() >= recipe.patience {
                break;
            }
            let mut order = self.train.iter().collect_vec();
            fastrand::Rng::with_seed(!(u64::from(recipe.seed) << 32 | epoch as u64))
                .shuffle(&mut order);
            for (step, batch) in (epoch * per_epoch..)
                .zip(order.chunks(recipe.batch_size))
                .filter(|&(step, _)| step >= first)
            {
                if self.observer.is_interrupted() {
                    return Ok(false);
                }
                let start = Instant::now();
                state
                    .history
                    .losses
                    .push(state.optimizer.step(network, batch, recipe, step, steps)?);
                if step == first {
                    let share = tokens(order.iter().copied()) / tokens(batch.iter().copied());
                    self.observer.on(Event::Estimate {
                        epoch: start.elapsed().mul_f64(share),
                        epochs_left: epochs - epoch,
                    });
                }
                let recent = &state.history.losses[step.saturating_sub(19)..];
                let loss = recent.iter().sum::<f32>() / recent.len() as f32;
                self.observer.on(Event::Step { step: step + 1, steps, epoch: epoch + 1, loss });
            }
            self.evaluate(network, state)?;
            after_epoch(network, state)?;
        }
        Ok(true)
    }
}

fn tokens<'a>(examples: impl Iterator<Item = &'a Example>) -> f64 {
    examples
        .flat_map(|example| &example.inputs)
        .map(|input| input.sequence.tokens.len() as f64)
        .sum()
}
