//! The flags that override settings, on every command.

use std::{env, path::Path, str::FromStr};

use anyhow::{Result, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use irac_classify::Task;
use irac_engine::{AnswerLayer, Device, Layer, Reading};
use strum::VariantNames;

#[derive(clap::Args)]
#[command(next_help_heading = "Settings")]
pub struct Options {
    /// Where the model runs [default: auto]
    #[arg(long, global = true, value_parser = one_of::<Device>())]
    device: Option<Device>,
    /// A checkpoint's folder, or its name on the Hugging Face hub; once for each task
    #[arg(long, global = true)]
    model: Vec<String>,
    /// How the background is read [default: best-passage]
    #[arg(long, global = true, value_parser = one_of::<Reading>())]
    reading: Option<Reading>,
    /// The probability that a verdict needs, from 0.5 to 1 [default: 0.7]
    #[arg(long, global = true)]
    threshold: Option<f32>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Format {
    Text,
    Json,
}

pub fn one_of<T>() -> impl TypedValueParser<Value = T>
where
    T: VariantNames + FromStr<Err = strum::ParseError> + Clone + Send + Sync + 'static,
{
    PossibleValuesParser::new(T::VARIANTS).try_map(|name| name.parse())
}

impl Options {
    /// A model is for the command's `task` if it has one, or else for the task that it was trained for.
    pub fn into_layer(self, task: Option<Task>) -> Result<Layer> {
        let Self { device, model: models, reading, threshold } = self;
        let mut layer = Layer {
            device,
            answers: AnswerLayer { model: None, reading, threshold },
            ..Layer::default()
        };
        for model in models {
            let slot =
                match task.map_or_else(|| Task::of(Path::new(&model)), |task| Ok(Some(task)))? {
                    Some(Task::Roles) => &mut layer.roles.model,
                    Some(Task::Answers) | None => &mut layer.answers.model,
                };
            ensure!(slot.replace(model).is_none(), "--model names two models for one task");
        }
        Ok(layer.anchored(&env::current_dir()?))
    }
}
