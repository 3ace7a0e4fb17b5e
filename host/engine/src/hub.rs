//! Finds a checkpoint's folder, or fetches it from the Hugging Face hub on first use.

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use irac_classify::{Reading, Trained};

use crate::{
    Home, Watch,
    download::{Download, Refused},
    fetch,
    pins::{self, PINS},
};

/// A checkpoint on the hub with irac's adapter merged into it. Retrained models name their base and
/// hold only changes to it, so a different adapter needs a different name.
pub const ADAPTED_MODEL: &str = "cross-encoder/nli-deberta-v3-base+irac-1";
static ADAPTER: &[u8] = include_bytes!("../../../models/answers/adapter.safetensors");

const REFUSALS: &str = "refusals";

fn refusal_file(home: &Home, name: &str) -> PathBuf {
    home.cache.join(REFUSALS).join(name.replace('/', "--"))
}

fn on_hub(name: &str) -> &str {
    name.split_once('+').map_or(name, |(base, _)| base)
}

pub struct Model {
    pub name: String,
    pub folder: PathBuf,
    /// To be merged into the checkpoint in the folder.
    pub adapter: Option<&'static [u8]>,
    is_from_hub: bool,
    mirror: Option<PathBuf>,
    pin: Option<&'static pins::Checkpoint>,
}

impl Model {
    /// `name` is an absolute path, `owner/name` on the hub, or [`ADAPTED_MODEL`].
    pub fn locate(home: &Home, name: &str) -> Result<Self> {
        if name == ADAPTED_MODEL {
            let base = Self::locate(home, on_hub(name))?;
            return Ok(Self { name: name.into(), adapter: Some(ADAPTER), ..base });
        }
        if Path::new(name).is_absolute() {
            ensure!(Path::new(name).is_dir(), "there is no model folder {name}");
            return Ok(Self {
                name: name.into(),
                folder: name.into(),
                adapter: None,
                is_from_hub: false,
                mirror: None,
                pin: None,
            });
        }
        let is_part = |part: &str| {
            part.starts_with(|c: char| c.is_ascii_alphanumeric())
                && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
        };
        let is_hub_name =
            name.split_once('/').is_some_and(|(owner, model)| is_part(owner) && is_part(model));
        ensure!(
            is_hub_name,
            "the model {name:?} is neither a folder nor an owner/name on the Hugging Face hub"
        );
        let pin = PINS.checkpoints.get(name);
        let folder =
            home.cache.join("models").join(name).join(pin.map_or("main", |pin| &pin.revision));
        Ok(Self {
            name: name.into(),
            folder,
            adapter: None,
            is_from_hub: true,
            mirror: home.mirror.clone(),
            pin,
        })
    }

    /// Makes the name of a folder in or under `folder` absolute, and leaves a name on the hub as it is.
    pub fn anchored(name: String, folder: &Path) -> String {
        let path = folder.join(&name);
        // A folder that is planted in a matter must not pass for one of irac's own models.
        if name.starts_with('.') || path.is_dir() && !PINS.checkpoints.contains_key(on_hub(&name)) {
            path.components().collect::<PathBuf>().to_string_lossy().into()
        } else {
            name
        }
    }

    /// Fetches the model or, if the hub refuses it and it has one, its substitute. That choice is
    /// told once, and stands until [`Self::forget_refusals`].
    pub fn fetch_or_substitute(home: &Home, name: &str, watch: &dyn Watch) -> Result<Self> {
        let fetched = |name: &str| {
            Self::locate(home, name).and_then(|model| model.fetch(watch).map(drop).map(|()| model))
        };
        let Some(substitute) = PINS.substitutes.get(name) else { return fetched(name) };
        let refusal = refusal_file(home, name);
        if !refusal.exists() {
            match fetched(name) {
                Err(error) if error.is::<Refused>() => {
                    let cause =
                        if home.mirror.is_some() { "the folder lacks" } else { "the hub refuses" };
                    watch.warn(&format!("{cause} {name}, so irac will use {substitute} in its place until `irac setup` is run again"
                    ));
                    fs::create_dir_all(home.cache.join(REFUSALS))?;
                    fs::write(refusal, substitute)?;
                }
                other => return other,
            }
        }
        fetched(substitute)
    }

    /// The model, or its substitute if the hub is known to refuse it.
    pub fn locate_or_substitute(home: &Home, name: &str) -> Result<Self> {
        let substitute = PINS.substitutes.get(name).filter(|_| refusal_file(home, name).exists());
        Self::locate(home, substitute.map_or(name, String::as_str))
    }

    pub fn forget_refusals(home: &Home) -> Result<()> {
        let refusals = home.cache.join(REFUSALS);
        Ok(if refusals.exists() { fs::remove_dir_all(refusals) } else { Ok(()) }?)
    }

    /// Of an answer model, where the settings name none.
    pub fn usual_reading(&self) -> Result<Reading> {
        let untrained =
            if self.adapter.is_some() { Reading::SinglePass } else { Reading::BestPassage };
        Ok(Trained::read(&self.folder)?.map_or(untrained, |trained| trained.reading))
    }

    pub fn needs_fetching(&self) -> bool {
        self.is_from_hub && !fetch::is_whole(&self.folder)
    }

    pub fn fetch(&self, watch: &dyn Watch) -> Result<&Path> {
        if self.is_from_hub {
            fetch::ensure_folder(&self.folder, |folder| {
                let download = Download { name: on_hub(&self.name), pin: self.pin, folder, watch };
                match &self.mirror {
                    Some(mirror) => download.copy_from(mirror),
                    None => download.over_the_network(),
                }
            })?;
        }
        Ok(&self.folder)
    }

    /// Copies it to where [`Home::mirror`] would look for it. One that is not from the hub is left out.
    pub fn save(&self, mirror: &Path) -> Result<()> {
        if !self.is_from_hub {
            return Ok(());
        }
        let saved = mirror.join(on_hub(&self.name));
        let copy = || {
            fs::create_dir_all(&saved)?;
            fs::read_dir(&self.folder)?.try_for_each(|entry| {
                let entry = entry?;
                fs::copy(entry.path(), saved.join(entry.file_name())).map(drop)
            })
        };
        copy().with_context(|| format!("cannot write to {}", saved.display()))
    }
}
