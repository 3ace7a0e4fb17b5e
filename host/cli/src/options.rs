//! The flags that override settings, on every command.

use std::{env, str::FromStr};

use anyhow::Result;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use irac_engine::{AnswerLayer, Device, Layer, Reading};
use strum::VariantNames;

#[derive(clap::Args)]
#[command(next_help_heading = "Settings")]
pub struct Options {
    /// Where the model runs [default: auto]
    #[arg(long, global = true, value_parser = one_of::<Device>())]
    device: Option<Device>,
    /// A checkpoint's folder, or its name on the Hugging Face hub
    #[arg(long, global = true)]
    model: Option<String>,
    /// How the background is read [default: best-passage]
    #[arg(long, global = true, value_parser = one_of::<Reading>())]
    reading: Option<Reading>,
    /// The probability that a verdict needs, from 0.5 to 1 [default: 0.7]
    #[arg(long, global = true)]
    threshold: Option<f32>,
}

pub fn one_of<T>() -> impl TypedValueParser<Value = T>
where
    T: VariantNames + FromStr<Err = strum::ParseError> + Clone + Send + Sync + 'static,
{
    PossibleValuesParser::new(T::VARIANTS).try_map(|name| name.parse())
}

impl Options {
    pub fn into_layer(self) -> Result<Layer> {
        let Self { device, model, reading, threshold } = self;
        Ok(Layer { device, runtime: None, answers: AnswerLayer { model, reading, threshold } }
            .anchored(&env::current_dir()?))
    }
}
