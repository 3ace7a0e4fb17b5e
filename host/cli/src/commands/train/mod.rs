//! `irac train`

mod on_file;
mod recipe;
mod watcher;

use std::{
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, anyhow, ensure};
use irac_engine::{Engine, Home, Layer, Settings};
use irac_train::{CAVEAT, Interrupted, Machine, Summary, TrainingDevice};
use sha2::{Digest, Sha256};

use self::{on_file::Product, recipe::RecipeFlags, watcher::Watcher};
use crate::{
    data::{self, Data},
    terminal::{Bars, inert},
};

const RESUME: &str = "run the same command again to resume";

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    pub data: Data,
    /// Rows that choose the epoch and fit the calibration [default: a fifth of the questions or documents]
    #[arg(long, value_name = "FILE")]
    dev: Option<PathBuf>,
    /// The checkpoint to start from; several for a grid [default: the recipe's, else the model in use]
    #[arg(long, value_name = "CHECKPOINT")]
    base: Vec<String>,
    /// Where the model goes [default: in irac's data folder]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// default, a paper's system (ynu for answers, neighbours for roles), or a TOML file
    #[arg(long, value_name = "NAME|FILE", default_value = "default")]
    recipe: String,
    /// Try each of the paper's methods, and print its tables
    #[arg(long)]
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
    home: &'a Home,
    flags: &'a Layer,
    settings: &'a Settings,
    watcher: &'a Watcher,
}

impl Run<'_> {
    /// With the name of the device that trains.
    fn machine(&self) -> Result<(Machine<'static>, String)> {
        let device = TrainingDevice::choose(self.settings.device)?;
        let (runtime, inference) =
            Engine::new(self.home.clone())?.device(self.settings, &self.watcher.bars)?;
        Ok((Machine { runtime, inference: inference.device, training: device.burn }, device.name))
    }
}

pub fn run(mut arguments: Arguments, home: Home, flags: &Layer) -> Result<()> {
    arguments.changes.answers.chosen_reading = flags.answers.reading;
    let (arguments, home, Data { task, file }) = (&arguments, &home, &arguments.data);
    ensure!(
        arguments.grid || arguments.base.len() <= 1,
        "only a --grid takes more than one --base"
    );
    let settings = &data::settings(file, home, flags)?;
    let out = arguments.out.clone().map_or_else(|| default_out(home, file, arguments.grid), Ok)?;
    let watcher = &Watcher { bars: Bars::default(), is_brief: arguments.grid };
    watcher::catch_interrupts()?;
    let product = Run { arguments, home, flags, settings, watcher }.on_file(*task, file, &out);
    watcher.bars.clear();
    match product {
        Ok(Product::Tables(tables)) => Ok(write!(io::stdout(), "{tables}")?),
        Ok(Product::Model(summary)) => print(&summary, &out),
        Err(error) if error.is::<Interrupted>() => Err(anyhow!("interrupted: {RESUME}")),
        Err(error) => Err(error),
    }
}

fn print(summary: &Summary, out: &Path) -> Result<()> {
    let stdout = &mut io::stdout();
    summary
        .facts()
        .iter()
        .try_for_each(|(name, value)| writeln!(stdout, "{name:<22} {}", inert(value)))?;
    writeln!(
        stdout,
        "\n{}\n\nThe model, its card and report.html are in {}",
        textwrap::fill(CAVEAT, 96),
        out.display()
    )?;
    ensure!(summary.is_finished, "interrupted: the best model so far was kept; {RESUME}");
    Ok(())
}

/// A model may retain a client's words, so the folder is the user's alone. Files of one name in two
/// matters must not share a model, so the name has a number that follows from the file's place.
fn default_out(home: &Home, file: &Path, is_grid: bool) -> Result<PathBuf> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    let folder = home.data.join(if is_grid { "grids" } else { "models" });
    builder
        .recursive(true)
        .create(&folder)
        .with_context(|| format!("cannot write to {}", folder.display()))?;
    let file = file.canonicalize().with_context(|| format!("cannot read {}", file.display()))?;
    let place = hex::encode(&Sha256::digest(file.as_os_str().as_encoded_bytes())[..4]);
    Ok(folder.join(format!("{}-{place}", file.file_stem().unwrap_or_default().display())))
}
