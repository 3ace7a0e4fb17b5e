//! The versions and hashes of what irac downloads, from `models/pins.toml`.

use std::{collections::BTreeMap, sync::LazyLock};

use serde::Deserialize;

pub static PINS: LazyLock<Pins> = LazyLock::new(|| {
    toml::from_str(include_str!("../../../models/pins.toml")).expect("models/pins.toml is valid")
});

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Pins {
    pub default_roles_encoder: String,
    /// For a checkpoint that the hub may refuse, one with the same architecture.
    pub substitutes: BTreeMap<String, String>,
    /// By name on the hub.
    pub checkpoints: BTreeMap<String, Checkpoint>,
    /// By `OS-ARCH`, as are the next.
    pub runtimes: BTreeMap<String, Runtime>,
    pub cuda_runtimes: BTreeMap<String, Runtime>,
}

#[derive(Deserialize)]
pub struct Checkpoint {
    pub revision: String,
    /// Each file's SHA-256. With none, the usual files are fetched.
    #[serde(default)]
    pub files: BTreeMap<String, String>,
}

#[derive(Deserialize)]
pub struct Runtime {
    /// pip's names for the platform.
    pub platforms: Vec<String>,
    /// The library's name inside its wheel.
    pub library: String,
    /// Each requirement's SHA-256.
    pub wheels: BTreeMap<String, String>,
}
