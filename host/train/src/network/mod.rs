//! The part of a checkpoint that training runs, on burn.

mod gelu;
mod learner;
mod ops;

use anyhow::{Context, Result};
use burn::tensor::{Device, Tensor};
use half::f16;
use irac_classify::Labels;
use irac_encoder::{
    Batch, Checkpoint, Config, Weights, adapter_names,
    transformer::{self, Ops, head_modules},
};
use itertools::Itertools;

use self::ops::BurnOps;
use crate::{
    Depth, Recipe,
    examples::Input,
    gradient::SHARD_BUDGET,
    tensors::{Parameters, stored, tensor, values},
};

const WORD_EMBEDDINGS: &str = "embeddings.word_embeddings.weight";
/// LoRA's α over its rank.
const ADAPTER_SCALE: f32 = 2.0;

fn is_linear(name: &str, shape: &[usize]) -> bool {
    shape.len() == 2 && !name.contains("embeddings")
}

pub struct Network {
    pub config: Config,
    pub device: Device,
    pub trained: Parameters,
    frozen: Parameters,
    /// The layers below it are not here: each input brings their output.
    pub first_layer: usize,
    /// The tokens in the data, in order. Only their embeddings are here, because the others get no gradient.
    vocabulary: Vec<usize>,
    labels: Labels,
    /// What one thread may hold for the backward pass.
    pub(crate) shard_budget: usize,
}

/// What the network makes of some inputs.
pub struct Outputs {
    /// `[inputs, 1]`: the log-odds that the answer is correct.
    pub margins: Tensor<2>,
    /// `[inputs, width]`: the last layer's `[CLS]`.
    pub vectors: Tensor<2>,
}

