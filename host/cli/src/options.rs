//! The flags that override settings, on every command.

use std::{
    env,
    path::{self, Path, PathBuf},
    str::FromStr,
};

use anyhow::{Context, Result, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use irac_classify::Task;
use irac_document::{Document, Encoding};
use irac_engine::{
    AnswerLayer, Device, Home, Layer, Matter, Reading, Settings, Store, read_document,
    scanned_warning,
};
use strum::VariantNames;

use crate::terminal;

#[derive(clap::Args)]
#[command(next_help_heading = "Settings")]
pub struct Options {
    /// Where the model runs [default: auto]
    #[arg(long, global = true, value_parser = one_of::<Device>())]
    device: Option<Device>,
    /// A checkpoint's folder, or its name on the Hugging Face hub; once for each task
    #[arg(long, global = true)]
    model: Vec<String>,
    /// How the background is read [default: the model's own]
    #[arg(long, global = true, value_parser = one_of::<Reading>())]
    reading: Option<Reading>,
    /// The probability that a verdict needs, from 0.5 to 1 [default: 0.7]
    #[arg(long, global = true)]
    threshold: Option<f32>,
    /// Whose corrections and models to use [default: the file's matter, or the current folder's]
    #[arg(long, global = true, value_name = "DIR")]
    matter: Option<PathBuf>,
    /// Of a text file that is not Unicode, such as windows-1252 for Word's Plain Text
    #[arg(long, global = true, value_parser = |name: &str| Encoding::for_label_no_replacement(name.as_bytes()).ok_or("there is no such encoding"))]
    encoding: Option<&'static Encoding>,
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
    pub fn into_flags(self, task: Option<Task>) -> Result<Flags> {
        let Self { device, model: models, reading, threshold, matter, encoding } = self;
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
        Ok(Flags { layer: layer.anchored(&env::current_dir()?), matter, encoding })
    }
}

/// What the flags ask for.
pub struct Flags {
    pub layer: Layer,
    matter: Option<PathBuf>,
    encoding: Option<&'static Encoding>,
}

impl Flags {
    pub fn document(&self, home: &Home, file: &Path) -> Result<Document> {
        // A shell's `*` takes in links too. Those in /dev are the user's own streams.
        if file.is_symlink() && file.is_file() && !file.starts_with("/dev") {
            let matter = self.matter(home, Some(file))?.store.matter;
            ensure!(
                file.canonicalize()?.starts_with(&matter),
                "cannot read {}: it is a link that leads out of {}: name the file itself",
                file.display(),
                matter.display()
            );
        }
        let document = read_document(file, self.encoding)?;
        scanned_warning(file, &document).inspect(|warning| terminal::warning(warning));
        Ok(document)
    }

    /// The one that `--matter` names, else the `file`'s, else the current folder's.
    pub fn matter(&self, home: &Home, file: Option<&Path>) -> Result<Matter> {
        match (&self.matter, file) {
            (None, Some(file)) => Matter::of_document(home, file)
                .with_context(|| format!("cannot read {}", file.display())),
            (folder, _) => Matter::around(home, folder.as_deref().unwrap_or(Path::new("."))),
        }
    }

    /// A store stays under its folder's name when that folder goes, or becomes part of a larger matter.
    pub fn matter_as_listed(&self, home: &Home) -> Result<Matter> {
        let named = self.matter.as_deref().map(path::absolute).transpose()?;
        let listed = named
            .map(|folder| Store::of(&home.stores(), &folder.components().collect::<PathBuf>()));
        match listed.filter(|store| store.folder.exists()) {
            Some(store) => Ok(Matter { store }),
            None => self.matter(home, None),
        }
    }

    /// Without what the matter has learned.
    pub fn settings(&self, home: &Home, matter: &Matter) -> Result<Settings> {
        let settings = Settings::load(home, Some(matter), &[&self.layer])?;
        settings.ignored.as_deref().inspect(|warning| terminal::warning_once(warning));
        Ok(settings)
    }

    /// For scoring a data file. A model that is named is taken as it is, without the matter's corrections.
    pub fn settings_for_data(&self, home: &Home, file: &Path) -> Result<Settings> {
        let matter = self.matter(home, Some(file))?;
        let mut settings = self.settings(home, &matter)?;
        if self.layer.tasks_with_models().is_empty() {
            settings.learn(&matter, &[])?;
        }
        Ok(settings)
    }
}
