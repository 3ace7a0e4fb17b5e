//! `irac train`

use std::{
    env, fs,
    io::{self, Write},
    path::{Path, PathBuf},
    sync::atomic::{AtomicBool, Ordering},
};

use anyhow::{Context, Result, bail, ensure};
use indicatif::HumanDuration;
use irac_engine::{Engine, Home, Layer, Model, Reading, read_text};
use irac_train::{
    Base, Depth, Event, Grid, Interrupted, Loss, Machine, Observer, Recipe, Regularizer, Split,
    Training, TrainingDevice,
};
use serde::Serialize;

use crate::{
    Outcome,
    commands::predict::{self, read_labelled},
    options::one_of,
    terminal::{self, Bars},
};

const MAX_RECIPE_BYTES: usize = 1 << 20;
const RESUME: &str = "run the same command again to resume";

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    data: predict::Arguments,
    /// Rows that choose the epoch and fit the calibration [default: a fifth of the questions]
    #[arg(long, value_name = "FILE")]
    dev: Option<PathBuf>,
    /// The checkpoint to start from; several for a grid [default: the recipe's, else the model in use]
    #[arg(long, value_name = "CHECKPOINT")]
    base: Vec<String>,
    /// Where the model goes [default: in irac's data folder]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// default, ynu (the paper's system), or a TOML file
    #[arg(long, value_name = "NAME|FILE", default_value = "default")]
    recipe: String,
    /// Try every loss with every regularizer, and print the paper's tables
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

/// Named as the recipe's fields are.
#[derive(clap::Args, Serialize)]
#[command(next_help_heading = "Changes to the recipe")]
#[serde(rename_all = "kebab-case")]
struct RecipeFlags {
    /// What is trained
    #[arg(long, value_parser = one_of::<Depth>())]
    depth: Option<Depth>,
    /// How many of the top layers, for top-layers and adapters
    #[arg(long)]
    layers: Option<u32>,
    #[arg(long, value_parser = one_of::<Loss>())]
    loss: Option<Loss>,
    #[arg(long, value_parser = one_of::<Regularizer>())]
    regularizer: Option<Regularizer>,
    /// At most
    #[arg(long)]
    epochs: Option<u32>,
    /// Epochs with no gain on dev before stopping
    #[arg(long)]
    patience: Option<u32>,
    #[arg(long)]
    batch_size: Option<u32>,
    #[arg(long)]
    learning_rate: Option<f64>,
    #[arg(long)]
    seed: Option<u32>,
    /// From the flag that every command has.
    #[arg(skip)]
    #[serde(rename = "reading")]
    chosen_reading: Option<Reading>,
}

static INTERRUPTED: AtomicBool = AtomicBool::new(false);

pub fn run(mut arguments: Arguments, home: Home, flags: &Layer) -> Result<()> {
    let settings = arguments.data.settings(&home, flags)?;
    arguments.changes.chosen_reading = flags.answers.reading;
    let recipe = recipe(&arguments)
        .with_context(|| format!("cannot use the recipe {}", arguments.recipe))?;
    ensure!(
        arguments.grid || arguments.base.len() <= 1,
        "only a --grid takes more than one --base"
    );
    let [dev, test] = [&arguments.dev, &arguments.test]
        .map(|file| file.as_deref().map(read_labelled).transpose());
    let (split, test) = (Split::new(read_labelled(&arguments.data.file)?, dev?)?, test?);
    let out = arguments.out.clone().map_or_else(|| default_out(&home, &arguments), Ok)?;

    let watcher = Watcher { bars: Bars::default(), is_grid: arguments.grid };
    let (device, here) = (TrainingDevice::choose(settings.device)?, env::current_dir()?);
    let (runtime, inference) = Engine::new(home.clone())?.device(&settings, &watcher.bars)?;
    let mut names: Vec<String> =
        arguments.base.iter().map(|name| Model::anchored(name.clone(), &here)).collect();
    names.extend(
        flags
            .answers
            .model
            .clone()
            .or(recipe.base.clone())
            .or(Some(settings.model))
            .filter(|_| arguments.base.is_empty()),
    );
    let fetch =
        |name: &String| Model::fetch_or_substitute(&home, name, &watcher.bars, terminal::warning);
    let bases: Vec<Base> = names
        .iter()
        .map(|name| fetch(name).map(|model| Base { name: model.name, folder: model.folder }))
        .collect::<Result<_>>()?;

    // A second Ctrl-C does not wait for the save.
    ctrlc::set_handler(|| {
        if INTERRUPTED.swap(true, Ordering::Relaxed) {
            std::process::exit(Outcome::Failure as i32);
        }
        eprintln!("\nStopping after this step, and keeping the best so far…");
    })?;
    watcher.bars.say(&format!(
        "Training on {} ({}): {} rows, and {} for dev.",
        device.name,
        recipe.depth,
        split.train.rows(),
        split.dev.rows()
    ));
    let machine = Machine { runtime, inference: inference.device, training: device.burn };
    let (recipe, split, machine, observer) = (&recipe, &split, &machine, &watcher);
    let resumable = |error: anyhow::Error| {
        if error.is::<Interrupted>() { anyhow::anyhow!("interrupted: {RESUME}") } else { error }
    };
    let stdout = &mut io::stdout();
    if arguments.grid {
        let grid = Grid {
            bases: &bases,
            recipe,
            seeds: arguments.seeds.unwrap_or(1),
            split,
            test: test.as_ref(),
            machine,
            observer,
        };
        let tables = grid.run(&out).map_err(resumable)?;
        watcher.bars.clear();
        return Ok(write!(stdout, "{tables}")?);
    }

    let training = Training { base: &bases[0], recipe, split, machine, observer };
    let outcome = training.run(&out).map_err(resumable)?;
    watcher.bars.clear();
    for (name, value) in irac_train::facts(&training, &outcome) {
        writeln!(stdout, "{name:<22} {value}")?;
    }
    writeln!(
        stdout,
        "\n{}\n\nThe model, its card and report.html are in {}",
        textwrap::fill(irac_train::CAVEAT, 96),
        out.display()
    )?;
    if !outcome.is_finished {
        bail!("interrupted: the best model so far was kept; {RESUME}");
    }
    Ok(())
}

