//! Where the encoder runs, and what `auto` chooses.

use std::fmt;

use anyhow::{Context, Result, anyhow, ensure};
use itertools::Itertools;
use ort::{
    ep::{self, ExecutionProvider, ExecutionProviderDispatch},
    memory::DeviceType,
    session::builder::SessionBuilder,
};
use serde::Deserialize;

use crate::{Precision, Runtime, self_check};

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    Deserialize,
    PartialEq,
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Device {
    #[default]
    Auto,
    Cpu,
    Cuda,
    WebGpu,
    CoreMl,
    DirectMl,
}

/// Marks an error as the GPU's, so that the work can be done again on the CPU.
#[derive(Debug)]
pub struct GpuFailed(pub Device);

impl fmt::Display for GpuFailed {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{} failed", self.0)
    }
}

/// A device that works, never [`Device::Auto`], and why it was taken.
pub struct DeviceChoice {
    pub device: Device,
    pub reason: String,
}

impl Device {
    pub fn choose(self, runtime: &Runtime) -> Result<DeviceChoice> {
        if self != Self::Auto {
            if self != Self::Cpu {
                self_check::probe(runtime, self).with_context(|| {
                    format!("cannot use the device {self} (`--device cpu` always works)")
                })?;
            }
            return Ok(DeviceChoice { device: self, reason: "asked for by name".into() });
        }
        let mut refusals = Vec::new();
        // Core ML is left out: it takes only parts of a graph whose lengths vary.
        for device in [Self::Cuda, Self::DirectMl, Self::WebGpu] {
            match device.require_card(runtime).and_then(|()| self_check::probe(runtime, device)) {
                Ok(()) => {
                    return Ok(DeviceChoice { device, reason: "the first GPU that works".into() });
                }
                Err(error) => refusals.push(format!("{device}: {error:#}")),
            }
        }
        let reason = format!("no GPU works; {}", refusals.iter().join("; "));
        Ok(DeviceChoice { device: Self::Cpu, reason })
    }

    pub fn precision(self) -> Precision {
        match self {
            Self::Auto | Self::Cpu => Precision::Int8,
            Self::Cuda | Self::DirectMl => Precision::Half,
            // WebGPU's fp16 is optional, and its shaders also sum in it.
            Self::WebGpu | Self::CoreMl => Precision::Float,
        }
    }

    pub(crate) fn blame(self, error: anyhow::Error) -> anyhow::Error {
        if self == Self::Cpu { error } else { error.context(GpuFailed(self)) }
    }

    /// WebGPU settles for a software driver, which is far slower than the CPU path, without a word.
    fn require_card(self, runtime: &Runtime) -> Result<()> {
        if self != Self::WebGpu {
            return Ok(());
        }
        runtime.register_webgpu()?;
        let is_card =
            |device: ort::device::Device| device.hardware_device().ty() == DeviceType::GPU;
        ensure!(webgpu_devices(runtime).any(is_card), "there is no graphics card");
        #[cfg(target_os = "linux")]
        ensure!(vulkan_drives_a_card()?, "Vulkan has only a software driver");
        Ok(())
    }

    pub(crate) fn attach(
        self,
        runtime: &Runtime,
        builder: SessionBuilder,
    ) -> Result<SessionBuilder> {
        let attached = match self {
            Self::Auto | Self::Cpu => return Ok(builder),
            Self::Cuda => {
                Runtime::require_cuda_driver()?;
                let provider =
                    built_in(ep::CUDA::default()).context("run `irac setup --device cuda`")?;
                runtime.preload_cuda()?;
                builder.with_execution_providers([provider])
            }
            Self::CoreMl => builder.with_execution_providers([built_in(ep::CoreML::default())?]),
            Self::DirectMl => {
                builder.with_execution_providers([built_in(ep::DirectML::default())?])
            }
            Self::WebGpu => {
                runtime.register_webgpu()?;
                let device = webgpu_devices(runtime)
                    .min_by_key(|device| device.hardware_device().ty() != DeviceType::GPU);
                builder
                    .with_devices([device.context("the WebGPU provider found no adapter")?], None)
            }
        };
        attached.map_err(|error| anyhow!("{error}"))
    }
}

fn built_in<P: ExecutionProvider + Into<ExecutionProviderDispatch>>(
    provider: P,
) -> Result<ExecutionProviderDispatch> {
    ensure!(P::is_available()?, "this build of ONNX Runtime has no {}", P::NAME);
    Ok(provider.into().error_on_failure())
}

fn webgpu_devices(runtime: &Runtime) -> impl Iterator<Item = ort::device::Device<'_>> {
    runtime
        .environment
        .devices()
        .filter(|device| device.ep().is_ok_and(|name| name == "WebGpuExecutionProvider"))
}

/// The runtime lists cards from the PCI bus, whether or not they have a driver.
#[cfg(target_os = "linux")]
fn vulkan_drives_a_card() -> Result<bool> {
    use ash::vk::{InstanceCreateInfo, PhysicalDeviceType};

    // SAFETY: the instance is used only here, and is destroyed before the loader is dropped.
    unsafe {
        let loader = ash::Entry::load().context("there is no Vulkan loader")?;
        let instance = loader
            .create_instance(&InstanceCreateInfo::default(), None)
            .context("there is no Vulkan driver")?;
        let adapters = instance.enumerate_physical_devices().unwrap_or_default();
        let found = adapters.into_iter().any(|adapter| {
            instance.get_physical_device_properties(adapter).device_type != PhysicalDeviceType::CPU
        });
        instance.destroy_instance(None);
        Ok(found)
    }
}
