//! `irac train`

mod on_file;
mod recipe;
mod watcher;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use irac_classify::Task;
use irac_engine::{Engine, Home, Layer, Matter, Settings, retrain::Retraining};
use irac_train::{CAVEAT, Interrupted, Machine, Summary, TrainingDevice};
use sha2::{Digest, Sha256};

use self::{on_file::Product, recipe::RecipeFlags, watcher::Watcher};
use crate::options::{Flags, one_of};

const RESUME: &str = "run the same command again to resume";

#[derive(clap::Args)]
pub struct Arguments {
    /// With no FILE [default: each task that has corrections]
    #[arg(value_parser = one_of::<Task>())]
    pub task: Option<Task>,
    /// Labelled rows in CSV, TSV or JSON Lines [default: this matter's corrections, with starter examples]
    file: Option<PathBuf>,
    /// Make the model a version of this matter's, and switch it on unless it is worse on dev
    #[arg(long, requires = "file", conflicts_with_all = ["out", "grid"])]
    switch: bool,
    /// For the language server: report as JSON Lines, and stop when stdin closes
    #[arg(long, hide = true)]
    supervised: bool,
    /// Rows that choose the epoch and fit the calibration [default: a fifth of the questions or documents]
    #[arg(long, value_name = "FILE", requires = "file")]
    dev: Option<PathBuf>,
    /// The checkpoint to start from; several for a grid [default: the recipe's, else the model in use]
    #[arg(long, value_name = "CHECKPOINT", requires = "file")]
    base: Vec<String>,
    /// Where the model goes [default: in the matter's store]
    #[arg(long, value_name = "DIR", requires = "file")]
    out: Option<PathBuf>,
    /// default, a paper's system (ynu for answers, neighbours for roles), or a TOML file
    #[arg(long, value_name = "NAME|FILE", default_value = "default", requires = "file")]
    recipe: String,
    /// Try each of the paper's methods, and print its tables
    #[arg(long, requires = "file")]
    grid: bool,
    /// Runs for each cell of the grid
    #[arg(long, requires = "grid", value_parser = clap::value_parser!(u32).range(1..=100))]
    seeds: Option<u32>,
    /// Rows to score each run of the grid on
    #[arg(long, value_name = "FILE", requires = "grid")]
    test: Option<PathBuf>,
    #[command(flatten)]
    changes: RecipeFlags,
}

struct Run<'a> {
    arguments: &'a Arguments,
    engine: &'a Engine,
    flags: &'a Layer,
    matter: &'a Matter,
    /// Before the matter's own versions.
    settings: &'a Settings,
    watcher: &'a Watcher,
}

pub fn run(mut arguments: Arguments, home: Home, flags: &Flags) -> Result<()> {
    arguments.changes.answers.chosen_reading = flags.layer.answers.reading;
    ensure!(
        arguments.grid || arguments.base.len() <= 1,
        "only a --grid takes more than one --base"
    );
    let matter = &flags.matter(&home, arguments.file.as_deref())?;
    let watcher = &Watcher::new(&arguments)?;
    let (settings, engine) = (&flags.settings(&home, matter)?, &Engine::new(home)?);
    let run = Run { arguments: &arguments, engine, flags: &flags.layer, matter, settings, watcher };
    let done =
        engine.surviving_the_gpu(watcher, || match arguments.task.zip(arguments.file.as_deref()) {
            None => run.retrain(),
            Some((task, file)) => run.train(task, file),
        });
    watcher.clear();
    done.map_err(
        |error| if error.is::<Interrupted>() { anyhow!("interrupted: {RESUME}") } else { error },
    )
}

impl Run<'_> {
    /// With the name of the device that trains.
    fn machine(&self) -> Result<(Machine<'static>, String)> {
        let device = TrainingDevice::choose(self.settings.device)?;
        let (runtime, inference) = self.engine.device(self.settings, self.watcher)?;
        Ok((Machine { runtime, inference: inference.device, training: device.burn }, device.name))
    }

    fn retraining(&self) -> Retraining<'_> {
        let &Self { engine, matter, settings, watcher, .. } = self;
        Retraining { engine, matter, settings, watch: watcher, observer: watcher }
    }

    fn retrain(&self) -> Result<()> {
        let changes = &self.arguments.changes;
        let flags = changes
            .fields(&changes.roles, &toml::Table::new())?
            .into_iter()
            .chain(toml::Table::try_from(&changes.answers)?);
        if let Some((name, _)) = flags.into_iter().find(|(name, _)| name != "reading") {
            anyhow::bail!("--{name} changes a recipe, and needs a FILE to train on");
        }
        let mut tasks = self.retraining().tasks()?;
        tasks.retain(|&task| self.arguments.task.is_none_or(|asked| asked == task));
        ensure!(
            !tasks.is_empty(),
            "{} has no corrections to learn from: correct a mark in the editor first",
            self.matter.store.matter.display()
        );
        tasks
            .into_iter()
            .try_for_each(|task| self.watcher.result(&self.retraining().run(task)?.to_string()))
    }

    fn train(&self, task: Task, file: &Path) -> Result<()> {
        let draft = self.arguments.switch.then(|| self.matter.store.draft()).transpose()?;
        let out = || match (&draft, &self.arguments.out) {
            (Some(draft), _) => Ok(draft.folder.clone()),
            (None, Some(out)) => Ok(out.clone()),
            (None, None) => self.default_out(task, file),
        };
        let (summary, dev, out) = match self.on_file(task, file, out)? {
            Product::Tables(tables) => return self.watcher.result(tables.trim_end()),
            Product::Model(summary, dev, out) => (summary, dev, out),
        };
        match draft {
            Some(draft) if summary.is_finished => {
                let origin = format!(
                    "Trained from {} on {}",
                    summary.particulars[0].1,
                    file.file_name().unwrap_or_default().display()
                );
                self.watcher
                    .result(&self.retraining().adopt(task, &draft, &origin, dev)?.to_string())
            }
            Some(_) => Err(Interrupted.into()),
            None => self.print(&summary, &out),
        }
    }

    fn print(&self, summary: &Summary, out: &Path) -> Result<()> {
        let facts: String =
            summary.facts().iter().map(|(name, value)| format!("{name:<22} {value}\n")).collect();
        let caveat = textwrap::fill(CAVEAT, 96);
        self.watcher.result(&format!(
            "{facts}\n{caveat}\n\nThe model, its card and report.html are in {}",
            out.display()
        ))?;
        ensure!(summary.is_finished, "interrupted: the best model so far was kept; {RESUME}");
        Ok(())
    }

    /// A model may retain a client's words, so it goes where `irac forget` will erase it. Files of
    /// one name in two folders must not share a model, so the name has a number from the file's place.
    fn default_out(&self, task: Task, file: &Path) -> Result<PathBuf> {
        let folder =
            self.matter.store.subfolder(if self.arguments.grid { "grids" } else { "models" })?;
        let file =
            file.canonicalize().with_context(|| format!("cannot read {}", file.display()))?;
        let place = hex::encode(&Sha256::digest(file.as_os_str().as_encoded_bytes())[..4]);
        Ok(folder
            .join(format!("{task}-{}-{place}", file.file_stem().unwrap_or_default().display())))
    }
}
