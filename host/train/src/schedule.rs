//! The part of every recipe that the loop and the optimiser read.

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub struct Schedule {
    pub epochs: Option<usize>,
    pub patience: usize,
    pub batch_size: usize,
    /// At its peak.
    pub learning_rate: f64,
    pub warmup_steps: usize,
    pub weight_decay: f64,
    pub clip_norm: f64,
    pub seed: u32,
}

/// The fields of `texts`, each over the one before, under `flags`.
pub fn layered(texts: &[&str], flags: toml::Table) -> Result<toml::Table> {
    let mut fields = toml::Table::new();
    for text in texts {
        fields.extend(text.parse::<toml::Table>()?);
    }
    fields.extend(flags);
    Ok(fields)
}

/// A recipe that has a flattened schedule.
pub fn recipe_of<R: DeserializeOwned>(fields: toml::Table) -> Result<R> {
    // Read alone first, because an error in a flattened field does not name it.
    let schedule: Schedule = fields.clone().try_into()?;
    require_counts([
        ("epochs", schedule.epochs.unwrap_or(1)),
        ("patience", schedule.patience),
        ("batch-size", schedule.batch_size),
    ])?;
    require_positive([
        ("learning-rate", schedule.learning_rate),
        ("clip-norm", schedule.clip_norm),
    ])?;
    require_not_negative([("weight-decay", schedule.weight_decay)])?;
    Ok(fields.try_into()?)
}

pub fn require_counts<const N: usize>(fields: [(&str, usize); N]) -> Result<()> {
    for (name, count) in fields {
        ensure!((1..=10_000).contains(&count), "{name} is {count}, and must be from 1 to 10000");
    }
    Ok(())
}

pub fn require_positive<const N: usize>(fields: [(&str, f64); N]) -> Result<()> {
    for (name, value) in fields {
        ensure!(value > 0.0, "{name} is {value}, and must be above 0");
    }
    Ok(())
}

pub fn require_not_negative<const N: usize>(fields: [(&str, f64); N]) -> Result<()> {
    for (name, value) in fields {
        ensure!(value >= 0.0, "{name} is {value}, and must not be below 0");
    }
    Ok(())
}

impl Schedule {
    /// A small data set gets more epochs, because it takes a number of steps to learn anything.
    pub fn epochs_for(&self, examples: usize) -> usize {
        const FEWEST_STEPS: usize = 120;
        self.epochs
            .unwrap_or(FEWEST_STEPS.div_ceil(examples.div_ceil(self.batch_size)).clamp(3, 20))
    }

    pub fn with_seed_after(&self, offset: u32) -> Self {
        Self { seed: self.seed.wrapping_add(offset), ..*self }
    }

    /// `step` counts from 0.
    pub fn rate_at(&self, step: usize, steps: usize) -> f64 {
        let rising = (step + 1) as f64 / self.warmup_steps.max(1) as f64;
        let falling = steps.saturating_sub(step) as f64
            / steps.saturating_sub(self.warmup_steps).max(1) as f64;
        self.learning_rate * rising.min(falling).min(1.0)
    }
}
