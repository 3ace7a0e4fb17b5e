//! The folder beside a run's output. It holds the state to resume from, and the new model until it is whole.

use std::{
    fs::{self, File},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use irac_classify::Trained;
use irac_encoder::Weights;

use crate::{
    Network,
    fit::{History, State},
    tensors::{stored, tensor},
};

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

    pub fn save(&self, network: &Network, state: &State) -> Result<()> {
        let groups = [
            &network.trained,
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

    pub fn resume(&self, network: &mut Network) -> Result<Option<State>> {
        let path = self.state_file();
        if !path.exists() {
            return Ok(None);
        }
        let mut read = || -> Result<State> {
            let (weights, history) = Weights::read_safetensors(&path)?;
            let mut state =
                State { history: serde_json::from_str::<History>(&history)?, ..State::default() };
            let [first, second] = &mut state.optimizer.moments;
            for (group, parameters) in
                GROUPS.iter().zip([&mut network.trained, &mut state.best, first, second])
            {
                for name in
                    weights.names().filter_map(|name| name.strip_prefix(group)?.strip_prefix('/'))
                {
                    let (matrix, shape) = weights.matrix(&format!("{group}/{name}"))?;
                    parameters.insert(name.into(), tensor(matrix.values(), shape, &network.device));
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

    pub fn install(&self, draft: &Path) -> Result<()> {
        if self.out.exists() {
            fs::rename(&self.out, self.earlier())?;
        }
        fs::rename(draft, &self.out)?;
        self.clear_earlier()
    }

    /// Files that the user had put beside the earlier model stay where they were.
    fn clear_earlier(&self) -> Result<()> {
        let Ok(entries) = fs::read_dir(self.earlier()) else { return Ok(()) };
        for entry in entries {
            let name = entry?.file_name();
            let is_models = irac_encoder::Tokenizer::COPIED_FILES.iter().any(|file| name == *file);
            if !is_models && !self.out.join(&name).exists() {
                fs::rename(self.earlier().join(&name), self.out.join(&name))?;
            }
        }
        Ok(fs::remove_dir_all(self.earlier())?)
    }

    /// After a run that finished, there is nothing to resume.
    pub fn forget_state(&self) -> Result<()> {
        self.states().try_for_each(|state| Ok(fs::remove_file(state)?))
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
