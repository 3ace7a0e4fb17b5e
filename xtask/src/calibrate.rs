//! Fits the default model's calibrations on the starter set.

use std::{collections::BTreeMap, fs};

use anyhow::Result;
use irac_classify::{Entailment, Judge, Reading};
use irac_engine::{Device, Home, Model, Progress, RuntimeFiles, Settings, Watch};
use strum::VariantArray;

use crate::root;

struct Silent;

impl Watch for Silent {
    fn progress(&self, _: Progress) {}
}

pub fn run() -> Result<()> {
    let (home, settings) = (Home::locate()?, Settings::default());
    let runtime = RuntimeFiles::locate(&home, &settings)?.load(&home, &Silent)?;
    let model = Entailment::load(
        runtime,
        Model::locate(&home, &settings.model)?.fetch(&Silent)?,
        Device::Cpu,
    )?;
    let mut calibrations = BTreeMap::new();
    for &reading in Reading::VARIANTS {
        eprintln!("{reading}");
        calibrations.insert(
            reading,
            irac_engine::calibrate(&Judge { model: &model, reading }, &settings.model, &Silent)?,
        );
    }
    let json = serde_json::to_string_pretty(&BTreeMap::from([(settings.model, calibrations)]))?;
    Ok(fs::write(root().join("models/answers/calibration.json"), json + "\n")?)
}
