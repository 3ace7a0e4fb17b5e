//! The data files that `predict`, `eval` and `train` take.

use std::path::{Path, PathBuf};

use anyhow::Result;
use irac_classify::Task;
use irac_engine::read_data;
use irac_train::{
    AnswerSet, Labelled,
    roles::{Corpus, SentenceSet},
};

use crate::options::one_of;

#[derive(clap::Args)]
pub struct Data {
    #[arg(value_parser = one_of::<Task>())]
    pub task: Task,
    /// CSV, TSV or JSON Lines. Answers have question, answer and explanation; roles have text, and may have document
    pub file: PathBuf,
}

pub fn labelled_answers(file: &Path) -> Result<Labelled> {
    read_data(file, |text| Labelled::new(AnswerSet::parse(text)?))
}

pub fn labelled_sentences(file: &Path) -> Result<Corpus> {
    read_data(file, |text| Corpus::new(&SentenceSet::parse(text)?))
}
