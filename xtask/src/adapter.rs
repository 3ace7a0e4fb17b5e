//! Trains an answer adapter, through the built `irac`.

use std::{fs, path::PathBuf};

use anyhow::{Result, ensure};

use crate::{
    bench::irac,
    examples::{self, Question},
    root,
};

#[derive(clap::Args)]
pub struct Arguments {
    /// The folder for the model
    out: PathBuf,
    /// Learn from only this share of the backgrounds
    #[arg(long, default_value_t = 1.0)]
    share: f32,
    /// Flags for `irac train answers`
    #[arg(last = true)]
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
    fs::write(work.join("dev.csv"), examples::csv(dev.iter().map(Question::as_written))?)?;
    let model = std::path::absolute(out)?;
    let mut command = irac()?;
    command.current_dir(&work).args(["train", "answers", "train.csv", "--dev", "dev.csv"]);
    command.arg("--recipe").arg(root().join("models/recipes/answers-adapter.toml"));
    ensure!(command.arg("--out").arg(&model).args(flags).status()?.success(), "training failed");
    Ok(())
}
