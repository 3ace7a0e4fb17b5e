//! Trains the answer adapter that irac ships, through the built `irac`.

use std::{fs, path::PathBuf};

use anyhow::{Result, ensure};
use irac_encoder::ADAPTER_FILE;

use crate::{
    bench::irac,
    examples::{self, Question},
    root,
};

/// With one epoch there is none to choose, so a few questions will do to show a run that went wrong.
const DEV_STRIDE: usize = 8;

#[derive(clap::Args)]
pub struct Arguments {
    /// Leave the shipped adapter as it is, and write a model to this folder
    #[arg(long)]
    out: Option<PathBuf>,
    /// Learn from only this share of the backgrounds
    #[arg(long, default_value_t = 1.0, requires = "out")]
    share: f32,
    /// Flags for `irac train answers`
    #[arg(last = true, requires = "out")]
    flags: Vec<String>,
}

pub fn run(Arguments { out, share, flags }: Arguments) -> Result<()> {
    let (mut backgrounds, mut random) = (examples::read("train")?, fastrand::Rng::with_seed(0));
    random.shuffle(&mut backgrounds);
    backgrounds.truncate((backgrounds.len() as f32 * share) as usize);
    let train = backgrounds.iter().flatten().flat_map(|question| question.multiplied(&mut random));
    let dev = examples::read("dev")?.concat();

    let work = root().join("target/adapter");
    fs::create_dir_all(&work)?;
    fs::write(work.join("train.csv"), examples::csv(train)?)?;
    fs::write(
        work.join("dev.csv"),
        examples::csv(dev.iter().step_by(DEV_STRIDE).map(Question::as_written))?,
    )?;
    let model = std::path::absolute(out.clone().unwrap_or(work.join("model")))?;
    let mut command = irac()?;
    command.current_dir(&work).args(["train", "answers", "train.csv", "--dev", "dev.csv"]);
    command.arg("--recipe").arg(root().join("models/recipes/answers-adapter.toml"));
    ensure!(command.arg("--out").arg(&model).args(flags).status()?.success(), "training failed");
    if out.is_none() {
        fs::copy(model.join(ADAPTER_FILE), root().join("models/answers").join(ADAPTER_FILE))?;
    }
    Ok(())
}
