//! Compares a device with the CPU on random weights, so that no model has to be downloaded.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use crate::{
    Architecture, Checkpoint, Config, Device, Encoder, Output, Precision, Runtime, random_sequences,
};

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
            Precision::Half => 0.999,
            Precision::Int8 => 0.98,
        }
    }

    pub fn agrees(&self) -> bool {
        self.cosine >= self.required_cosine()
    }
}

pub fn self_check(runtime: &Runtime, device: Device) -> Result<Vec<Comparison>> {
    let compare = |architecture| {
        compare(runtime, device, Config::small(architecture), &[128, 100, 100, 37, 19])
    };
    Architecture::ALL.into_iter().map(compare).collect()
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
    let (checkpoint, sequences) = (Checkpoint::random(config), random_sequences(lengths));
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
