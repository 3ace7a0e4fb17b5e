//! The plugins that come with irac, and those that the user has added. All have the same rights.

use std::{
    collections::HashMap,
    fs,
    io::Read,
    path::{Path, PathBuf},
    sync::{Arc, Mutex, PoisonError},
    time::SystemTime,
};

use anyhow::{Context, Result, ensure};
use irac_sandbox::{Limits, Plugin, Sandbox};

use crate::{Home, create_private};

const BUNDLED: [(&str, &[u8]); 5] = [
    ("answers", include_bytes!("../../../plugin/built/answers.wasm")),
    ("citations", include_bytes!("../../../plugin/built/citations.wasm")),
    ("roles", include_bytes!("../../../plugin/built/roles.wasm")),
    ("structure", include_bytes!("../../../plugin/built/structure.wasm")),
    ("support", include_bytes!("../../../plugin/built/support.wasm")),
];
const COMPONENT: &str = "plugin.wasm";
/// In the place of a component, it holds the path of one that its author is working on.
const POINTER: &str = "developed-at";
pub const MODELS: &str = "models";
/// Ten times a Python plugin.
const MAX_COMPONENT_BYTES: u64 = 200 << 20;

#[derive(Clone, Debug, PartialEq)]
pub enum Origin {
    Bundled,
    /// irac's copy of the component.
    Added(PathBuf),
    /// The author's own file. It is loaded again when it changes, and its logs and panics are shown.
    Developed(PathBuf),
}

impl Origin {
    pub fn file(&self) -> Option<&Path> {
        match self {
            Self::Bundled => None,
            Self::Added(file) | Self::Developed(file) => Some(file),
        }
    }
}

pub struct LoadedPlugin {
    pub component: Plugin,
    pub origin: Origin,
    modified: Option<SystemTime>,
}

impl LoadedPlugin {
    pub fn name(&self) -> &str {
        &self.component.description.name
    }
}

/// Loads nothing.
pub fn installed(home: &Home) -> Vec<(String, Origin)> {
    let entries = fs::read_dir(home.plugins()).into_iter().flatten().flatten();
    let added = entries.filter_map(|entry| {
        let name = entry
            .file_name()
            .into_string()
            .ok()
            .filter(|name| !name.starts_with('.') && entry.path().is_dir())?;
        let pointer = fs::read_to_string(entry.path().join(POINTER));
        Some((
            name,
            pointer.map_or(Origin::Added(entry.path().join(COMPONENT)), |file| {
                Origin::Developed(file.into())
            }),
        ))
    });
    let mut all: Vec<_> =
        BUNDLED.map(|(name, _)| (name.into(), Origin::Bundled)).into_iter().chain(added).collect();
    all[BUNDLED.len()..].sort_by(|one: &(String, _), other| one.0.cmp(&other.0));
    all
}

pub fn is_bundled(name: &str) -> bool {
    BUNDLED.iter().any(|(bundled, _)| *bundled == name)
}

type Slot = Arc<Mutex<Option<Arc<LoadedPlugin>>>>;

pub struct Plugins {
    home: Home,
    sandbox: Sandbox,
    /// Each has a lock of its own, so that none waits while another compiles.
    loaded: Mutex<HashMap<String, Slot>>,
}

impl Plugins {
    pub fn new(home: &Home) -> Result<Self> {
        let cache = home.cache.join("plugins");
        let sandbox = Sandbox::new(&cache, Limits::default()).with_context(|| {
            format!("cannot write to {}: set IRAC_HOME to another folder", cache.display())
        })?;
        Ok(Self { home: home.clone(), sandbox, loaded: Mutex::default() })
    }

    pub fn all(&self) -> Vec<Result<Arc<LoadedPlugin>>> {
        installed(&self.home).into_iter().map(|(name, origin)| self.get(&name, origin)).collect()
    }

