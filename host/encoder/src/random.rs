//! Checkpoints and inputs of random numbers, for checks that must not need a download.

use crate::{
    Architecture, Checkpoint, Config, Sequence, Tensor, Weights, transformer::projection_module,
};

const VOCABULARY: usize = 100;

impl Config {
    /// Two layers as wide as bert-base's.
    pub fn small(architecture: Architecture) -> Self {
        Self { architecture, num_hidden_layers: 2, position_buckets: 64, ..Self::default() }
    }
}

impl Checkpoint {
    /// With no head.
    pub fn random(config: Config) -> Self {
        Self { weights: random_weights(&config), config }
    }
}

pub fn random_sequences(lengths: &[usize]) -> Vec<Sequence> {
    let mut random = fastrand::Rng::with_seed(1);
    let sequence = |&length: &usize| Sequence {
        tokens: (0..length).map(|_| random.u32(..VOCABULARY as u32)).collect(),
        segments: (0..length).map(|at| u32::from(at > length / 2)).collect(),
    };
    lengths.iter().map(sequence).collect()
}

fn random_weights(config: &Config) -> Weights {
    let mut random = fastrand::Rng::with_seed(0);
    let (hidden, wide) = (config.hidden_size, config.intermediate_size);
    let mut weights = Weights::default();
    let mut insert = |name: String, shape: Vec<usize>, mean: f32| {
        // Wide enough that attention is far from uniform, so that a wrong mask or bias shows.
        let spread = 4.0 / (hidden as f32).sqrt();
        let values: Vec<f32> = (0..shape.iter().product())
            .map(|_: usize| mean + (random.f32() - 0.5) * spread)
            .collect();
        weights.set(&name, Tensor::new(shape, &values));
    };
    let mut module = |name: String, shape: &[usize]| {
        insert(format!("{name}.weight"), shape.to_vec(), if shape.len() == 1 { 1.0 } else { 0.0 });
        if !name.ends_with("_embeddings") {
            insert(format!("{name}.bias"), vec![shape[0]], 0.0);
        }
    };
    module("embeddings.word_embeddings".into(), &[VOCABULARY, hidden]);
    module("embeddings.LayerNorm".into(), &[hidden]);
    if config.architecture == Architecture::Deberta {
        module("encoder.rel_embeddings".into(), &[2 * config.position_buckets as usize, hidden]);
        module("encoder.LayerNorm".into(), &[hidden]);
    } else {
        module("embeddings.position_embeddings".into(), &[config.max_position_embeddings, hidden]);
        module("embeddings.token_type_embeddings".into(), &[2, hidden]);
    }
    for index in 0..config.num_hidden_layers {
        let layer = format!("encoder.layer.{index}");
        for part in ["query", "key", "value"] {
            module(projection_module(config, &layer, part), &[hidden, hidden]);
        }
        module(format!("{layer}.attention.output.dense"), &[hidden, hidden]);
        module(format!("{layer}.attention.output.LayerNorm"), &[hidden]);
        module(format!("{layer}.intermediate.dense"), &[wide, hidden]);
        module(format!("{layer}.output.dense"), &[hidden, wide]);
        module(format!("{layer}.output.LayerNorm"), &[hidden]);
    }
    weights
}
