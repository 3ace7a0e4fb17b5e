//! The licences of the crates that go into irac and its plugins.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::PathBuf,
    process::Command,
};

use anyhow::Result;
use itertools::Itertools;
use serde::Deserialize;

use crate::{bench::timed, root};

#[derive(Deserialize)]
struct Metadata {
    packages: Vec<Package>,
}

#[derive(Deserialize)]
struct Package {
    name: String,
    version: String,
    license: Option<String>,
    /// None for irac's own.
    source: Option<String>,
    manifest_path: PathBuf,
}

/// Each text stands once, under the crates that carry it.
pub fn of_crates() -> Result<String> {
    let mut crates_by_text: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
    for workspace in [root().into(), root().join("plugin")] {
        let mut cargo = Command::new(env!("CARGO"));
        cargo.args(["metadata", "--locked", "--format-version=1", "--filter-platform=host-tuple"]);
        let Metadata { packages } =
            serde_json::from_slice(&timed(cargo.current_dir(workspace))?.1)?;
        for package in packages.into_iter().filter(|package| package.source.is_some()) {
            let mut texts = Vec::new();
            for file in fs::read_dir(package.manifest_path.with_file_name(""))? {
                let path = file?.path();
                let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
                if path.is_file()
                    && ["licen", "copying", "notice"].iter().any(|start| name.starts_with(start))
                {
                    texts.push(String::from_utf8_lossy(&fs::read(path)?).trim().to_string());
                }
            }
            let terms = package.license.unwrap_or_default();
            if texts.is_empty() {
                texts.push(format!("Under {terms}. The crate carries no text of it."));
            }
            for text in texts {
                crates_by_text
                    .entry(text)
                    .or_default()
                    .insert(format!("{} {} ({terms})", package.name, package.version));
            }
        }
    }
    let section = |(text, crates): (String, BTreeSet<String>)| {
        format!("{}\n\n{text}\n", crates.iter().join("\n"))
    };
    Ok(crates_by_text.into_iter().map(section).join(&format!("\n{}\n\n", "=".repeat(80))))
}
