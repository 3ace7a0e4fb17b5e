//! The results of a grid's runs, kept so that it can pick up where it stopped.

use std::{
    collections::BTreeMap,
    fs,
    io::Write,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::Figures;

#[derive(Deserialize, Serialize)]
pub struct Run {
    pub name: String,
    pub dev: Figures,
    pub test: Option<Figures>,
}

pub struct Ledger {
    folder: PathBuf,
    /// By fingerprint.
    pub runs: BTreeMap<String, Run>,
}

impl Ledger {
    const FILE: &str = "grid.json";

    pub fn open(folder: &Path) -> Result<Self> {
        fs::create_dir_all(folder)
            .with_context(|| format!("cannot write to {}", folder.display()))?;
        let path = folder.join(Self::FILE);
        let runs = match fs::read(&path) {
            Ok(json) => serde_json::from_slice(&json)
                .with_context(|| format!("{} is damaged", path.display()))?,
            Err(_) => BTreeMap::new(),
        };
        Ok(Self { folder: folder.into(), runs })
    }

    pub fn record(&mut self, key: String, run: Run) -> Result<()> {
        self.runs.insert(key, run);
        let mut file = tempfile::NamedTempFile::new_in(&self.folder)?;
        file.write_all(&serde_json::to_vec_pretty(&self.runs)?)?;
        Ok(file.persist(self.folder.join(Self::FILE)).map(drop)?)
    }

    /// The top of a Markdown table, whose rows start with `names` and go on with [`Self::cells`].
    pub fn header(names: [&str; 2], is_tested: bool) -> String {
        let figures = ["Dev F1", "Dev accuracy", "Test F1", "Test accuracy"];
        let columns = [&names, &figures[..if is_tested { 4 } else { 2 }]].concat();
        format!("| {} |\n|{}", columns.join(" | "), "---|".repeat(columns.len()))
    }

    /// Over the seeds that have these keys.
    pub fn cells(&self, keys: &[String]) -> String {
        let seeds = || keys.iter().map(|key| &self.runs[key]);
        let sets = [
            seeds().map(|run| run.dev).collect_vec(),
            seeds().filter_map(|run| run.test).collect_vec(),
        ];
        let mut cells = sets.iter().filter(|set| !set.is_empty()).flat_map(|set| {
            [
                spread(set.iter().map(|figures| figures.macro_f1)),
                spread(set.iter().map(|figures| figures.accuracy)),
            ]
        });
        cells.join(" | ")
    }
}

/// The mean, and the sample's standard deviation if there is more than one value.
fn spread(values: impl Iterator<Item = f64>) -> String {
    let values = values.collect_vec();
    let (count, mean) = (values.len() as f64, values.iter().sum::<f64>() / values.len() as f64);
    let deviation =
        (values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / (count - 1.0)).sqrt();
    if values.len() > 1 { format!("{mean:.3} ± {deviation:.3}") } else { format!("{mean:.3}") }
}