impl Network {
    /// `inputs` are all that it will ever be given.
    pub fn new<'a>(
        checkpoint: &Checkpoint,
        recipe: &Recipe,
        inputs: impl Iterator<Item = &'a Input>,
        device: &Device,
    ) -> Result<Self> {
        let config = checkpoint.config.clone();
        let first_layer = recipe.first_layer(config.num_hidden_layers);
        let tokens = inputs.flat_map(|input| &input.sequence.tokens).map(|&token| token as usize);
        let vocabulary = tokens.chain([0]).unique().sorted().collect_vec();
        let (mut trained, mut frozen) = (Parameters::new(), Parameters::new());
        let mut random = fastrand::Rng::with_seed(recipe.schedule.seed.into());
        for name in checkpoint.used_names() {
            let layer = name
                .strip_prefix("encoder.layer.")
                .and_then(|rest| rest.split('.').next()?.parse::<usize>().ok());
            if first_layer > 0
                && (name.starts_with("embeddings.")
                    || layer.is_some_and(|layer| layer < first_layer))
            {
                continue;
            }
            let stored = checkpoint.weights.get(&name)?;
            let parameter = match stored.shape[..] {
                [_, width] if name == WORD_EMBEDDINGS => {
                    let rows: Option<Vec<_>> =
                        vocabulary.iter().map(|&token| stored.row(token)).collect();
                    tensor(
                        rows.context("the tokenizer does not belong to these weights")?.concat(),
                        [vocabulary.len(), width],
                        device,
                    )
                }
                [outputs, inputs] if is_linear(&name, &stored.shape) => {
                    tensor(stored.transposed().values(), [inputs, outputs], device)
                }
                [rows, width] => tensor(stored.values(), [rows, width], device),
                _ => tensor(stored.values(), [1, stored.shape.iter().product()], device),
            };
            if recipe.depth == Depth::Adapters && layer.is_some() && is_linear(&name, &stored.shape)
            {
                let ([inputs, outputs], [down, up]) =
                    (parameter.dims(), adapter_names(name.trim_end_matches(".weight")));
                let start = (0..inputs * recipe.rank)
                    .map(|_| (2.0 * random.f32() - 1.0) / (inputs as f32).sqrt());
                trained.insert(down, tensor(start.collect(), [inputs, recipe.rank], device));
                // Zeros, so that training starts from just what the base knows.
                trained.insert(up, Tensor::zeros([recipe.rank, outputs], device));
            }
            let is_head =
                head_modules(config.architecture).iter().any(|module| name.starts_with(module));
            let is_trained = is_head
                || recipe.depth == Depth::Whole
                || recipe.depth == Depth::TopLayers && layer.is_some();
            if is_trained { &mut trained } else { &mut frozen }.insert(name, parameter);
        }
        let [_, classifier] = head_modules(config.architecture);
        for (_, parameter) in trained.iter_mut().filter(|(name, _)| {
            name.rsplit_once('.').is_some_and(|(module, _)| module == classifier)
        }) {
            *parameter = parameter.clone() / recipe.temperature;
        }
        let labels = Labels::of(checkpoint).context("the checkpoint has no head")?;
        Ok(Self {
            config,
            device: device.clone(),
            trained,
            frozen,
            first_layer,
            vocabulary,
            labels,
            // Adapters leave free the memory that a whole model's gradients and moments would take.
            shard_budget: SHARD_BUDGET * if recipe.depth == Depth::Adapters { 2 } else { 1 },
        })
    }

    /// `trained` stands in for the network's own, so that a caller can have their gradients.
    /// Dropout is on if there is a `random`.
    pub fn forward(
        &self,
        trained: &Parameters,
        inputs: &[&Input],
        random: Option<fastrand::Rng>,
    ) -> Result<Outputs> {
        let (config, count) = (&self.config, inputs.len());
        let length = inputs.iter().map(|input| input.sequence.tokens.len()).max().unwrap_or(0);
        let batch =
            Batch { sequences: inputs.iter().map(|input| &input.sequence).collect(), length };
        let mut ops = BurnOps { network: self, trained, batch: &batch, random };
        let hidden = if self.first_layer == 0 {
            transformer::embeddings(&mut ops, config)?
        } else {
            self.frozen_output(inputs)
        };
        let layers = self.first_layer..config.num_hidden_layers;
        let last = transformer::layers(&mut ops, config, layers, hidden, true)?;
        let first_token = ops.first_token(&last);
        let [logits, _] = transformer::head(&mut ops, config, &first_token)?;
        let logits: Tensor<2> = logits.squeeze_dim(1);
        let margins = logits.clone().narrow(1, self.labels.correct, 1)
            - logits.narrow(1, self.labels.incorrect, 1);
        Ok(Outputs { margins, vectors: first_token.reshape([count, config.hidden_size]) })
    }

    fn frozen_output(&self, inputs: &[&Input]) -> Tensor<3> {
        let (size, width) = (
            inputs.iter().map(|input| input.frozen.len()).max().unwrap_or(0),
            self.config.hidden_size,
        );
        let padded = inputs.iter().flat_map(|input| {
            input.frozen.iter().copied().map(f16::to_f32).pad_using(size, |_| 0.0)
        });
        tensor(padded.collect(), [inputs.len(), size / width, width], &self.device)
    }

    /// What it has learned, as changes to the `checkpoint` that it was made from.
    pub fn changes(&self, checkpoint: &Checkpoint) -> Result<Weights> {
        let mut changes = Weights::default();
        for name in checkpoint.used_names() {
            let [down, up] = adapter_names(name.trim_end_matches(".weight"));
            if let (Some(first), Some(second)) = (self.trained.get(&down), self.trained.get(&up)) {
                changes.set(&down, stored(first.clone() * ADAPTER_SCALE));
                changes.set(&up, stored(second.clone()));
            }
            let Some(learned) = self.trained.get(&name).cloned() else { continue };
            let old = checkpoint.weights.get(&name)?;
            let new = if is_linear(&name, &old.shape) {
                stored(learned).transposed()
            } else if name == WORD_EMBEDDINGS {
                let (mut table, width) = (old.values(), old.shape[1]);
                for (&token, row) in self.vocabulary.iter().zip(values(learned).chunks(width)) {
                    table[token * width..][..width].copy_from_slice(row);
                }
                irac_encoder::Tensor::new(old.shape, &table)
            } else {
                irac_encoder::Tensor::new(old.shape, &values(learned))
            };
            changes.set(&name, new);
        }
        Ok(changes)
    }
}
