//! How to train a role head: the default recipe, under a named one or a file, under flags.

use anyhow::{Result, ensure};
use irac_classify::roles::{Context, Decoder, Head, Neighbourhood, Pooling};
use serde::{Deserialize, Serialize};

use crate::{
    recipe::choice,
    schedule::{Schedule, layered, recipe_of, require_counts, require_not_negative},
};

const DEFAULT: &str = include_str!("../../../../models/recipes/roles.toml");
const STARTER: &str = include_str!("../../../../models/recipes/roles-starter.toml");

choice!(Contrast { None, Plain, Discourse });
choice!(Prototypes { None, Single, Multiple });

/// `models/recipes/roles.toml` explains each field.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub struct RoleRecipe {
    pub base: Option<String>,
    pub layers: Vec<usize>,
    pub max_tokens: usize,
    #[serde(flatten)]
    pub head: Head,
    pub contrast: Contrast,
    pub memory_bank: usize,
    pub prototypes: Prototypes,
    pub prototypes_per_label: usize,
    pub auxiliary_weight: f64,
    pub neighbours: Neighbourhood,
    pub balance: f64,
    pub dropout: f64,
    pub input_dropout: f64,
    pub passage: usize,
    pub dev_stride: usize,
    pub refit: bool,
    #[serde(flatten)]
    pub schedule: Schedule,
}

impl RoleRecipe {
    /// The names and texts of those that come with irac.
    pub const NAMED: &[(&str, &str)] = &[
        ("default", DEFAULT),
        ("starter", STARTER),
        ("neighbours", include_str!("../../../../models/recipes/roles-neighbours.toml")),
    ];

    /// Of the head that set-up fits.
    pub fn starter() -> Result<Self> {
        Self::new(STARTER, toml::Table::new())
    }

    pub fn new(text: &str, flags: toml::Table) -> Result<Self> {
        let fields = layered(&[DEFAULT, text], flags)?;
        fields.clone().try_into::<Head>()?;
        let recipe: Self = recipe_of(fields)?;
        require_counts([
            ("layers", recipe.layers.iter().copied().min().unwrap_or(0)),
            ("width", recipe.head.width),
            ("prototypes-per-label", recipe.prototypes_per_label),
            ("passage", recipe.passage),
        ])?;
        require_not_negative([
            ("auxiliary-weight", recipe.auxiliary_weight),
            ("balance", recipe.balance),
        ])?;
        ensure!(recipe.max_tokens >= 8, "max-tokens must be 8 or more");
        ensure!((2..=100).contains(&recipe.dev_stride), "dev-stride must be from 2 to 100");
        ensure!(recipe.head.width.is_multiple_of(2), "width must be even");
        ensure!(
            [recipe.dropout, recipe.input_dropout].iter().all(|rate| (0.0..1.0).contains(rate)),
            "a dropout must be from 0 to less than 1"
        );
        ensure!(recipe.memory_bank <= 10_000, "memory-bank must be 10000 or less");
        ensure!(
            recipe.memory_bank == 0 || recipe.contrast != Contrast::None,
            "a memory bank serves the contrastive loss, so contrast cannot be none"
        );
        Ok(recipe)
    }

    /// This one, with the fields of `text` changed.
    pub fn changed(&self, text: &str) -> Result<Self> {
        Self::new(&toml::to_string(self)?, text.parse()?)
    }

    /// A linear classifier on the encoder's states alone, quick enough to try at each depth.
    pub(super) fn probe(&self) -> Self {
        Self {
            head: Head {
                pooling: Pooling::Means,
                context: Context::None,
                output: Decoder::Linear,
                shortcut: false,
                cues: false,
                position: false,
                ..self.head
            },
            contrast: Contrast::None,
            prototypes: Prototypes::None,
            input_dropout: 0.0,
            dropout: 0.0,
            schedule: Schedule { epochs: Some(2), learning_rate: 3e-3, ..self.schedule },
            ..self.clone()
        }
    }

    pub(super) fn prototype_count(&self) -> usize {
        match self.prototypes {
            Prototypes::None => 0,
            Prototypes::Single => 1,
            Prototypes::Multiple => self.prototypes_per_label,
        }
    }
}
