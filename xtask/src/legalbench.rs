//! LegalBench's first three diversity tasks in irac's columns, with no fact pattern in two files.

use std::{collections::BTreeMap, fs, path::PathBuf};

use anyhow::Result;

const LAW: &str = "A federal court has diversity jurisdiction only if the plaintiff is from a different state than \
    each defendant, and sues each defendant for more than $75,000 in total.";
const ANSWER: &str = "The court has diversity jurisdiction.";
const SIZES: [(&str, usize); 3] = [("train.csv", 320), ("dev.csv", 120), ("test.csv", 240)];

#[derive(clap::Args)]
pub struct Arguments {
    /// Holds diversity_1/test.tsv and the rest
    tasks: PathBuf,
    out: PathBuf,
}

#[derive(serde::Deserialize)]
struct Row {
    text: String,
    label: String,
}

pub fn run(Arguments { tasks, out }: Arguments) -> Result<()> {
    let mut patterns = BTreeMap::new();
    for task in 1..=3 {
        for row in csv::ReaderBuilder::new()
            .delimiter(b'\t')
            .from_path(tasks.join(format!("diversity_{task}/test.tsv")))?
            .deserialize()
        {
            let Row { text, label } = row?;
            patterns.insert(text, label);
        }
    }
    let mut patterns = Vec::from_iter(patterns);
    fastrand::Rng::with_seed(0).shuffle(&mut patterns);
    let mut patterns = patterns.into_iter();
    fs::create_dir_all(&out)?;
    for (name, size) in SIZES {
        let mut writer = csv::Writer::from_path(out.join(name))?;
        writer.write_record(["question", "answer", "label", "explanation"])?;
        patterns
            .by_ref()
            .take(size)
            .try_for_each(|(facts, label)| writer.write_record([&facts, ANSWER, &label, LAW]))?;
        writer.flush()?;
    }
    Ok(())
}
