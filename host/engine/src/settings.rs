//! Settings, from the user's `irac.toml`, a matter's, and the command line or the editor.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::{Context, Result, ensure};
use irac_classify::{Reading, Task};
use irac_encoder::Device;
use irac_store::Correction;
use serde::Deserialize;

use crate::{
    Home, Matter, Model,
    codes::{Levels, Passage, Rule},
    pins::PINS,
    read_text,
};

pub const SETTINGS_FILE: &str = "irac.toml";
const MAX_SETTINGS_BYTES: usize = 1 << 20;

#[derive(Clone, Debug)]
pub struct Settings {
    pub device: Device,
    /// Another copy of ONNX Runtime's library.
    pub runtime: Option<PathBuf>,
    /// A folder, or a name on the hub.
    pub model: String,
    /// A role model's folder, or an encoder for the starter's head.
    pub roles_model: String,
    /// None leaves it to the model.
    pub reading: Option<Reading>,
    pub threshold: f32,
    /// What those two would be without the matter's file.
    pub trusted_judging: (Option<Reading>, f32),
    pub shows_roles: bool,
    pub rules: Vec<Rule>,
    pub plugins: PluginSettings,
    /// The folders of the models that plugins may ask for, by name.
    pub models: BTreeMap<String, PathBuf>,
    /// The matter's, the oldest first.
    pub corrections: Arc<[Correction]>,
    /// Whose authorities are read.
    pub matter: Option<Matter>,
    /// The file that is being checked, which is no authority for itself.
    pub file: Option<PathBuf>,
    /// A warning for the user, if the matter's file set what it may not.
    pub ignored: Option<String>,
}

/// By plugin, then by setting. They are checked when the plugin runs.
type PluginSettings = BTreeMap<String, BTreeMap<String, serde_json::Value>>;

/// What one source sets.
#[derive(Clone, Debug, Default, Deserialize, PartialEq)]
#[serde(default, deny_unknown_fields)]
pub struct Layer {
    pub device: Option<Device>,
    pub runtime: Option<PathBuf>,
    pub answers: AnswerLayer,
    pub roles: RoleLayer,
    pub codes: Levels,
    pub passage: Vec<Passage>,
    pub plugins: PluginSettings,
    pub models: BTreeMap<String, PathBuf>,
}

#[derive(Clone, Debug, Default, Deserialize, PartialEq)]
#[serde(default, deny_unknown_fields)]
pub struct RoleLayer {
    pub show: Option<bool>,
    pub model: Option<String>,
}

#[derive(Clone, Debug, Default, Deserialize, PartialEq)]
#[serde(default, deny_unknown_fields)]
pub struct AnswerLayer {
    pub model: Option<String>,
    pub reading: Option<Reading>,
    pub threshold: Option<f32>,
}

impl Default for Settings {
    fn default() -> Self {
        let model = crate::hub::ADAPTED_MODEL.into();
        Self {
            device: Device::Auto,
            runtime: None,
            model,
            roles_model: PINS.default_roles_encoder.clone(),
            reading: None,
            threshold: irac_classify::DEFAULT_THRESHOLD,
            shows_roles: true,
            trusted_judging: (None, irac_classify::DEFAULT_THRESHOLD),
            rules: Vec::new(),
            plugins: BTreeMap::new(),
            models: BTreeMap::new(),
            corrections: [].into(),
            matter: None,
            file: None,
            ignored: None,
        }
    }
}

impl Settings {
    /// An untitled buffer has no matter. The last override wins.
    pub fn load(home: &Home, matter: Option<&Matter>, overrides: &[&Layer]) -> Result<Self> {
        let mut settings = Self { matter: matter.cloned(), ..Self::default() };
        let in_file = |path: &Path| format!("wrong setting in {}", path.display());
        if home.settings_file.exists() {
            let path = &home.settings_file;
            Layer::read(path)
                .and_then(|layer| settings.apply(&layer))
                .with_context(|| in_file(path))?;
        }
        let own = matter.map(|matter| matter.store.matter.join(SETTINGS_FILE));
        if let Some(path) =
            own.filter(|path| path.symlink_metadata().is_ok() && !home.is_settings_file(path))
        {
            settings.apply_untrusted(&path, home).with_context(|| in_file(&path))?;
        }
        overrides.iter().try_for_each(|layer| settings.apply(layer)).context("wrong setting")?;
        Ok(settings)
    }

