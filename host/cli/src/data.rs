//! The data files that `predict`, `eval` and `train` take.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use irac_classify::Task;
use irac_engine::{Home, Layer, Settings, read_text};
use irac_train::{
    AnswerSet, Labelled,
    roles::{Corpus, SentenceSet},
};

use crate::{options::one_of, terminal};

const MAX_DATA_BYTES: usize = 512 << 20;

#[derive(clap::Args)]
pub struct Data {
    #[arg(value_parser = one_of::<Task>())]
    pub task: Task,
    /// CSV, TSV or JSON Lines. Answers have question, answer and explanation; roles have text, and may have document
    pub file: PathBuf,
}

/// Those of the matter that `file` is in.
pub fn settings(file: &Path, home: &Home, flags: &Layer) -> Result<Settings> {
    let settings = Settings::load(home, Some(file), &[flags])?;
    settings.ignored.as_deref().inspect(|warning| terminal::warning(warning));
    Ok(settings)
}

pub fn read<T>(file: &Path, parse: impl FnOnce(&str) -> Result<T>) -> Result<T> {
    parse(&read_text(file, MAX_DATA_BYTES)?)
        .with_context(|| format!("cannot use {}", file.display()))
}

pub fn labelled_answers(file: &Path) -> Result<Labelled> {
    read(file, |text| Labelled::new(AnswerSet::parse(text)?))
}

pub fn labelled_sentences(file: &Path) -> Result<Corpus> {
    read(file, |text| Corpus::new(&SentenceSet::parse(text)?))
}