fn recipe(arguments: &Arguments) -> Result<Recipe> {
    let flags = toml::Table::try_from(&arguments.changes)?;
    if let Some(text) = Recipe::named(&arguments.recipe) {
        return Recipe::new(text, flags);
    }
    let path = std::path::absolute(&arguments.recipe)?;
    ensure!(path.exists(), "it is neither a file nor one of default and ynu");
    let recipe = Recipe::new(&read_text(&path, MAX_RECIPE_BYTES)?, flags)?;
    Ok(Recipe {
        base: recipe.base.map(|base| Model::anchored(base, path.parent().unwrap_or(Path::new("")))),
        ..recipe
    })
}

/// Weights may retain a client's words, so the folder is the user's alone. Files of one name in two
/// matters must not share a model, so the name has a number that follows from the file's place.
fn default_out(home: &Home, arguments: &Arguments) -> Result<PathBuf> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    let folder = home.data.join(if arguments.grid { "grids" } else { "models" });
    builder
        .recursive(true)
        .create(&folder)
        .with_context(|| format!("cannot write to {}", folder.display()))?;
    let file = arguments.data.file.canonicalize()?;
    let place = hex::encode(
        &<sha2::Sha256 as sha2::Digest>::digest(file.as_os_str().as_encoded_bytes())[..4],
    );
    Ok(folder.join(format!("{}-{place}", file.file_stem().unwrap_or_default().display())))
}

struct Watcher {
    bars: Bars,
    is_grid: bool,
}

impl Observer for Watcher {
    fn on(&self, event: Event) {
        let show = |message, note, done: usize, total: usize| {
            self.bars.show(message, note, (done as u64, total as u64), false)
        };
        match event {
            Event::Working(message, done, total) => show(message, String::new(), done, total),
            Event::Step { step, steps, epoch, loss } => {
                show("Training", format!(", epoch {epoch}, loss {loss:.3}"), step, steps)
            }
            Event::Run { name, done, runs } => {
                self.bars.say(&format!("Run {} of {runs}: {name}", done + 1))
            }
            Event::Resumed { step } => self.bars.say(&format!("Resuming after step {step}.")),
            Event::Estimate { epoch, epochs_left } => {
                let most = epoch * epochs_left as u32;
                self.bars.say(&format!(
                    "An epoch takes about {}, so this run takes up to {}.",
                    HumanDuration(epoch),
                    HumanDuration(most)
                ));
            }
            Event::Epoch(_) if self.is_grid => {}
            Event::Epoch(epoch) => {
                let irac_train::Figures { macro_f1, accuracy, loss } = epoch.dev;
                self.bars.say(&format!(
                    "Epoch {}: dev macro-F1 {macro_f1:.3}, accuracy {accuracy:.3}, loss {loss:.3}",
                    epoch.number
                ));
            }
        }
    }

    fn is_interrupted(&self) -> bool {
        INTERRUPTED.load(Ordering::Relaxed)
    }
}
