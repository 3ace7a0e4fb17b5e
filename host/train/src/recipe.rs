//! What to train and how: the default recipe, under a named one or a file, under flags.

use anyhow::{Result, ensure};
use irac_classify::Reading;
use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, VariantArray, VariantNames};

const DEFAULT: &str = include_str!("../../../models/recipes/default.toml");
const NAMED: [(&str, &str); 2] =
    [("default", DEFAULT), ("ynu", include_str!("../../../models/recipes/ynu.toml"))];

const HIGHEST_RAISED_RATE: f64 = 1e-3;

macro_rules! choice {
    ($name:ident { $($variant:ident),+ }) => {
        #[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize, Display, EnumString, VariantArray, VariantNames)]
        #[serde(rename_all = "kebab-case")]
        #[strum(serialize_all = "kebab-case")]
        pub enum $name { $($variant),+ }
    };
}

choice!(Depth { Head, TopLayers, Adapters, Whole });
choice!(Loss { CrossEntropy, Focal, Dice });
choice!(Regularizer { None, Scl, RDrop });

/// `models/recipes/default.toml` explains each field.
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
    pub dropout: bool,
    pub epochs: Option<usize>,
    pub patience: usize,
    pub batch_size: usize,
    pub learning_rate: Option<f64>,
    pub warmup_steps: usize,
    pub weight_decay: f64,
    pub clip_norm: f64,
    pub seed: u32,
    pub focal_gamma: f64,
    pub focal_alpha: f64,
    pub dice_alpha: f64,
    pub dice_smoothing: f64,
    pub scl_temperature: f64,
    pub scl_weight: f64,
}

impl Recipe {
    /// The text of a recipe that comes with irac.
    pub fn named(name: &str) -> Option<&'static str> {
        NAMED.iter().find(|(known, _)| *known == name).map(|&(_, text)| text)
    }

    pub fn new(text: &str, flags: toml::Table) -> Result<Self> {
        let mut fields: toml::Table = DEFAULT.parse()?;
        fields.extend(text.parse::<toml::Table>()?);
        fields.extend(flags);
        let recipe: Self = fields.try_into()?;
        recipe.validate()?;
        Ok(recipe)
    }

    pub(crate) fn validate(&self) -> Result<()> {
        let counts = [
            ("layers", self.layers),
            ("rank", self.rank),
            ("epochs", self.epochs.unwrap_or(1)),
            ("patience", self.patience),
            ("batch-size", self.batch_size),
        ];
        for (name, count) in counts {
            ensure!(
                (1..=10_000).contains(&count),
                "{name} is {count}, and must be from 1 to 10000"
            );
        }
        let positive = [
            ("learning-rate", self.rate()),
            ("clip-norm", self.clip_norm),
            ("dice-smoothing", self.dice_smoothing),
            ("scl-temperature", self.scl_temperature),
        ];
        for (name, value) in positive {
            ensure!(value > 0.0, "{name} is {value}, and must be above 0");
        }
        let not_negative = [
            ("weight-decay", self.weight_decay),
            ("focal-gamma", self.focal_gamma),
            ("dice-alpha", self.dice_alpha),
            ("scl-weight", self.scl_weight),
        ];
        for (name, value) in not_negative {
            ensure!(value >= 0.0, "{name} is {value}, and must not be below 0");
        }
        ensure!(
            self.focal_alpha > 0.0 && self.focal_alpha < 1.0,
            "focal-alpha must be between 0 and 1"
        );
        ensure!(
            self.regularizer != Regularizer::RDrop || self.dropout,
            "r-drop compares two passes with dropout, so dropout cannot be off"
        );
        ensure!(
            self.regularizer != Regularizer::Scl || self.batch_size > 2,
            "scl compares the rows of a batch, so batch-size must be 3 or more"
        );
        ensure!(
            self.regularizer != Regularizer::Scl || self.depth != Depth::Head,
            "scl shapes the encoder's vectors, so depth cannot be head"
        );
        Ok(())
    }

    /// A small data set gets more epochs, because it takes a number of steps to learn anything.
    pub fn epochs_for(&self, rows: usize) -> usize {
        const FEWEST_STEPS: usize = 120;
        self.epochs.unwrap_or(FEWEST_STEPS.div_ceil(rows.div_ceil(self.batch_size)).clamp(3, 20))
    }

    /// The peak learning rate.
    pub fn rate(&self) -> f64 {
        self.learning_rate.unwrap_or(if self.depth == Depth::Whole { 3e-5 } else { 1e-4 })
    }

    /// `step` counts from 0.
    pub fn rate_at(&self, step: usize, steps: usize) -> f64 {
        let rising = (step + 1) as f64 / self.warmup_steps.max(1) as f64;
        let falling = steps.saturating_sub(step) as f64
            / steps.saturating_sub(self.warmup_steps).max(1) as f64;
        // A head or adapters need a higher rate than an encoder does. People give either kind.
        let is_light = matches!(self.depth, Depth::Head | Depth::Adapters);
        let factor =
            if is_light { (HIGHEST_RAISED_RATE / self.rate()).clamp(1.0, 10.0) } else { 1.0 };
        factor * self.rate() * rising.min(falling).min(1.0)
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
        let recipe =
            Recipe::new(Recipe::named("ynu").unwrap(), toml::toml! { loss = "dice" }).unwrap();
        assert_eq!(
            (recipe.loss, recipe.regularizer, recipe.warmup_steps, recipe.rate()),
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
