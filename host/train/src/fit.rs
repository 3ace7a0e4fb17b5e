//! The training loop: epochs, selection on dev, early stopping.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use burn::tensor::Device;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::{Interrupted, Optimizer, Schedule, tensors::Parameters};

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

    /// Reports work outside the loop, and fails if it should stop.
    fn working(&self, what: &'static str, done: usize, total: usize) -> Result<()> {
        self.on(Event::Working(what, done, total));
        if self.is_interrupted() { Err(Interrupted.into()) } else { Ok(()) }
    }
}

/// Of the best guesses, before calibration.
#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Serialize)]
pub struct Figures {
    pub macro_f1: f64,
    pub accuracy: f64,
    /// Cross-entropy, whatever the recipe's loss is.
    pub loss: f64,
}

/// What the loop trains.
pub trait Learner {
    type Example;
    type Recipe;

    fn schedule(recipe: &Self::Recipe) -> Schedule;
    /// In proportion to the time that an example takes.
    fn work(example: &Self::Example) -> usize;
    /// Whether two neighbours in the data stay neighbours when it is shuffled.
    fn are_together(_: &Self::Recipe, _: [&Self::Example; 2]) -> bool {
        false
    }
    fn device(&self) -> &Device;
    /// All that changes as it learns.
    fn parameters(&mut self) -> &mut Parameters;
    /// The batch's mean loss, and its gradients.
    fn study(
        &mut self,
        batch: &[&Self::Example],
        recipe: &Self::Recipe,
        random: &mut fastrand::Rng,
    ) -> Result<(f32, Parameters)>;
    fn figures(&self, examples: &[Self::Example]) -> Result<Figures>;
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

pub struct Fit<'a, L: Learner> {
    pub recipe: &'a L::Recipe,
    pub train: &'a [L::Example],
    /// If there is none, every epoch is run and the last is kept.
    pub dev: &'a [L::Example],
    pub observer: &'a dyn Observer,
}

impl<L: Learner> Fit<'_, L> {
    /// Records the network as it is, and keeps it if it is the best so far.
    pub fn evaluate(&self, network: &mut L, state: &mut State) -> Result<()> {
        if self.dev.is_empty() {
            state.best = network.parameters().clone();
            return Ok(());
        }
        let steps_done = state.history.losses.len();
        let epoch = Epoch {
            number: steps_done.div_ceil(self.steps_per_epoch()),
            steps_done,
            dev: network.figures(self.dev)?,
        };
        ensure!(
            epoch.dev.loss.is_finite(),
            "the loss on dev turned NaN or infinite: try a lower --learning-rate"
        );
        self.observer.on(Event::Epoch(&epoch));
        state.history.epochs.push(epoch);
        if state.history.best() == state.history.epochs.last() {
            state.best = network.parameters().clone();
        }
        Ok(())
    }

    fn steps_per_epoch(&self) -> usize {
        self.train.len().div_ceil(L::schedule(self.recipe).batch_size)
    }

    /// Goes on from `state`. Returns false if it was interrupted.
    pub fn run(
        &self,
        network: &mut L,
        state: &mut State,
        mut after_epoch: impl FnMut(&mut L, &State) -> Result<()>,
    ) -> Result<bool> {
        let (schedule, per_epoch) = (L::schedule(self.recipe), self.steps_per_epoch());
        let epochs = schedule.epochs_for(self.train.len());
        let (first, steps) = (state.history.losses.len(), epochs * per_epoch);
        for epoch in first / per_epoch..epochs {
            if state.history.epochs_without_gain() >= schedule.patience {
                break;
            }
            let runs = self.train.chunk_by(|one, next| L::are_together(self.recipe, [one, next]));
            let mut runs = runs.flat_map(|run| run.chunks(schedule.batch_size)).collect_vec();
            fastrand::Rng::with_seed(!(u64::from(schedule.seed) << 32 | epoch as u64))
                .shuffle(&mut runs);
            let order = runs.into_iter().flatten().collect_vec();
            for (step, batch) in (epoch * per_epoch..)
                .zip(order.chunks(schedule.batch_size))
                .filter(|&(step, _)| step >= first)
            {
                if self.observer.is_interrupted() {
                    return Ok(false);
                }
                let start = Instant::now();
                state.history.losses.push(state.optimizer.step(
                    network,
                    batch,
                    self.recipe,
                    step,
                    steps,
                )?);
                if step == first {
                    let work = |examples: &[&L::Example]| {
                        examples.iter().copied().map(L::work).sum::<usize>() as f64
                    };
                    let share = work(&order) / work(batch);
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

    /// Runs to the end or fails, and leaves the network at its best.
    pub fn complete(&self, network: &mut L, mut state: State) -> Result<History> {
        if !self.run(network, &mut state, |_, _| Ok(()))? {
            return Err(Interrupted.into());
        }
        *network.parameters() = state.best;
        Ok(state.history)
    }
}
