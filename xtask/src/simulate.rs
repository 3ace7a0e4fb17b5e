//! A user who corrects wrong roles and retrains, through the built `irac`.

use std::{fs, path::PathBuf};

use anyhow::{Context, Result};
use serde_json::Value;

use crate::bench::{irac, timed};

#[derive(clap::Args)]
pub struct Arguments {
    /// Labelled sentences in JSON Lines, which the user meets in a random order
    stream: PathBuf,
    /// Labelled files to score at each stage
    #[arg(required = true)]
    tests: Vec<PathBuf>,
    /// How many corrections there are at each stage
    #[arg(long, value_delimiter = ',', default_value = "10,25,50,100,200")]
    stages: Vec<usize>,
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

pub fn run(Arguments { stream, tests, stages, seed }: Arguments) -> Result<()> {
    let matter = tempfile::tempdir()?;
    let in_matter = |arguments: &[&str], file: Option<&PathBuf>| {
        timed(irac()?.arg("--matter").arg(matter.path()).args(arguments).args(file))
    };
    let objects = |bytes: &[u8]| {
        serde_json::Deserializer::from_slice(bytes).into_iter().collect::<Result<Vec<Value>, _>>()
    };
    let scores = || -> Result<String> {
        let score = |test| {
            let figures =
                objects(&in_matter(&["eval", "roles", "--format", "json"], Some(test))?.1)?;
            Ok(format!("{:.3}", figures[0]["macro_f1"].as_f64().context("no macro-F1")?))
        };
        Ok(tests.iter().map(score).collect::<Result<Vec<_>>>()?.join(" "))
    };

    let guesses = objects(&in_matter(&["predict", "roles"], Some(&stream))?.1)?;
    let rows = objects(&fs::read(&stream)?)?.into_iter().zip(guesses);
    let mut wrong: Vec<String> = rows
        .filter(|(row, guess)| row["label"] != guess["label"])
        .map(|(row, _)| row.to_string())
        .collect();
    fastrand::Rng::with_seed(seed).shuffle(&mut wrong);
    println!("0 corrections: {}", scores()?);
    let file = matter.path().join("corrections.jsonl");
    for count in stages {
        in_matter(&["forget", "--yes"], None)?;
        fs::write(&file, wrong[..count.min(wrong.len())].join("\n"))?;
        in_matter(&["corrections", "import", "roles"], Some(&file))?;
        let at_once = scores()?;
        let (took, outcome) = in_matter(&["train"], None)?;
        println!(
            "{count} corrections: {at_once} at once, and {} after {took:.0?} of retraining",
            scores()?
        );
        print!("  {}", String::from_utf8_lossy(&outcome));
    }
    in_matter(&["forget", "--yes"], None).map(drop)
}
