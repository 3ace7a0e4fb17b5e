//! LegalBench's tasks in irac's columns, each with its rule as the background.

use std::{collections::BTreeMap, fs, path::PathBuf};

use anyhow::Result;
use itertools::Itertools;

use crate::examples::{Case, csv};

/// The rule, and the claim that a task's yes affirms.
const DIVERSITY: [&str; 2] = [
    "A federal court has diversity jurisdiction only if the plaintiff is from a different state than \
    each defendant, and sues each defendant for more than $75,000 in total.",
    "The court has diversity jurisdiction.",
];
const HEARSAY: [&str; 2] = [
    "Evidence is hearsay if it is a statement, made out of court, that is offered to prove the truth of what it asserts. \
    Conduct is a statement only if it is meant as an assertion.",
    "The evidence is hearsay.",
];
const PERSONAL_JURISDICTION: [&str; 2] = [
    "A court has personal jurisdiction over a defendant who lives in its state. Over any other defendant, it has personal \
    jurisdiction only if the defendant has sufficient contacts with the state and the claim arises from those contacts.",
    "The court where the suit was brought has personal jurisdiction over the defendant.",
];
/// Of the first three diversity tasks, with no fact pattern in two files.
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
    /// SARA's rows bring their own law, facts and claim.
    statute: Option<String>,
    description: Option<String>,
    question: Option<String>,
}

pub fn run(Arguments { tasks, out }: Arguments) -> Result<()> {
    fs::create_dir_all(&out)?;
    let diversity = (1..=6).map(|task| (format!("diversity_{task}"), DIVERSITY));
    let others =
        [("hearsay", HEARSAY), ("personal_jurisdiction", PERSONAL_JURISDICTION), ("sara", [""; 2])];
    let mut patterns = BTreeMap::new();
    for (at, (task, [law, answer])) in
        diversity.chain(others.map(|(task, rule)| (task.into(), rule))).enumerate()
    {
        let mut reader = csv::ReaderBuilder::new()
            .delimiter(b'\t')
            .from_path(tasks.join(&task).join("test.tsv"))?;
        let case = |row: Row| Case {
            law: row.statute.unwrap_or(law.into()),
            question: row.description.unwrap_or(row.text),
            candidates: vec![(
                row.question.unwrap_or(answer.into()),
                ["Yes", "Entailment"].contains(&row.label.as_str()),
            )],
        };
        let cases: Vec<Case> = reader.deserialize().map_ok(case).try_collect()?;
        if at < 3 {
            patterns.extend(cases.iter().map(|case| (case.question.clone(), case.clone())));
        }
        fs::write(out.join(task).with_extension("csv"), csv(cases)?)?;
    }
    let mut patterns = patterns.into_values().collect_vec();
    fastrand::Rng::with_seed(0).shuffle(&mut patterns);
    let mut patterns = patterns.into_iter();
    for (name, size) in SIZES {
        fs::write(out.join(name), csv(patterns.by_ref().take(size))?)?;
    }
    Ok(())
}
