//! A recipe by name or from a file, and the flags that change it.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use irac_classify::roles::Neighbourhood;
use irac_engine::{Model, Reading, read_text};
use irac_train::{
    Depth, Loss, Regularizer,
    roles::{Contrast, Prototypes},
};
use serde::Serialize;

use crate::options::one_of;

const MAX_RECIPE_BYTES: usize = 1 << 20;

/// Named as the recipes' fields are.
#[derive(clap::Args, Serialize)]
#[command(next_help_heading = "Changes to the recipe")]
#[serde(rename_all = "kebab-case")]
pub struct RecipeFlags {
    /// Answers: how many of the top layers are trained. Roles: how many of the encoder's are used
    #[arg(long)]
    layers: Option<u32>,
    /// At most
    #[arg(long)]
    epochs: Option<u32>,
    /// Epochs with no gain on dev before stopping
    #[arg(long)]
    patience: Option<u32>,
    #[arg(long)]
    batch_size: Option<u32>,
    #[arg(long)]
    learning_rate: Option<f64>,
    #[arg(long)]
    seed: Option<u32>,
    #[command(flatten)]
    #[serde(skip)]
    pub answers: AnswerFlags,
    #[command(flatten)]
    #[serde(skip)]
    pub roles: RoleFlags,
}

#[derive(clap::Args, Default, Serialize)]
#[command(next_help_heading = "Changes to a recipe for answers")]
#[serde(rename_all = "kebab-case")]
pub struct AnswerFlags {
    /// What is trained
    #[arg(long, value_parser = one_of::<Depth>())]
    depth: Option<Depth>,
    #[arg(long, value_parser = one_of::<Loss>())]
    loss: Option<Loss>,
    #[arg(long, value_parser = one_of::<Regularizer>())]
    regularizer: Option<Regularizer>,
    /// From the flag that every command has.
    #[arg(skip)]
    #[serde(rename = "reading")]
    pub chosen_reading: Option<Reading>,
}

#[derive(clap::Args, Default, Serialize)]
#[command(next_help_heading = "Changes to a recipe for roles")]
#[serde(rename_all = "kebab-case")]
pub struct RoleFlags {
    /// The contrastive loss
    #[arg(long, value_parser = one_of::<Contrast>())]
    contrast: Option<Contrast>,
    /// Vectors kept for each label, for the contrastive loss
    #[arg(long)]
    memory_bank: Option<u32>,
    /// Learned in training
    #[arg(long, value_parser = one_of::<Prototypes>())]
    prototypes: Option<Prototypes>,
    /// What votes beside the head at inference
    #[arg(long, value_parser = one_of::<Neighbourhood>())]
    neighbours: Option<Neighbourhood>,
}

impl RecipeFlags {
    /// With the task's `own` flags. Any of the `foreign` is a mistake.
    pub fn fields(&self, own: &impl Serialize, foreign: &impl Serialize) -> Result<toml::Table> {
        if let Some(name) = toml::Table::try_from(foreign)?.keys().next() {
            anyhow::bail!("--{name} is for the other task");
        }
        Ok(toml::Table::try_from(self)?.into_iter().chain(toml::Table::try_from(own)?).collect())
    }
}

/// `choice` is one of the `named`, or a file, whose base starts from the file's folder.
pub fn read<R>(
    choice: &str,
    named: &[(&str, &str)],
    mut flags: toml::Table,
    new: fn(&str, toml::Table) -> Result<R>,
) -> Result<R> {
    let read = || {
        if let Some((_, text)) = named.iter().find(|(name, _)| *name == choice) {
            return new(text, flags);
        }
        let (path, names) = (std::path::absolute(choice)?, named.iter().map(|&(name, _)| name));
        ensure!(
            path.exists(),
            "it is neither a file nor one of {}",
            names.collect::<Vec<_>>().join(", ")
        );
        let text = read_text(&path, MAX_RECIPE_BYTES)?;
        if let Some(toml::Value::String(base)) = text.parse::<toml::Table>()?.remove("base") {
            flags.insert(
                "base".into(),
                Model::anchored(base, path.parent().unwrap_or(Path::new(""))).into(),
            );
        }
        new(&text, flags)
    };
    read().with_context(|| format!("cannot use the recipe {choice}"))
}
