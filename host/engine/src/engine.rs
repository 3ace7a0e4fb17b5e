//! The one core behind the command line and the server.

use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Result, anyhow};
use irac_classify::{
    Docket, Judgement, Reading,
    roles::{Labeller, Role},
};
use irac_document::Document;
use irac_encoder::{Device, DeviceChoice, Runtime};
use irac_sandbox::{Code, Failure, Host, Plugin};

use crate::{
    Annotations, Finding, Home, RuntimeFiles, Settings, Subject, Task, Watch,
    answers::{AnswerModel, answer_checkpoint},
    host::PluginHost,
    loaded::Loaded,
    matter::corrected_roles,
    plugins, roles,
};

/// A model is loaded when a plugin first needs it, so a document that is not legal writing costs no download.
pub struct Engine {
    pub home: Home,
    pub plugins: Vec<Plugin>,
    answers: Loaded<AnswerModel>,
    roles: Loaded<Labeller>,
    device_in_use: Mutex<Option<Device>>,
}

pub struct Labelled {
    /// All that the model can give.
    pub labels: Vec<String>,
    /// By document, then by sentence.
    pub roles: Vec<Vec<Role>>,
}

#[derive(Default)]
pub struct Report {
    /// In the document's order.
    pub findings: Vec<Finding>,
    /// How many more the user has dismissed.
    pub dismissed: usize,
    /// The plugins that broke a limit or a rule. The others' findings stand.
    pub failures: Vec<anyhow::Error>,
}

impl Engine {
    pub fn new(home: Home) -> Result<Arc<Self>> {
        Ok(Arc::new(Self {
            plugins: plugins::load(&home)?,
            home,
            answers: Loaded::default(),
            roles: Loaded::default(),
            device_in_use: Mutex::default(),
        }))
    }

    pub fn codes(&self) -> impl Iterator<Item = &Code> {
        self.plugins.iter().flat_map(|plugin| &plugin.description.codes)
    }

    /// Fails if the model does, or with [`crate::Cancelled`].
    pub fn check(
        self: &Arc<Self>,
        document: &Document,
        settings: &Settings,
        watch: Arc<dyn Watch>,
    ) -> Result<Report> {
        let mut findings = Vec::new();
        let failures = self.run_plugins(
            settings,
            watch,
            |plugin, host| plugin.check(document, host),
            |name, found, subjects| {
                findings
                    .extend(found.into_iter().map(|finding| Finding::new(name, finding, subjects)));
            },
        )?;
        findings.sort_by_key(|finding| (finding.span.start, finding.span.end));
        let found = findings.len();
        findings.retain(|finding| !settings.corrections.contains(&finding.dismissal(document)));
        Ok(Report { dismissed: found - findings.len(), findings, failures })
    }

    /// Fails as [`Self::check`] does.
    pub fn annotate(
        self: &Arc<Self>,
        document: &Document,
        settings: &Settings,
        watch: Arc<dyn Watch>,
    ) -> Result<Annotations> {
        let mut all = Annotations::default();
        let run = |plugin: &Plugin, host| plugin.annotate(document, host);
        all.failures = self.run_plugins(settings, watch, run, |name, more, subjects| {
            all.extend(name, more, subjects)
        })?;
        Ok(all)
    }

    /// Returns the failures that are the plugins' own.
    fn run_plugins<T>(
        self: &Arc<Self>,
        settings: &Settings,
        watch: Arc<dyn Watch>,
        run: impl Fn(&Plugin, Arc<dyn Host>) -> Result<T, Failure>,
        mut take: impl FnMut(&str, T, &[Subject]),
    ) -> Result<Vec<anyhow::Error>> {
        let mut failures = Vec::new();
        for plugin in &self.plugins {
            let (engine, settings, watch) = (self.clone(), settings.clone(), watch.clone());
            let host = Arc::new(PluginHost { engine, settings, watch, subjects: Mutex::default() });
            let name = &plugin.description.name;
            match run(plugin, host.clone()) {
                Ok(result) => take(
                    name,
                    result,
                    &host.subjects.lock().unwrap_or_else(PoisonError::into_inner),
                ),
                Err(Failure::Host(error)) => return Err(error),
                Err(failure) => failures.push(anyhow!("the plugin {name} was stopped: {failure}")),
            }
        }
        Ok(failures)
    }

    pub fn label(
        &self,
        documents: &[Vec<String>],
        settings: &Settings,
        watch: &dyn Watch,
    ) -> Result<Labelled> {
        let labeller = self.labeller(settings, watch)?;
        let roles = labeller.label(
            documents,
            &corrected_roles(&settings.corrections),
            &|done, total| watch.step(Task::Label, done as u64, total as u64),
        )?;
        Ok(Labelled { labels: labeller.model.manifest.labels.clone(), roles })
    }

    /// By question, then by candidate.
    pub fn judge(
        &self,
        docket: &Docket,
        settings: &Settings,
        watch: &dyn Watch,
    ) -> Result<Vec<Vec<Judgement>>> {
        let (model, adjustment) = self.answer_model(settings, watch)?;
        model.judge(docket, settings, &adjustment, watch)
    }

    pub fn reading(&self, settings: &Settings, watch: &dyn Watch) -> Result<Reading> {
        Ok(self.answer_model(settings, watch)?.0.reading(settings))
    }

    /// Fetches the runtime if need be, and finds a device that works.
    pub fn device(
        &self,
        settings: &Settings,
        watch: &dyn Watch,
    ) -> Result<(&'static Runtime, DeviceChoice)> {
        let runtime = RuntimeFiles::locate(&self.home, settings)?.load(&self.home, watch)?;
        let choice = settings.device.choose(runtime)?;
        *self.device_in_use.lock().unwrap_or_else(PoisonError::into_inner) = Some(choice.device);
        Ok((runtime, choice))
    }

    /// None until a model has been loaded.
    pub fn device_in_use(&self) -> Option<Device> {
        *self.device_in_use.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn labeller(&self, settings: &Settings, watch: &dyn Watch) -> Result<Arc<Labeller>> {
        self.roles.get(&settings.roles_model, settings.device, || {
            let (runtime, choice) = self.device(settings, watch)?;
            roles::load(&self.home, runtime, choice.device, &settings.roles_model, watch)
        })
    }

    /// With the adjustment to its last layer.
    pub(crate) fn answer_model(
        &self,
        settings: &Settings,
        watch: &dyn Watch,
    ) -> Result<(Arc<AnswerModel>, Vec<f32>)> {
        let (model, adjustment) = answer_checkpoint(&self.home, &settings.model)?;
        let loaded = self.answers.get(&model.name.clone(), settings.device, || {
            let (runtime, choice) = self.device(settings, watch)?;
            AnswerModel::load(&self.home, runtime, choice.device, model, watch)
        })?;
        Ok((loaded, adjustment))
    }
}
