//! What irac adds to a checkpoint that it has trained.

use std::{fs, path::Path};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use crate::{Calibration, Reading};

const FORMAT: u64 = 1;

#[derive(Clone, Deserialize, Serialize)]
pub struct Trained {
    format: u64,
    pub reading: Reading,
    pub calibration: Calibration,
}

impl Trained {
    pub const FILE: &str = "irac.json";

    pub fn new(reading: Reading, calibration: Calibration) -> Self {
        Self { format: FORMAT, reading, calibration }
    }

    /// None for a checkpoint from elsewhere.
    pub fn read(folder: &Path) -> Result<Option<Self>> {
        let path = folder.join(Self::FILE);
        let read = || {
            let json: serde_json::Value = serde_json::from_slice(&fs::read(&path)?)?;
            ensure!(json["format"].as_u64() <= Some(FORMAT), "a newer irac wrote it: upgrade irac");
            Ok(serde_json::from_value(json)?)
        };
        path.exists()
            .then(read)
            .transpose()
            .with_context(|| format!("cannot read {}", path.display()))
    }

    pub fn write(&self, folder: &Path) -> Result<()> {
        Ok(fs::write(folder.join(Self::FILE), serde_json::to_vec_pretty(self)?)?)
    }
}
