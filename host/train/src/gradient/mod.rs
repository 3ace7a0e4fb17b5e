//! A batch's loss and gradients, on all cores and in bounded memory.
//!
//! burn's CPU back end runs everything but products on one thread, so each thread takes a shard of
//! the batch's windows through a graph of its own. The loss joins the shards' outputs, and its
//! gradient with respect to those outputs is then carried back through each shard.

use std::{iter, thread};

use anyhow::Result;
use burn::tensor::{Device, Tensor};
use itertools::Itertools;
use rayon::prelude::*;

use crate::{
    Example, Network, Recipe, Regularizer,
    examples::Input,
    losses,
    network::Outputs,
    tensors::{Parameters, tensor, values},
};

/// Each thread holds a full set of gradients.
const MOST_THREADS: usize = 4;
/// 512 tokens through bert-base, as [`Network::cost`] counts them.
pub const SHARD_BUDGET: usize = 1024 * 12 * 768;

/// A shard's forward pass, kept for the backward one.
struct Pass {
    leaves: Parameters,
    outputs: Outputs,
}

fn in_parallel<T: Send, R: Send>(
    items: impl IntoIterator<Item = T>,
    work: impl Fn(T) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    thread::scope(|scope| {
        let threads = items.into_iter().map(|item| scope.spawn(|| work(item))).collect_vec();
        threads
            .into_iter()
            .map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect()
    })
}

fn add_into(sum: &mut Parameters, terms: Parameters) {
    for (name, term) in terms {
        let total = sum.remove(&name).into_iter().fold(term, |term, before| before + term);
        sum.insert(name, total);
    }
}

impl Network {
    fn threads(&self) -> usize {
        if self.device == Device::flex() {
            rayon::current_num_threads().min(MOST_THREADS)
        } else {
            1
        }
    }

    /// Grows as the memory of a window's activations does.
    fn cost(&self, input: &Input) -> usize {
        let tokens = input.sequence.tokens.len();
        (tokens + tokens * tokens / 512)
            * (self.config.num_hidden_layers - self.first_layer)
            * self.config.hidden_size
    }

    /// Indices into `inputs`. Windows of a like length go together, so that little is padded.
    fn shards(&self, inputs: &[&Input]) -> Vec<Vec<usize>> {
        let lengths: usize = inputs.iter().map(|input| input.sequence.tokens.len()).sum();
        let mut shards: Vec<Vec<usize>> = Vec::new();
        let (mut before, mut thread) = (0, 0);
        for at in
            (0..inputs.len()).sorted_by_key(|&at| usize::MAX - inputs[at].sequence.tokens.len())
        {
            let tokens = inputs[at].sequence.tokens.len();
            let own_thread = (before + tokens / 2) * self.threads() / lengths;
            match shards.last_mut() {
                Some(shard)
                    if own_thread == thread
                        && (shard.len() + 1) * self.cost(inputs[shard[0]]) <= self.shard_budget =>
                {
                    shard.push(at)
                }
                _ => shards.push(vec![at]),
            }
            (before, thread) = (before + tokens, own_thread);
        }
        shards
    }

    /// Each example's log-odds of being correct, with no dropout.
    pub fn scores(&self, examples: &[Example]) -> Result<Vec<f32>> {
        const SHARD_TOKENS: usize = 1024;
        let inputs = examples.iter().flat_map(|example| &example.inputs).collect_vec();
        let shards = self.shards(&inputs);
        let shards = shards
            .iter()
            .flat_map(|shard| {
                shard.chunks(SHARD_TOKENS.div_ceil(inputs[shard[0]].sequence.tokens.len()))
            })
            .collect_vec();
        let mut margins = vec![0.0; inputs.len()];
        for round in shards.chunks(self.threads()) {
            let forward = |shard: &&[usize]| {
                Ok(values(
                    self.forward(
                        &self.trained,
                        &shard.iter().map(|&at| inputs[at]).collect_vec(),
                        None,
                    )?
                    .margins,
                ))
            };
            iter::zip(round.concat(), in_parallel(round, forward)?.concat())
                .for_each(|(at, margin)| margins[at] = margin);
        }
        let mut margins = margins.into_iter();
        Ok(examples
            .iter()
            .map(|example| {
                example
                    .inputs
                    .iter()
                    .zip(margins.by_ref())
                    .map(|(input, margin)| input.weight * margin)
                    .sum()
            })
            .collect())
    }

