//! The folder beside a run's output. It holds the state to resume from, and the new model until it is whole.

use std::{
    fs::{self, File},
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use irac_classify::{Trained, roles::RoleModel};
use irac_encoder::{ADAPTER_FILE, Tokenizer, Weights};

use crate::{
    Event, Interrupted, Learner, Summary,
    fit::{Fit, History, State},
    report,
    tensors::{stored, tensor},
};

/// A run that is killed loses no more than this, and the epoch that it was in.
const SAVE_INTERVAL: Duration = Duration::from_secs(60);
const GROUPS: [&str; 4] = ["now", "best", "moment1", "moment2"];

pub struct Workshop {
    out: PathBuf,
    folder: PathBuf,
    /// Of the run. Another run's state is never taken up.
    fingerprint: String,
    _lock: File,
}

impl Workshop {
    pub fn open(out: &Path, fingerprint: String) -> Result<Self> {
        let out = std::path::absolute(out)?;
        // Through a link, so that the model goes where the link points.
        let out = out.canonicalize().unwrap_or_else(|_| out.components().collect());
        let is_free = !out.exists()
            || out.join(Trained::FILE).exists()
            || fs::read_dir(&out).is_ok_and(|mut entries| entries.next().is_none());
        ensure!(
            is_free,
            "{} holds something other than a model that irac trained: choose another --out",
            out.display()
        );
        let folder = out.with_added_extension("irac-training");
        let lock = fs::create_dir_all(&folder).and_then(|()| File::create(folder.join("lock")));
        let lock = lock.with_context(|| format!("cannot write to {}", folder.display()))?;
        ensure!(lock.try_lock().is_ok(), "another irac is training into {}", out.display());
        let workshop = Self { out, folder, fingerprint, _lock: lock };
        // A run that was killed between the two renames of `install` left the earlier model here.
        if workshop.earlier().exists() && !workshop.out.exists() {
            fs::rename(workshop.earlier(), &workshop.out)?;
        }
        workshop.clear_earlier()?;
        Ok(workshop)
    }

    fn earlier(&self) -> PathBuf {
        self.folder.join("earlier")
    }

    fn state_file(&self) -> PathBuf {
        self.folder.join(&self.fingerprint).with_extension("safetensors")
    }

    /// Takes up the same run where it stopped, or else begins from `start`. Leaves the network at its
    /// best, and says whether the run finished.
    pub fn fit<L: Learner>(
        &self,
        fit: &Fit<L>,
        network: &mut L,
        start: impl FnOnce(&mut L) -> Result<State>,
    ) -> Result<(History, bool)> {
        let resumed = self.resume(network)?;
        resumed
            .iter()
            .for_each(|state| fit.observer.on(Event::Resumed { step: state.history.losses.len() }));
        let mut state = resumed.map_or_else(|| start(network), Ok)?;
        let mut saved = Instant::now();
        let is_finished = fit.run(network, &mut state, |network, state| {
            if saved.elapsed() >= SAVE_INTERVAL {
                self.save(network, state)?;
                saved = Instant::now();
            }
            Ok(())
        })?;
        if !is_finished {
            let steps = state.history.losses.len();
            if steps == 0 {
                return Err(Interrupted.into());
            }
            self.save(network, &state)?;
            if state.history.epochs.last().is_none_or(|last| last.steps_done < steps) {
                fit.evaluate(network, &mut state)?;
            }
        }
        *network.parameters() = state.best;
        Ok((state.history, is_finished))
    }

    fn save(&self, network: &mut impl Learner, state: &State) -> Result<()> {
        let groups = [
            &*network.parameters(),
            &state.best,
            &state.optimizer.moments[0],
            &state.optimizer.moments[1],
        ];
        let tensors = GROUPS.iter().zip(groups).flat_map(|(group, parameters)| {
            parameters.iter().map(move |(name, parameter)| {
                (format!("{group}/{name}"), stored(parameter.clone()))
            })
        });
        let partial = self.folder.join("state.partial");
        Weights::write(&partial, tensors, &serde_json::to_string(&state.history)?)?;
        Ok(fs::rename(partial, self.state_file())?)
    }

    fn resume(&self, network: &mut impl Learner) -> Result<Option<State>> {
        let path = self.state_file();
        if !path.exists() {
            return Ok(None);
        }
        let mut read = || -> Result<State> {
            let (weights, history) = Weights::read_safetensors(&path)?;
            let mut state =
                State { history: serde_json::from_str::<History>(&history)?, ..State::default() };
            let device = network.device().clone();
            let [first, second] = &mut state.optimizer.moments;
            for (group, parameters) in
                GROUPS.iter().zip([network.parameters(), &mut state.best, first, second])
            {
                for name in
                    weights.names().filter_map(|name| name.strip_prefix(group)?.strip_prefix('/'))
                {
                    let (matrix, shape) = weights.matrix(&format!("{group}/{name}"))?;
                    parameters.insert(name.into(), tensor(matrix.values(), shape, &device));
                }
            }
            Ok(state)
        };
        read().map(Some).with_context(|| {
            format!("cannot resume from {}: delete it to start again", path.display())
        })
    }

    /// An empty folder for the new model.
    pub fn draft(&self) -> Result<PathBuf> {
        let draft = self.folder.join("model");
        if draft.exists() {
            fs::remove_dir_all(&draft)?;
        }
        fs::create_dir(&draft)?;
        Ok(draft)
    }

    /// With its card and its report. After a run that finished, there is nothing to resume.
    pub fn install(&self, draft: &Path, summary: &Summary) -> Result<()> {
        fs::write(draft.join("README.md"), summary.card())?;
        fs::write(draft.join("report.html"), report::html(summary))?;
        if self.out.exists() {
            fs::rename(&self.out, self.earlier())?;
        }
        fs::rename(draft, &self.out)?;
        self.clear_earlier()?;
        self.states()
            .filter(|_| summary.is_finished)
            .try_for_each(|state| Ok(fs::remove_file(state)?))
    }

    /// Files that the user had put beside the earlier model stay where they were.
    fn clear_earlier(&self) -> Result<()> {
        let Ok(entries) = fs::read_dir(self.earlier()) else { return Ok(()) };
        for entry in entries {
            let name = entry?.file_name();
            let models =
                Tokenizer::COPIED_FILES.iter().chain(&Weights::FILES[..1]).chain(&RoleModel::FILES);
            let is_models = models.chain(&["config.json", ADAPTER_FILE]).any(|file| name == *file);
            if !is_models && !self.out.join(&name).exists() {
                fs::rename(self.earlier().join(&name), self.out.join(&name))?;
            }
        }
        Ok(fs::remove_dir_all(self.earlier())?)
    }

    fn states(&self) -> impl Iterator<Item = PathBuf> {
        let paths =
            fs::read_dir(&self.folder).into_iter().flatten().flatten().map(|entry| entry.path());
        paths.filter(|path| path.extension().is_some_and(|extension| extension == "safetensors"))
    }
}

impl Drop for Workshop {
    fn drop(&mut self) {
        if self.states().next().is_none() && !self.earlier().exists() {
            fs::remove_dir_all(&self.folder).ok();
        }
    }
}