    /// Takes up the matter's corrections and model versions, except for the tasks that are `kept` as they are.
    pub fn learn(&mut self, matter: &Matter, kept: &[Task]) -> Result<()> {
        self.corrections = matter.corrections()?.into();
        for version in matter.store.versions()?.into_iter().filter(|version| version.active) {
            let task = version.task.parse()?;
            if !kept.contains(&task) {
                *self.model_for(task) = version.folder.to_string_lossy().into();
            }
        }
        Ok(())
    }

    pub fn model_for(&mut self, task: Task) -> &mut String {
        match task {
            Task::Answers => &mut self.model,
            Task::Roles => &mut self.roles_model,
        }
    }

    /// A matter's folder may come from opposing counsel.
    fn apply_untrusted(&mut self, path: &Path, home: &Home) -> Result<()> {
        ensure!(
            path.symlink_metadata()?.is_file(),
            "it is a link or a folder, and must be a plain file"
        );
        let mut layer = Layer::parse(path)?;
        let refused = [
            layer.device.take().map(|_| "device"),
            layer.runtime.take().map(|_| "runtime"),
            layer.answers.model.take().map(|_| "answers.model"),
            layer.roles.model.take().map(|_| "roles.model"),
            std::mem::take(&mut layer.models).pop_first().map(|_| "models"),
        ];
        let refused: Vec<&str> = refused.into_iter().flatten().collect();
        self.ignored = (!refused.is_empty()).then(|| {
            format!(
                "{} cannot set {}, which is ignored: only {} can",
                path.display(),
                refused.join(" or "),
                home.settings_file.display()
            )
        });
        let (trusted, judging) = (self.rules.len(), self.trusted_judging);
        self.apply(&layer)?;
        self.trusted_judging = judging;
        self.rules[trusted..].iter_mut().for_each(|rule| rule.is_matters = true);
        Ok(())
    }

    pub fn apply(&mut self, layer: &Layer) -> Result<()> {
        let Layer {
            device,
            runtime,
            answers: AnswerLayer { model, reading, threshold },
            roles,
            codes,
            passage,
            plugins,
            models,
        } = layer.clone();
        self.device = device.unwrap_or(self.device);
        self.runtime = runtime.or(self.runtime.take());
        self.model = model.unwrap_or_else(|| self.model.clone());
        self.roles_model = roles.model.unwrap_or_else(|| self.roles_model.clone());
        self.shows_roles = roles.show.unwrap_or(self.shows_roles);
        let passages = passage.into_iter().map(|Passage { words, codes }| (Some(words), codes));
        self.rules.extend([(None, codes)].into_iter().chain(passages).map(|(words, codes)| Rule {
            words,
            codes,
            is_matters: false,
        }));
        plugins
            .into_iter()
            .for_each(|(name, values)| self.plugins.entry(name).or_default().extend(values));
        self.models.extend(models);
        let (trusted_reading, trusted_threshold) = self.trusted_judging;
        self.trusted_judging =
            (reading.or(trusted_reading), threshold.unwrap_or(trusted_threshold));
        self.reading = reading.or(self.reading);
        self.threshold = threshold.unwrap_or(self.threshold);
        ensure!(
            (0.5..=1.0).contains(&self.threshold),
            "answers.threshold is {}, and must be from 0.5 to 1",
            self.threshold
        );
        Ok(())
    }
}

impl Layer {
    /// The tasks for which it names a model.
    pub fn tasks_with_models(&self) -> Vec<Task> {
        let named = Task::ALL.into_iter().zip([&self.answers.model, &self.roles.model]);
        named.filter(|(_, model)| model.is_some()).map(|(task, _)| task).collect()
    }

    fn parse(path: &Path) -> Result<Self> {
        Ok(toml::from_str(&read_text(path, MAX_SETTINGS_BYTES)?)?)
    }

    fn read(path: &Path) -> Result<Self> {
        Ok(Self::parse(path)?.anchored(path.parent().unwrap_or(path)))
    }

    /// Makes relative paths start from `folder`. Left alone they would start from wherever irac
    /// runs, which is often a matter's folder, where anyone may have planted a model or a library.
    pub fn anchored(mut self, folder: &Path) -> Self {
        self.runtime = self.runtime.map(|runtime| folder.join(runtime));
        self.answers.model = self.answers.model.map(|model| Model::anchored(model, folder));
        self.roles.model = self.roles.model.map(|model| Model::anchored(model, folder));
        self.models.values_mut().for_each(|model| *model = folder.join(&model));
        self
    }
}