    /// One of those that are [`installed`].
    pub fn get(&self, name: &str, origin: Origin) -> Result<Arc<LoadedPlugin>> {
        let slot = self
            .loaded
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .entry(name.into())
            .or_default()
            .clone();
        let mut slot = slot.lock().unwrap_or_else(PoisonError::into_inner);
        let modified = origin.file().and_then(|file| file.metadata().ok()?.modified().ok());
        if let Some(plugin) =
            slot.as_ref().filter(|plugin| plugin.origin == origin && plugin.modified == modified)
        {
            return Ok(plugin.clone());
        }
        let component = match BUNDLED.iter().find(|(bundled, _)| *bundled == name) {
            Some((_, bytes)) => self.sandbox.load(bytes),
            None => origin
                .file()
                .context("it has no file")
                .and_then(read)
                .and_then(|bytes| self.sandbox.load(&bytes)),
        };
        let component = component.with_context(|| {
            format!("cannot load the plugin {name} (`irac plugin remove {name}` takes it away)")
        })?;
        Ok(slot.insert(Arc::new(LoadedPlugin { component, origin, modified })).clone())
    }

    /// One that is not installed, for its author.
    pub fn open(&self, file: &Path) -> Result<LoadedPlugin> {
        let open = || {
            let origin = Origin::Developed(std::path::absolute(file)?);
            anyhow::Ok(LoadedPlugin {
                component: self.sandbox.load(&read(file)?)?,
                origin,
                modified: None,
            })
        };
        open().with_context(|| format!("cannot load {}", file.display()))
    }

    /// It takes the place of any of the same name. Returns its name.
    pub fn add(&self, file: &Path, is_developed: bool) -> Result<String> {
        let add = || {
            // What is checked is what is kept, however the file changes meanwhile.
            let bytes = read(file)?;
            let description = self.sandbox.load(&bytes)?.description;
            let name = description.name;
            ensure!(!is_bundled(&name), "{name} is the name of a plugin that comes with irac");
            for other in self.all().into_iter().flatten().filter(|other| other.name() != name) {
                let theirs = &other.component.description;
                let codes = description
                    .codes
                    .iter()
                    .filter(|code| theirs.codes.iter().any(|same| same.id == code.id))
                    .map(|code| &code.id);
                let reports = description
                    .reports
                    .iter()
                    .filter(|offer| theirs.reports.iter().any(|same| same.name == offer.name));
                if let Some(taken) = codes.chain(reports.map(|offer| &offer.name)).next() {
                    anyhow::bail!("the plugin {} already has {taken}", other.name());
                }
            }
            create_private(&self.home.plugins())?;
            let staging = tempfile::tempdir_in(self.home.plugins())?;
            let (new, place) = (staging.path().join("new"), self.home.plugins().join(&name));
            fs::create_dir(&new)?;
            if is_developed {
                fs::write(
                    new.join(POINTER),
                    file.canonicalize()?.to_str().context("its path is not Unicode")?,
                )?;
            } else {
                fs::write(new.join(COMPONENT), bytes)?;
                copy_models(&file.with_file_name(MODELS), &new.join(MODELS))?;
            }
            if place.exists() {
                fs::rename(&place, staging.path().join("old"))?;
            }
            fs::rename(new, place)?;
            Ok(name)
        };
        add().with_context(|| format!("cannot add {}", file.display()))
    }

    pub fn remove(&self, name: &str) -> Result<()> {
        ensure!(
            !is_bundled(name),
            "{name} comes with irac: switch its codes off under [codes] in irac.toml"
        );
        ensure!(
            installed(&self.home).iter().any(|(known, _)| known == name),
            "there is no plugin {name}: see `irac plugin list`"
        );
        Ok(fs::remove_dir_all(self.home.plugins().join(name))?)
    }
}

fn read(file: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    fs::File::open(file)?.take(MAX_COMPONENT_BYTES + 1).read_to_end(&mut bytes)?;
    ensure!(
        bytes.len() as u64 <= MAX_COMPONENT_BYTES,
        "it is larger than {} MiB",
        MAX_COMPONENT_BYTES >> 20
    );
    Ok(bytes)
}

/// Only the models that irac trained, because a download folder may have a `models` of another kind. No link is followed.
fn copy_models(from: &Path, to: &Path) -> Result<()> {
    let files = walkdir::WalkDir::new(from)
        .follow_root_links(false)
        .min_depth(2)
        .max_depth(2)
        .into_iter()
        .flatten();
    for file in files.filter(|file| {
        file.file_type().is_file()
            && file.path().with_file_name(irac_classify::Trained::FILE).exists()
    }) {
        let copy = to.join(file.path().strip_prefix(from)?);
        fs::create_dir_all(copy.parent().unwrap_or(to))?;
        fs::copy(file.path(), copy)?;
    }
    Ok(())
}
