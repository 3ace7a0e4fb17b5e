//! Finds the role model: one that the user trained, or a head fitted on the starter set.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use irac_classify::roles::{Labeller, Manifest, RoleModel};
use irac_encoder::{Checkpoint, Device, Runtime};
use irac_train::{
    Base, Event, Interrupted, Machine, Observer, TrainingDevice,
    roles::{Corpus, Remembered, RoleRecipe, RoleSplit, RoleTraining},
};
use sha2::{Digest, Sha256};

use crate::{Cancelled, Home, Model, Progress, Task, Watch, fetch};

/// A role model's parts, whether or not they have been fetched and fitted.
pub struct RoleFiles {
    /// Its folder, or words for the starter's.
    pub head: String,
    pub encoder: Model,
    /// None while the starter's head has not been fitted on this encoder.
    pub manifest: Option<Manifest>,
}

/// Where the starter's head for an encoder goes. It changes with all that went into the head.
fn starter_folder(home: &Home, encoder: &Path) -> Result<PathBuf> {
    let mut hash = Sha256::new().chain_update(env!("CARGO_PKG_VERSION"));
    hash.update(format!("{:?} {}", RoleRecipe::starter()?, Checkpoint::stamp(encoder)?));
    Corpus::STARTER_FILES.iter().for_each(|file| hash.update(file));
    Ok(home.cache.join("role-heads").join(hex::encode(&hash.finalize()[..16])))
}

impl RoleFiles {
    /// Fetches nothing.
    pub fn locate(home: &Home, name: &str) -> Result<Self> {
        let model = Model::locate_or_substitute(home, name)?;
        if let Some(manifest) = Manifest::read(&model.folder)? {
            return Ok(Self {
                head: model.name,
                encoder: Model::locate(home, &manifest.encoder)?,
                manifest: Some(manifest),
            });
        }
        Ok(Self {
            head: "the starter head".into(),
            manifest: Manifest::read(&starter_folder(home, &model.folder)?)?,
            encoder: model,
        })
    }
}

/// `name` is a role model, or an encoder on which the starter's head is fitted at first use.
pub fn load(
    home: &Home,
    runtime: &Runtime,
    device: Device,
    name: &str,
    watch: &dyn Watch,
) -> Result<Labeller> {
    let model = Model::fetch_or_substitute(home, name, watch)?;
    let load = || {
        let (folder, manifest) = match Manifest::read(&model.folder)? {
            Some(manifest) => (model.folder.clone(), manifest),
            None => Starter { runtime, device, encoder: &model }.head(home, watch)?,
        };
        let encoder = Model::locate(home, &manifest.encoder)?;
        encoder.fetch(watch)?;
        watch.step(Task::Load(&encoder.name), 0, 0)?;
        Labeller::load(runtime, device, RoleModel::read(&folder, manifest)?, &encoder.folder)
    };
    load().with_context(|| format!("cannot label roles with {}", model.name))
}

/// The starter set on one encoder.
pub struct Starter<'a> {
    pub runtime: &'a Runtime,
    pub device: Device,
    pub encoder: &'a Model,
}

impl Starter<'_> {
    pub fn split() -> Result<RoleSplit> {
        RoleSplit::new(Corpus::starter()?, None, RoleRecipe::starter()?.dev_stride)
    }

    /// Fits it, unless that has been done.
    pub fn head(&self, home: &Home, watch: &dyn Watch) -> Result<(PathBuf, Manifest)> {
        let folder = starter_folder(home, &self.encoder.folder)?;
        fetch::ensure_folder(&folder, |folder| {
            let trained = self.train(
                &Self::split()?,
                None,
                &Fitting(watch, Task::FitRoles(&self.encoder.name)),
            );
            let (model, remembered) = trained.map_err(|error| {
                if error.is::<Interrupted>() { Cancelled.into() } else { error }
            })?;
            model.write(folder).and_then(|()| remembered.write(folder))
        })?;
        let manifest = Manifest::read(&folder)?.context("its head is missing")?;
        Ok((folder, manifest))
    }

    pub fn train(
        &self,
        split: &RoleSplit,
        remembered: Option<&Remembered>,
        observer: &dyn Observer,
    ) -> Result<(RoleModel, Remembered)> {
        // The head is too small to gain from a GPU.
        let machine = &Machine {
            runtime: self.runtime,
            inference: self.device,
            training: TrainingDevice::choose(Device::Cpu)?.burn,
        };
        let base = &Base {
            name: self.encoder.name.clone(),
            folder: self.encoder.folder.clone(),
            adapter: None,
        };
        RoleTraining { base, recipe: &RoleRecipe::starter()?, split, machine, observer, remembered }
            .model()
    }
}

struct Fitting<'a>(&'a dyn Watch, Task<'a>);

impl Observer for Fitting<'_> {
    fn on(&self, event: Event) {
        if let Event::Working(_, done, total) | Event::Step { step: done, steps: total, .. } = event
        {
            self.0.progress(Progress { task: self.1, done: done as u64, total: total as u64 });
        }
    }

    fn is_interrupted(&self) -> bool {
        self.0.is_cancelled(Some(self.1))
    }
}
