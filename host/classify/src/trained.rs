//! `irac.json`: what irac adds to a model that it has trained.

use std::{fs, path::Path};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::{Calibration, Reading};

const FORMAT: u64 = 1;

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Hash,
    Deserialize,
    Serialize,
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Task {
    #[default]
    Answers,
    Roles,
}

#[derive(Deserialize, Serialize)]
struct Envelope<T> {
    format: u64,
    #[serde(default)]
    task: Task,
    #[serde(flatten)]
    content: T,
}

/// Of an answer model.
#[derive(Clone, Deserialize, Serialize)]
pub struct Trained {
    pub reading: Reading,
    pub calibration: Calibration,
}

/// An answer model that is another one with a change to its last layer.
#[derive(Deserialize, Serialize)]
pub struct Adjusted {
    /// A name on the hub, or a folder.
    pub base: String,
    pub weights: Vec<f32>,
}

impl Adjusted {
    /// None for any other folder.
    pub fn read(folder: &Path) -> Result<Option<Self>> {
        let manifest: Option<serde_json::Value> = read_manifest(folder, Task::Answers)?;
        Ok(manifest
            .filter(|fields| fields.get("base").is_some())
            .map(serde_json::from_value)
            .transpose()?)
    }

    pub fn write(&self, folder: &Path) -> Result<()> {
        write_manifest(folder, Task::Answers, self)
    }
}

fn read_envelope<T: DeserializeOwned>(folder: &Path) -> Result<Option<Envelope<T>>> {
    let path = folder.join(Trained::FILE);
    let read = || {
        let json: serde_json::Value = serde_json::from_slice(&fs::read(&path)?)?;
        ensure!(json["format"].as_u64() <= Some(FORMAT), "a newer irac wrote it: upgrade irac");
        Ok(serde_json::from_value(json)?)
    };
    path.exists().then(read).transpose().with_context(|| format!("cannot read {}", path.display()))
}

impl Task {
    pub const ALL: [Self; 2] = [Self::Answers, Self::Roles];

    /// What the model in `folder` was trained for. None for a checkpoint from elsewhere.
    pub fn of(folder: &Path) -> Result<Option<Self>> {
        Ok(read_envelope::<serde_json::Value>(folder)?.map(|envelope| envelope.task))
    }
}

pub(crate) fn read_manifest<T: DeserializeOwned>(folder: &Path, task: Task) -> Result<Option<T>> {
    if Task::of(folder)? != Some(task) {
        return Ok(None);
    }
    Ok(read_envelope(folder)?.map(|envelope| envelope.content))
}

pub(crate) fn write_manifest(folder: &Path, task: Task, content: &impl Serialize) -> Result<()> {
    let json = serde_json::to_vec_pretty(&Envelope { format: FORMAT, task, content })?;
    Ok(fs::write(folder.join(Trained::FILE), json)?)
}

impl Trained {
    pub const FILE: &str = "irac.json";

    /// None for a folder that holds no answer model of irac's.
    pub fn read(folder: &Path) -> Result<Option<Self>> {
        read_manifest(folder, Task::Answers)
    }

    pub fn write(&self, folder: &Path) -> Result<()> {
        write_manifest(folder, Task::Answers, self)
    }
}
