//! Where burn trains, and the check that a GPU agrees with the CPU.

use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use burn::tensor::Device;
use irac_encoder::{Architecture, Checkpoint, Config, cosine, random_sequences};

use crate::{Example, Input, Network, Recipe, base::add_head, tensors::values};

pub struct TrainingDevice {
    pub burn: Device,
    pub name: String,
}

impl TrainingDevice {
    /// Any GPU that is asked for is reached through Vulkan, Metal or Direct3D.
    pub fn choose(wanted: irac_encoder::Device) -> Result<Self> {
        let cpu = Self { burn: Device::flex(), name: "cpu".into() };
        match wanted {
            irac_encoder::Device::Cpu => Ok(cpu),
            irac_encoder::Device::Auto => Ok(gpu(false).unwrap_or(cpu)),
            _ => gpu(true),
        }
    }

    pub const HAS_GPU_SUPPORT: bool = cfg!(feature = "gpu");
}

#[cfg(not(feature = "gpu"))]
fn gpu(_software_will_do: bool) -> Result<TrainingDevice> {
    bail!(
        "this irac was built without training on a GPU: use `--device cpu`, or build it with `--features gpu`"
    )
}

#[cfg(feature = "gpu")]
fn gpu(software_will_do: bool) -> Result<TrainingDevice> {
    use burn::tensor::{DeviceKind, DeviceType};

    // Asking for an adapter that is not there panics, so only listed ones are tried.
    let listed = Device::enumerate(DeviceType::Wgpu).into_vec();
    let kinds = [DeviceKind::DiscreteGpu(0), DeviceKind::IntegratedGpu(0)]
        .into_iter()
        .chain(software_will_do.then_some(DeviceKind::Cpu));
    let Some(burn) = kinds.map(Device::wgpu).find(|device| listed.contains(device)) else {
        bail!("there is no GPU to train on: use `--device cpu`");
    };
    let config = Config {
        hidden_size: 64,
        intermediate_size: 64,
        num_attention_heads: 2,
        ..Config::small(Architecture::Deberta)
    };
    let comparison = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
        compare(&burn, config, &[20, 11])
    }));
    match comparison {
        Ok(Ok(comparison)) if comparison.agrees() => {}
        _ => bail!("the GPU does not give the CPU's gradients: use `--device cpu`"),
    }
    let name = burn.identity().map_or("gpu".into(), |identity| identity.name.to_string());
    Ok(TrainingDevice { burn, name })
}

/// One whole-encoder step on a device, against the CPU.
pub struct Comparison {
    pub architecture: Architecture,
    /// Of all the gradients, as one vector.
    pub cosine: f32,
    pub device_time: Duration,
    pub cpu_time: Duration,
}

impl Comparison {
    pub const REQUIRED_COSINE: f32 = 0.9999;

    pub fn agrees(&self) -> bool {
        self.cosine >= Self::REQUIRED_COSINE
    }
}

pub fn self_check(device: &TrainingDevice) -> Result<Vec<Comparison>> {
    Architecture::ALL
        .into_iter()
        .map(|architecture| compare(&device.burn, Config::small(architecture), &[64, 37]))
        .collect()
}

/// Random weights with a head, and an example of each length.
pub fn random_task(config: Config, lengths: &[usize]) -> (Checkpoint, Vec<Example>) {
    let mut checkpoint = Checkpoint::random(config);
    add_head(&mut checkpoint, 0);
    let example = |(at, sequence)| Example {
        inputs: vec![Input { sequence, weight: 1.0, frozen: Vec::new() }],
        label: at % 2 == 0,
        group: at / 2,
    };
    (checkpoint, random_sequences(lengths).into_iter().enumerate().map(example).collect())
}

fn compare(device: &Device, config: Config, lengths: &[usize]) -> Result<Comparison> {
    let (checkpoint, examples) = random_task(config, lengths);
    let (recipe, batch) = (
        Recipe::new("depth = 'whole'\ndropout = false", toml::Table::new())?,
        examples.iter().collect::<Vec<_>>(),
    );
    let timed = |device: &Device| -> Result<(Vec<f32>, Duration)> {
        let network = Network::new(
            &checkpoint,
            &recipe,
            examples.iter().flat_map(|example| &example.inputs),
            device,
        )?;
        let gradients = || -> Result<Vec<f32>> {
            let (_, gradients) =
                network.gradients(&batch, &recipe, &mut fastrand::Rng::with_seed(0))?;
            Ok(gradients.into_values().flat_map(values).collect())
        };
        // The first run compiles shaders.
        gradients()?;
        let start = Instant::now();
        Ok((gradients()?, start.elapsed()))
    };
    let ((actual, device_time), (expected, cpu_time)) = (timed(device)?, timed(&Device::flex())?);
    Ok(Comparison {
        architecture: checkpoint.config.architecture,
        cosine: cosine(&actual, &expected),
        device_time,
        cpu_time,
    })
}
