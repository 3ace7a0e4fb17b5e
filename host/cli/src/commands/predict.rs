//! `irac predict`

use std::{
    io::{self, Write},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use irac_engine::{Engine, Home, Layer, Settings, read_text};
use irac_train::{AnswerSet, Labelled};

use crate::terminal::{self, Bars};

const MAX_DATA_BYTES: usize = 512 << 20;

#[derive(clap::Args)]
pub struct Arguments {
    pub task: Task,
    /// CSV, TSV or JSON Lines with the columns question, answer and explanation
    pub file: PathBuf,
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Task {
    Answers,
}

fn read<T>(file: &Path, then: impl FnOnce(AnswerSet) -> Result<T>) -> Result<T> {
    AnswerSet::parse(&read_text(file, MAX_DATA_BYTES)?)
        .and_then(then)
        .with_context(|| format!("cannot use {}", file.display()))
}

pub fn read_labelled(file: &Path) -> Result<Labelled> {
    read(file, Labelled::new)
}

impl Arguments {
    pub fn settings(&self, home: &Home, flags: &Layer) -> Result<Settings> {
        let Task::Answers = self.task;
        let settings = Settings::load(home, Some(&self.file), &[flags])?;
        settings.ignored.as_deref().inspect(|warning| terminal::warning(warning));
        Ok(settings)
    }
}

pub fn run(arguments: Arguments, home: Home, flags: &Layer) -> Result<()> {
    let (set, settings) = (read(&arguments.file, Ok)?, arguments.settings(&home, flags)?);
    let judgements = Engine::new(home)?.judge(&set.docket, &settings, &Bars::default())?;
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(["idx", "label", "probability", "verdict"])?;
    for row in &set.rows {
        let judgement = &judgements[row.question][row.candidate];
        let probability = format!("{:.4}", judgement.probability);
        writer.serialize((
            as_text(&row.idx),
            u8::from(judgement.best_guess()),
            probability,
            judgement.verdict,
        ))?;
    }
    Ok(io::stdout().write_all(&writer.into_inner()?)?)
}

/// A spreadsheet would run a cell that starts like a formula.
fn as_text(cell: &str) -> String {
    let is_formula = cell.starts_with(['=', '+', '-', '@']) && cell.parse::<f64>().is_err();
    format!("{}{cell}", if is_formula { "'" } else { "" })
}