    /// The batch's mean loss, and its gradient for each trained parameter.
    pub fn gradients(
        &self,
        batch: &[&Example],
        recipe: &Recipe,
        random: &mut fastrand::Rng,
    ) -> Result<(f32, Parameters)> {
        let passes = if recipe.regularizer == Regularizer::RDrop { 2 } else { 1 };
        let mut sums = vec![Parameters::new(); self.threads()];
        let (mut loss, mut rest) = (0.0, batch);
        while !rest.is_empty() {
            let fits = |&count: &usize| {
                self.shards(&windows(&rest[..count], passes)).len() <= self.threads()
            };
            let count = if recipe.compares_rows() {
                rest.len()
            } else {
                (2..=rest.len()).take_while(fits).last().unwrap_or(1)
            };
            let part = Part { examples: &rest[..count], passes, batch_size: batch.len(), recipe };
            loss += self.accumulate(&part, random, &mut sums)?;
            rest = &rest[count..];
        }
        let mut terms = self
            .trained
            .keys()
            .map(|name| (name, sums.iter_mut().filter_map(|sum| sum.remove(name)).collect_vec()))
            .collect_vec();
        let totals = terms.par_drain(..).filter_map(|(name, terms)| {
            Some((name.clone(), terms.into_iter().reduce(|sum, term| sum + term)?))
        });
        Ok((loss, totals.collect()))
    }

    fn accumulate(
        &self,
        part: &Part,
        random: &mut fastrand::Rng,
        sums: &mut [Parameters],
    ) -> Result<f32> {
        let (inputs, width) = (windows(part.examples, part.passes), self.config.hidden_size);
        let shards =
            self.shards(&inputs).into_iter().map(|shard| (shard, random.u64(..))).collect_vec();
        let forward = |(shard, seed): &(Vec<usize>, u64), tracked: bool| -> Result<Pass> {
            let leaf = |parameter: &Tensor<2>| {
                if tracked {
                    parameter.clone().autodiff().require_grad()
                } else {
                    parameter.clone()
                }
            };
            let leaves = self
                .trained
                .iter()
                .map(|(name, parameter)| (name.clone(), leaf(parameter)))
                .collect();
            let random = part.recipe.dropout.then(|| fastrand::Rng::with_seed(*seed));
            let outputs =
                self.forward(&leaves, &shard.iter().map(|&at| inputs[at]).collect_vec(), random)?;
            Ok(Pass { leaves, outputs })
        };

        // Shards that cannot all be held at once go forward twice, with the same dropout.
        let is_held = shards.len() <= sums.len();
        let mut held = Vec::new();
        let (mut margins, mut vectors) =
            (vec![Vec::new(); inputs.len()], vec![Vec::new(); inputs.len()]);
        for round in shards.chunks(sums.len()) {
            for ((shard, _), pass) in
                iter::zip(round, in_parallel(round, |shard| forward(shard, is_held))?)
            {
                let own = [&pass.outputs.margins, &pass.outputs.vectors]
                    .map(|output| values(output.clone().without_autodiff()));
                for (row, &at) in shard.iter().enumerate() {
                    (margins[at], vectors[at]) =
                        (vec![own[0][row]], own[1][row * width..][..width].to_vec());
                }
                held.extend(is_held.then_some(pass));
            }
        }
        let (loss, margin_slopes, vector_slopes) = part.loss(margins.concat(), vectors.concat());

        let mut held = held.into_iter();
        for round in shards.chunks(sums.len()) {
            let work = iter::zip(round, sums.iter_mut())
                .map(|(shard, sum)| (shard, sum, held.next()))
                .collect_vec();
            in_parallel(work, |(shard, sum, pass)| {
                let Pass { leaves, outputs } = pass.map_or_else(|| forward(shard, true), Ok)?;
                let pulled = |output: Tensor<2>, slopes: &[f32]| {
                    let [count, width] = output.dims();
                    let own =
                        shard.0.iter().flat_map(|&at| &slopes[at * width..][..width]).copied();
                    (output * tensor(own.collect(), [count, width], &self.device)).sum()
                };
                let pulls =
                    vector_slopes.iter().map(|slopes| pulled(outputs.vectors.clone(), slopes));
                let mut gradients = pulls
                    .fold(pulled(outputs.margins, &margin_slopes), |sum, pull| sum + pull)
                    .backward();
                add_into(
                    sum,
                    leaves
                        .into_iter()
                        .filter_map(|(name, leaf)| Some((name, leaf.grad_remove(&mut gradients)?)))
                        .collect(),
                );
                Ok(())
            })?;
        }
        Ok(loss)
    }
}

