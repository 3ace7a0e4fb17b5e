//! Compares a device with the CPU on random weights, so that no model has to be downloaded.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use crate::{
    Architecture, Checkpoint, Config, Device, Encoder, Output, Precision, Runtime, Sequence,
    Tensor, Weights,
};

const VOCABULARY: usize = 100;

/// How one device did against floating point on the CPU.
pub struct Comparison {
    pub architecture: Architecture,
    pub precision: Precision,
    pub tokens: usize,
    /// The lowest over all tokens' hidden states.
    pub cosine: f32,
    pub device_time: Duration,
    pub cpu_time: Duration,
}

impl Comparison {
    pub fn required_cosine(&self) -> f32 {
        match self.precision {
            Precision::Float => 0.9999,
            Precision::Int8 => 0.98,
        }
    }

    pub fn agrees(&self) -> bool {
        self.cosine >= self.required_cosine()
    }
}

/// Two layers as wide as bert-base's, for each architecture.
pub fn self_check(runtime: &Runtime, device: Device) -> Result<Vec<Comparison>> {
    let compare = |architecture| {
        let config = Config {
            architecture,
            num_hidden_layers: 2,
            position_buckets: 64,
            ..Config::default()
        };
        compare(runtime, device, config, &[128, 100, 100, 37, 19])
    };
    [Architecture::Bert, Architecture::Roberta, Architecture::Deberta]
        .into_iter()
        .map(compare)
        .collect()
}

/// The smallest model that uses every operator, quick enough to try at each start.
pub(crate) fn probe(runtime: &Runtime, device: Device) -> Result<()> {
    let config = Config {
        architecture: Architecture::Deberta,
        hidden_size: 128,
        intermediate_size: 128,
        num_attention_heads: 2,
        num_hidden_layers: 1,
        position_buckets: 16,
        ..Config::default()
    };
    let comparison = compare(runtime, device, config, &[20, 11])?;
    ensure!(
        comparison.agrees(),
        "its results differ from the CPU's (cosine {:.5})",
        comparison.cosine
    );
    Ok(())
}

fn compare(
    runtime: &Runtime,
    device: Device,
    config: Config,
    lengths: &[usize],
) -> Result<Comparison> {
    let mut random = fastrand::Rng::with_seed(0);
    let checkpoint = Checkpoint { weights: random_weights(&config, &mut random), config };
    let sequence = |&length: &usize| Sequence {
        tokens: (0..length).map(|_| random.u32(..VOCABULARY as u32)).collect(),
        segments: (0..length).map(|at| u32::from(at > length / 2)).collect(),
    };
    let sequences: Vec<_> = lengths.iter().map(sequence).collect();
    let timed = |device, precision| -> Result<(Vec<f32>, Duration)> {
        let encoder = Encoder::new(runtime, &checkpoint, Output::Hidden, device, precision)?;
        // The first run compiles shaders.
        encoder.run_all(&sequences)?;
        let start = Instant::now();
        Ok((encoder.run_all(&sequences)?.concat(), start.elapsed()))
    };
    let (actual, device_time) = timed(device, device.precision())?;
    let (expected, cpu_time) = timed(Device::Cpu, Precision::Float)?;
    let width = checkpoint.config.hidden_size;
    let cosines =
        actual.chunks(width).zip(expected.chunks(width)).map(|(left, right)| cosine(left, right));
    Ok(Comparison {
        architecture: checkpoint.config.architecture,
        precision: device.precision(),
        tokens: lengths.iter().sum(),
        cosine: cosines.fold(1.0, f32::min),
        device_time,
        cpu_time,
    })
}

/// 0 if either vector is all zeros.
pub fn cosine(left: &[f32], right: &[f32]) -> f32 {
    let dot = |a: &[f32], b: &[f32]| {
        a.iter().zip(b).map(|(&x, &y)| f64::from(x) * f64::from(y)).sum::<f64>()
    };
    (dot(left, right) / (dot(left, left) * dot(right, right)).sqrt().max(f64::MIN_POSITIVE)) as f32
}

fn random_weights(config: &Config, random: &mut fastrand::Rng) -> Weights {
    let (hidden, wide) = (config.hidden_size, config.intermediate_size);
    let mut weights = Weights::default();
    let mut insert = |name: String, shape: Vec<usize>, mean: f32| {
        // Wide enough that attention is far from uniform, so that a wrong mask or bias shows.
        let spread = 4.0 / (hidden as f32).sqrt();
        let values: Vec<f32> = (0..shape.iter().product())
            .map(|_: usize| mean + (random.f32() - 0.5) * spread)
            .collect();
        let tensor = Tensor::new(shape, &values);
        weights.insert(&name, move || Ok(tensor.clone()));
    };
    let mut module = |name: String, shape: &[usize]| {
        insert(format!("{name}.weight"), shape.to_vec(), if shape.len() == 1 { 1.0 } else { 0.0 });
        insert(format!("{name}.bias"), vec![shape[0]], 0.0);
    };
    module("embeddings.word_embeddings".into(), &[VOCABULARY, hidden]);
    module("embeddings.position_embeddings".into(), &[config.max_position_embeddings, hidden]);
    module("embeddings.token_type_embeddings".into(), &[2, hidden]);
    module("embeddings.LayerNorm".into(), &[hidden]);
    module("encoder.rel_embeddings".into(), &[2 * config.position_buckets as usize, hidden]);
    module("encoder.LayerNorm".into(), &[hidden]);
    for index in 0..config.num_hidden_layers {
        let layer = format!("encoder.layer.{index}");
        for part in ["query", "key", "value"] {
            module(crate::transformer::projection_module(config, &layer, part), &[hidden, hidden]);
        }
        module(format!("{layer}.attention.output.dense"), &[hidden, hidden]);
        module(format!("{layer}.attention.output.LayerNorm"), &[hidden]);
        module(format!("{layer}.intermediate.dense"), &[wide, hidden]);
        module(format!("{layer}.output.dense"), &[hidden, wide]);
        module(format!("{layer}.output.LayerNorm"), &[hidden]);
    }
    weights
}
