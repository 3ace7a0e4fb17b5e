//! The loaded answer model, with a calibration for each way of reading.

use std::{
    collections::BTreeMap,
    fs,
    io::Write,
    path::{Path, PathBuf},
    sync::{Mutex, PoisonError},
};

use anyhow::{Context, Result, ensure};
use irac_classify::{
    Adjusted, Calibration, Docket, Entailment, Judge, Judgement, Reading, Trained,
    apply_corrections,
};
use irac_encoder::{Checkpoint, Device, Runtime};
use irac_train::AnswerSet;
use sha2::{Digest, Sha256};

use crate::{Home, Model, Settings, Task, Watch, matter::corrected_answers};

/// By model name. `cargo xtask calibrate` writes it.
const SHIPPED_CALIBRATIONS: &str = include_str!("../../../models/answers/calibration.json");

pub struct AnswerModel {
    model: Model,
    entailment: Entailment,
    usual_reading: Reading,
    /// By the user.
    is_trained: bool,
    calibrations: Mutex<BTreeMap<Reading, Calibration>>,
    calibration_cache: PathBuf,
}

/// The checkpoint behind the answer model `name`, and what that model adds to its last layer.
pub fn answer_checkpoint(home: &Home, name: &str) -> Result<(Model, Vec<f32>)> {
    let model = Model::locate_or_substitute(home, name)?;
    Ok(match Adjusted::read(&model.folder)? {
        Some(Adjusted { base, weights }) => (Model::locate(home, &base)?, weights),
        None => (model, Vec::new()),
    })
}

/// Fits on the starter set.
fn calibrate(judge: &Judge, name: &str, watch: &dyn Watch) -> Result<Calibration> {
    let starter = AnswerSet::starter()?;
    judge.calibrate(&starter.docket, &starter.labels()?, &|done, total| {
        watch.step(Task::Calibrate(name), done as u64, total as u64)
    })
}

impl AnswerModel {
    pub fn load(
        home: &Home,
        runtime: &Runtime,
        device: Device,
        model: Model,
        watch: &dyn Watch,
    ) -> Result<Self> {
        let folder = model.fetch(watch)?;
        ensure!(
            irac_classify::Task::of(folder)? != Some(irac_classify::Task::Roles),
            "the model {} labels roles, and cannot judge answers",
            model.name
        );
        watch.step(Task::Load(&model.name), 0, 0)?;
        let entailment = Entailment::load(runtime, folder, model.adapter, device)
            .with_context(|| format!("cannot use the model {}", model.name))?;
        let mut shipped: BTreeMap<String, BTreeMap<Reading, Calibration>> =
            serde_json::from_str(SHIPPED_CALIBRATIONS)?;
        let trained = Trained::read(folder)?;
        let (usual_reading, is_trained) = (model.usual_reading()?, trained.is_some());
        let own = trained.map(|trained| [(trained.reading, trained.calibration)].into());
        let calibrations = Mutex::new(own.or(shipped.remove(&model.name)).unwrap_or_default());
        let calibration_cache = home.cache.join("calibrations").join(fingerprint(folder)?);
        Ok(Self { model, entailment, usual_reading, is_trained, calibrations, calibration_cache })
    }

    pub fn reading(&self, settings: &Settings) -> Reading {
        settings.reading.unwrap_or(self.usual_reading)
    }

    pub fn name(&self) -> &str {
        &self.model.name
    }

    pub fn judge_for<'a>(&'a self, settings: &Settings, adjustment: &'a [f32]) -> Judge<'a> {
        Judge {
            model: &self.entailment,
            reading: self.reading(settings),
            is_trained: self.is_trained,
            adjustment,
        }
    }

    /// An adjustment is fitted under its base's calibration, and keeps it.
    pub fn judge(
        &self,
        docket: &Docket,
        settings: &Settings,
        adjustment: &[f32],
        watch: &dyn Watch,
    ) -> Result<Vec<Vec<Judgement>>> {
        let calibration = self.calibration(&self.judge_for(settings, &[]), watch)?;
        let on_progress = |done, total| watch.step(Task::Judge, done as u64, total as u64);
        let mut judgements = self.judge_for(settings, adjustment).judge(
            docket,
            &calibration,
            settings.threshold,
            &on_progress,
        )?;
        apply_corrections(
            docket,
            &mut judgements,
            &corrected_answers(&settings.corrections),
            settings.threshold,
        );
        Ok(judgements)
    }

    /// A model that irac ships no calibration for gets one on first use.
    pub fn calibration(&self, judge: &Judge, watch: &dyn Watch) -> Result<Calibration> {
        let mut known = self.calibrations.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(calibration) = known.get(&judge.reading) {
            return Ok(calibration.clone());
        }
        let path = self.calibration_cache.join(format!("{}.json", judge.reading));
        let calibration =
            match fs::read(&path).ok().and_then(|json| serde_json::from_slice(&json).ok()) {
                Some(cached) => cached,
                None => {
                    let fitted = calibrate(judge, &self.model.name, watch)?;
                    // A trained model belongs to a matter, and nothing of a matter goes in the cache.
                    if !self.is_trained {
                        fs::create_dir_all(&self.calibration_cache)?;
                        let mut file = tempfile::NamedTempFile::new_in(&self.calibration_cache)?;
                        file.write_all(&serde_json::to_vec(&fitted)?)?;
                        file.persist(&path)?;
                    }
                    fitted
                }
            };
        Ok(known.entry(judge.reading).or_insert(calibration).clone())
    }
}

/// Changes when the checkpoint's files do, or when irac reads backgrounds differently.
fn fingerprint(folder: &Path) -> Result<String> {
    let hash =
        Sha256::new().chain_update(SHIPPED_CALIBRATIONS).chain_update(Checkpoint::stamp(folder)?);
    Ok(hex::encode(&hash.finalize()[..16]))
}
