//! Fits the default model's calibrations, on examples that its adapter has not learned from.

use std::{collections::BTreeMap, fs};

use anyhow::Result;
use irac_classify::{Entailment, Judge, Reading};
use irac_engine::{Device, Home, Model, RuntimeFiles, Settings, Unwatched};
use irac_train::AnswerSet;
use strum::VariantArray;

use crate::{
    examples::{self, Case, Question},
    root,
};

#[derive(clap::Args)]
pub struct Arguments {
    /// Leave the other readings as they are
    #[arg(long)]
    reading: Option<Reading>,
}

pub fn run(Arguments { reading: only }: Arguments) -> Result<()> {
    let (home, settings) = (Home::locate()?, Settings::default());
    let runtime = RuntimeFiles::locate(&home, &settings)?.load(&home, &Unwatched)?;
    let files = Model::locate(&home, &settings.model)?;
    let model = Entailment::load(runtime, files.fetch(&Unwatched)?, files.adapter, Device::Cpu)?;
    let (starter, mut with_dev) = (AnswerSet::starter()?, AnswerSet::starter()?);
    let dev = examples::read("dev")?.concat();
    with_dev.extend(&examples::csv(dev.iter().map(Question::as_written))?)?;
    // One at a time, so that each is a lone answer, as in a memo.
    for at in 0..2 {
        let alone = |case: Case| Case { candidates: vec![case.candidates[at].clone()], ..case };
        with_dev.extend(&examples::csv(dev.iter().filter_map(Question::reworded).map(alone))?)?;
    }

    let path = root().join("models/answers/calibration.json");
    let mut known: BTreeMap<String, BTreeMap<_, _>> = serde_json::from_slice(&fs::read(&path)?)?;
    let mut calibrations = known.remove(&settings.model).unwrap_or_default();
    for &reading in only.as_ref().map_or(Reading::VARIANTS, std::slice::from_ref) {
        eprintln!("{reading}");
        // The other readings cost several times as much, and are seldom used.
        let set = if reading == Reading::SinglePass { &with_dev } else { &starter };
        let judge = Judge { model: &model, reading, is_trained: false, adjustment: &[] };
        calibrations.insert(reading, judge.calibrate(&set.docket, &set.labels()?, &|_, _| Ok(()))?);
    }
    let json = serde_json::to_string_pretty(&BTreeMap::from([(settings.model, calibrations)]))?;
    Ok(fs::write(path, json + "\n")?)
}
