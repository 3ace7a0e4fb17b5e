//! How to train an answer model: the default recipe, under a named one or a file, under flags.

use anyhow::{Result, ensure};
use irac_classify::Reading;
use serde::{Deserialize, Serialize};

use crate::schedule::{
    Schedule, layered, recipe_of, require_counts, require_not_negative, require_positive,
};

const DEFAULT: &str = include_str!("../../../models/recipes/answers.toml");

const HIGHEST_RAISED_RATE: f64 = 1e-3;

macro_rules! choice {
    ($name:ident { $($variant:ident),+ }) => {
        #[derive(Clone, Copy, Debug, PartialEq, serde::Deserialize, serde::Serialize, strum::Display, strum::EnumString, strum::VariantArray, strum::VariantNames)]
        #[serde(rename_all = "kebab-case")]
        #[strum(serialize_all = "kebab-case")]
        pub enum $name { $($variant),+ }
    };
}
pub(crate) use choice;

choice!(Depth { Head, TopLayers, Adapters, Whole });
choice!(Loss { CrossEntropy, Focal, Dice });
choice!(Regularizer { None, Scl, RDrop });

/// `models/recipes/answers.toml` explains each field.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub struct Recipe {
    pub base: Option<String>,
    pub reading: Reading,
    pub depth: Depth,
    pub layers: usize,
    pub rank: usize,
    pub loss: Loss,
    pub regularizer: Regularizer,
    pub ranking_weight: f64,
    pub temperature: f32,
    pub dropout: bool,
    #[serde(flatten)]
    pub schedule: Schedule,
    pub focal_gamma: f64,
    pub focal_alpha: f64,
    pub dice_alpha: f64,
    pub dice_smoothing: f64,
    pub scl_temperature: f64,
    pub scl_weight: f64,
}

impl Recipe {
    /// The names and texts of those that come with irac.
    pub const NAMED: &[(&str, &str)] =
        &[("default", DEFAULT), ("ynu", include_str!("../../../models/recipes/answers-ynu.toml"))];

    pub fn new(text: &str, flags: toml::Table) -> Result<Self> {
        let mut fields = layered(&[DEFAULT, text], flags)?;
        let rate = if fields["depth"].as_str() == Some("whole") { 3e-5 } else { 1e-4 };
        fields.entry("learning-rate").or_insert(rate.into());
        let recipe: Self = recipe_of(fields)?;
        recipe.validate()?;
        Ok(recipe)
    }

    pub(crate) fn validate(&self) -> Result<()> {
        require_counts([("layers", self.layers), ("rank", self.rank)])?;
        require_positive([
            ("temperature", self.temperature.into()),
            ("dice-smoothing", self.dice_smoothing),
            ("scl-temperature", self.scl_temperature),
        ])?;
        require_not_negative([
            ("ranking-weight", self.ranking_weight),
            ("focal-gamma", self.focal_gamma),
            ("dice-alpha", self.dice_alpha),
            ("scl-weight", self.scl_weight),
        ])?;
        ensure!(
            self.focal_alpha > 0.0 && self.focal_alpha < 1.0,
            "focal-alpha must be between 0 and 1"
        );
        ensure!(
            self.regularizer != Regularizer::RDrop || self.dropout,
            "r-drop compares two passes with dropout, so dropout cannot be off"
        );
        ensure!(
            self.regularizer != Regularizer::Scl || self.schedule.batch_size > 2,
            "scl compares the rows of a batch, so batch-size must be 3 or more"
        );
        ensure!(
            self.regularizer != Regularizer::Scl || self.depth != Depth::Head,
            "scl shapes the encoder's vectors, so depth cannot be head"
        );
        Ok(())
    }

    /// Whether a row's loss depends on the other rows of its batch.
    pub fn compares_rows(&self) -> bool {
        self.regularizer == Regularizer::Scl || self.ranking_weight > 0.0
    }

    /// A head or adapters need a higher rate than an encoder does. People give either kind.
    pub fn rate_factor(&self) -> f64 {
        let is_light = matches!(self.depth, Depth::Head | Depth::Adapters);
        if is_light {
            (HIGHEST_RAISED_RATE / self.schedule.learning_rate).clamp(1.0, 10.0)
        } else {
            1.0
        }
    }

    /// The lowest layer that training changes. It is `layers` if only the head is trained.
    pub fn first_layer(&self, layers: usize) -> usize {
        match self.depth {
            Depth::Head => layers,
            Depth::TopLayers | Depth::Adapters => layers.saturating_sub(self.layers),
            Depth::Whole => 0,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn flags_lie_over_a_recipe_and_mistakes_are_named() {
        let recipe = Recipe::new(Recipe::NAMED[1].1, toml::toml! { loss = "dice" }).unwrap();
        assert_eq!(
            (
                recipe.loss,
                recipe.regularizer,
                recipe.schedule.warmup_steps,
                recipe.schedule.learning_rate
            ),
            (Loss::Dice, Regularizer::RDrop, 10, 3e-5)
        );
        for (text, cause) in [
            ("epoch = 3", "unknown field `epoch`"),
            ("epochs = 0", "epochs is 0"),
            ("learning-rate = nan", "learning-rate"),
        ] {
            assert!(
                Recipe::new(text, toml::Table::new()).unwrap_err().to_string().contains(cause),
                "{text}"
            );
        }
    }
}
