//! Fits the default model's calibrations on the starter set.

use std::{collections::BTreeMap, fs};

use anyhow::Result;
use irac_classify::{Entailment, Judge, Reading};
use irac_engine::{Device, Home, Model, RuntimeFiles, Settings, Unwatched};
use strum::VariantArray;

use crate::root;

pub fn run() -> Result<()> {
    let (home, settings) = (Home::locate()?, Settings::default());
    let runtime = RuntimeFiles::locate(&home, &settings)?.load(&home, &Unwatched)?;
    let model = Entailment::load(
        runtime,
        Model::locate(&home, &settings.model)?.fetch(&Unwatched)?,
        Device::Cpu,
    )?;
    let mut calibrations = BTreeMap::new();
    for &reading in Reading::VARIANTS {
        eprintln!("{reading}");
        calibrations.insert(
            reading,
            irac_engine::calibrate(
                &Judge { model: &model, reading, is_trained: false, adjustment: &[] },
                &settings.model,
                &Unwatched,
            )?,
        );
    }
    let json = serde_json::to_string_pretty(&BTreeMap::from([(settings.model, calibrations)]))?;
    Ok(fs::write(root().join("models/answers/calibration.json"), json + "\n")?)
}
