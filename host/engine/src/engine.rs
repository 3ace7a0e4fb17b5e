//! The one core behind the command line and the server.

use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Result, anyhow};
use irac_classify::{Docket, Judgement, Reading};
use irac_document::Document;
use irac_encoder::{Device, DeviceChoice, Runtime};
use irac_sandbox::{Code, Failure, Plugin};

use crate::{
    Finding, Home, Model, RuntimeFiles, Settings, Watch, answers::AnswerModel, host::PluginHost,
    plugins,
};

pub struct Engine {
    pub home: Home,
    pub plugins: Vec<Plugin>,
    /// Loaded when a plugin first needs it, so a document with no answers costs no download.
    answers: Mutex<Option<(String, Device, Arc<AnswerModel>)>>,
}

#[derive(Default)]
pub struct Report {
    /// In the document's order.
    pub findings: Vec<Finding>,
    /// The plugins that broke a limit or a rule. The others' findings stand.
    pub failures: Vec<anyhow::Error>,
}

impl Engine {
    pub fn new(home: Home) -> Result<Arc<Self>> {
        Ok(Arc::new(Self { plugins: plugins::load(&home)?, home, answers: Mutex::default() }))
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
        let host = Arc::new(PluginHost { engine: self.clone(), settings: settings.clone(), watch });
        let mut report = Report::default();
        for plugin in &self.plugins {
            let name = &plugin.description.name;
            match plugin.check(document, host.clone()) {
                Ok(findings) => report
                    .findings
                    .extend(findings.into_iter().map(|finding| Finding::new(name, finding))),
                Err(Failure::Host(error)) => return Err(error),
                Err(failure) => {
                    report.failures.push(anyhow!("the plugin {name} was stopped: {failure}"))
                }
            }
        }
        report.findings.sort_by_key(|finding| (finding.span.start, finding.span.end));
        Ok(report)
    }

    /// By question, then by candidate.
    pub fn judge(
        &self,
        docket: &Docket,
        settings: &Settings,
        watch: &dyn Watch,
    ) -> Result<Vec<Vec<Judgement>>> {
        self.answer_model(settings, watch)?.judge(docket, settings, watch)
    }

    pub fn reading(&self, settings: &Settings, watch: &dyn Watch) -> Result<Reading> {
        Ok(self.answer_model(settings, watch)?.reading(settings))
    }

    /// Fetches the runtime if need be, and finds a device that works.
    pub fn device(
        &self,
        settings: &Settings,
        watch: &dyn Watch,
    ) -> Result<(&'static Runtime, DeviceChoice)> {
        let runtime = RuntimeFiles::locate(&self.home, settings)?.load(&self.home, watch)?;
        Ok((runtime, settings.device.choose(runtime)?))
    }

    fn answer_model(&self, settings: &Settings, watch: &dyn Watch) -> Result<Arc<AnswerModel>> {
        let mut loaded = self.answers.lock().unwrap_or_else(PoisonError::into_inner);
        loaded.take_if(|(name, device, _)| *name != settings.model || *device != settings.device);
        if let Some((.., model)) = &*loaded {
            return Ok(model.clone());
        }
        let model = Model::locate(&self.home, &settings.model)?;
        let (runtime, choice) = self.device(settings, watch)?;
        let model = Arc::new(AnswerModel::load(&self.home, runtime, choice.device, model, watch)?);
        *loaded = Some((settings.model.clone(), settings.device, model.clone()));
        Ok(model)
    }
}
