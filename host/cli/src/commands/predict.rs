//! `irac predict`

use std::{
    io::{self, Write},
    path::PathBuf,
};

use anyhow::{Context, Result};
use irac_classify::Judgement;
use irac_engine::{Engine, Home, Layer, Settings, read_text};
use irac_train::AnswerSet;

use crate::terminal::{self, Bars};

const MAX_DATA_BYTES: usize = 512 << 20;

#[derive(clap::Args)]
pub struct Arguments {
    task: Task,
    /// CSV, TSV or JSON Lines with the columns question, answer and explanation
    file: PathBuf,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Task {
    Answers,
}

impl Arguments {
    pub fn in_file<T>(&self, result: Result<T>) -> Result<T> {
        result.with_context(|| format!("cannot use {}", self.file.display()))
    }

    pub fn read(&self) -> Result<AnswerSet> {
        let Task::Answers = self.task;
        self.in_file(AnswerSet::parse(&read_text(&self.file, MAX_DATA_BYTES)?))
    }

    pub fn judge(
        &self,
        set: &AnswerSet,
        home: Home,
        flags: &Layer,
    ) -> Result<(Vec<Vec<Judgement>>, Settings)> {
        let settings = Settings::load(&home, Some(&self.file), &[flags])?;
        settings.ignored.as_deref().inspect(|warning| terminal::warning(warning));
        Ok((Engine::new(home)?.judge(&set.docket, &settings, &Bars::default())?, settings))
    }
}

pub fn run(arguments: Arguments, home: Home, flags: &Layer) -> Result<()> {
    let set = arguments.read()?;
    let (judgements, _) = arguments.judge(&set, home, flags)?;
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