/// By pass, then by example.
fn windows<'a>(examples: &[&'a Example], passes: usize) -> Vec<&'a Input> {
    examples.iter().flat_map(|example| &example.inputs).collect_vec().repeat(passes)
}

/// Some of a batch's examples.
struct Part<'a> {
    examples: &'a [&'a Example],
    passes: usize,
    batch_size: usize,
    recipe: &'a Recipe,
}

impl Part<'_> {
    /// From the windows' outputs, this part's share of the batch's loss, and its slopes for those outputs.
    fn loss(&self, margins: Vec<f32>, vectors: Vec<f32>) -> (f32, Vec<f32>, Option<Vec<f32>>) {
        let (cpu, count, windows) =
            (Device::flex(), self.examples.len(), margins.len() / self.passes);
        let width = vectors.len() / margins.len();
        let margins = tensor(margins, [self.passes, windows], &cpu).autodiff().require_grad();
        let vectors =
            tensor(vectors, [self.passes * windows, width], &cpu).autodiff().require_grad();
        let owners = self.examples.iter().enumerate().flat_map(|(owner, example)| {
            example.inputs.iter().map(move |input| (owner, input.weight))
        });
        let shares = owners.flat_map(|(owner, weight)| {
            (0..count).map(move |example| if example == owner { weight } else { 0.0 })
        });
        let shares = tensor(shares.collect(), [windows, count], &cpu);

        let labels = self.examples.iter().map(|example| usize::from(example.label)).collect_vec();
        let logits = |pass: usize| {
            margins.clone().narrow(0, pass, 1).matmul(shares.clone()).transpose()
                * tensor(vec![0.0, 1.0], [1, 2], &cpu)
        };
        let task = |pass| losses::task(self.recipe, logits(pass), &labels);
        let losses = match self.recipe.regularizer {
            Regularizer::None => task(0),
            Regularizer::RDrop => {
                task(0) + task(1) + losses::symmetric_divergence(logits(0), logits(1))
            }
            Regularizer::Scl => {
                let pooled = shares.clone().abs().transpose().matmul(vectors.clone());
                task(0)
                    + losses::contrastive(pooled, &labels, self.recipe.scl_temperature)
                        * self.recipe.scl_weight
            }
        };
        let groups = self.examples.iter().map(|example| example.group).collect_vec();
        let ranking = losses::ranking(logits(0), &labels, &groups) * self.recipe.ranking_weight;
        let loss = (losses + ranking).sum() / self.batch_size as f64;
        let gradients = loss.backward();
        (
            values(loss)[0],
            margins.grad(&gradients).map(values).unwrap_or_default(),
            vectors.grad(&gradients).map(values),
        )
    }
}

#[cfg(test)]
mod tests;
