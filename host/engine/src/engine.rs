//! The one core behind the command line and the server.

use std::sync::{
    Arc, Mutex, PoisonError,
    atomic::{AtomicBool, Ordering},
};

use anyhow::Result;
use irac_classify::{
    Docket, Judgement, Reading,
    roles::{Labeller, Role},
};
use irac_encoder::{Device, DeviceChoice, GpuFailed, Runtime};
use irac_sandbox::Code;

use crate::{
    Home, RuntimeFiles, Settings, Task, Watch,
    answers::{AnswerModel, answer_checkpoint},
    loaded::Loaded,
    matter::corrected_roles,
    plugins::Plugins,
    roles,
};

/// A model is loaded when a plugin first needs it, so a document that is not legal writing costs no download.
pub struct Engine {
    pub home: Home,
    pub plugins: Plugins,
    answers: Loaded<AnswerModel>,
    roles: Loaded<Labeller>,
    /// Those that plugins ask for by name.
    named: Loaded<Labeller>,
    /// Two plugins often ask about the same sentences at once, and the second finds them cached.
    labelling: Mutex<()>,
    /// Likewise for new files among the authorities.
    pub(crate) indexing: Mutex<()>,
    device_in_use: Mutex<Option<Device>>,
    gpu_has_failed: AtomicBool,
}

pub struct Labelled {
    /// All that the model can give.
    pub labels: Vec<String>,
    /// By document, then by sentence.
    pub roles: Vec<Vec<Role>>,
}

impl Engine {
    pub fn new(home: Home) -> Result<Arc<Self>> {
        Ok(Arc::new(Self {
            plugins: Plugins::new(&home)?,
            home,
            answers: Loaded::default(),
            roles: Loaded::default(),
            named: Loaded::default(),
            labelling: Mutex::default(),
            indexing: Mutex::default(),
            device_in_use: Mutex::default(),
            gpu_has_failed: AtomicBool::default(),
        }))
    }

    /// Those of the plugins that load.
    pub fn codes(&self) -> Vec<Code> {
        self.plugins
            .all()
            .iter()
            .flatten()
            .flat_map(|plugin| plugin.component.description.codes.clone())
            .collect()
    }

    pub fn label(
        &self,
        documents: &[Vec<String>],
        settings: &Settings,
        watch: &dyn Watch,
    ) -> Result<Labelled> {
        self.surviving_the_gpu(watch, || {
            let labeller = self.labeller(settings, watch)?;
            let _turn = self.labelling.lock().unwrap_or_else(PoisonError::into_inner);
            let roles = labeller.label(
                documents,
                &corrected_roles(&settings.corrections),
                &|done, total| watch.step(Task::Label, done as u64, total as u64),
            )?;
            Ok(Labelled { labels: labeller.model.manifest.labels.clone(), roles })
        })
    }

    /// With the model in `folder`, and no corrections.
    pub(crate) fn classify(
        &self,
        folder: &str,
        documents: &[Vec<String>],
        settings: &Settings,
        watch: &dyn Watch,
    ) -> Result<Vec<Vec<Role>>> {
        self.surviving_the_gpu(watch, || {
            let labeller = self.load_labeller(&self.named, folder, settings, watch)?;
            labeller.label(documents, &[], &|done, total| {
                watch.step(Task::Label, done as u64, total as u64)
            })
        })
    }

    /// By question, then by candidate.
    pub fn judge(
        &self,
        docket: &Docket,
        settings: &Settings,
        watch: &dyn Watch,
    ) -> Result<Vec<Vec<Judgement>>> {
        self.surviving_the_gpu(watch, || {
            let (model, adjustment) = self.answer_model(settings, watch)?;
            model.judge(docket, settings, &adjustment, watch)
        })
    }

    /// If a GPU fails, says so once, and does `work` again on the CPU, which is used from then on.
    pub fn surviving_the_gpu<T>(
        &self,
        watch: &dyn Watch,
        work: impl Fn() -> Result<T>,
    ) -> Result<T> {
        match work() {
            Err(error) if error.is::<GpuFailed>() => {
                if !self.gpu_has_failed.swap(true, Ordering::Relaxed) {
                    watch.warn(&format!("irac carries on with the CPU: {error:#}"));
                }
                work()
            }
            done => done,
        }
    }

    fn wanted_device(&self, settings: &Settings) -> Device {
        if self.gpu_has_failed.load(Ordering::Relaxed) { Device::Cpu } else { settings.device }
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
        let choice = self.wanted_device(settings).choose(runtime)?;
        *self.device_in_use.lock().unwrap_or_else(PoisonError::into_inner) = Some(choice.device);
        Ok((runtime, choice))
    }

    /// None until a model has been loaded.
    pub fn device_in_use(&self) -> Option<Device> {
        *self.device_in_use.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn labeller(&self, settings: &Settings, watch: &dyn Watch) -> Result<Arc<Labeller>> {
        self.load_labeller(&self.roles, &settings.roles_model, settings, watch)
    }

    fn load_labeller(
        &self,
        loaded: &Loaded<Labeller>,
        name: &str,
        settings: &Settings,
        watch: &dyn Watch,
    ) -> Result<Arc<Labeller>> {
        loaded.get(name, self.wanted_device(settings), || {
            let (runtime, choice) = self.device(settings, watch)?;
            roles::load(&self.home, runtime, choice.device, name, watch)
        })
    }

    /// With the adjustment to its last layer.
    pub(crate) fn answer_model(
        &self,
        settings: &Settings,
        watch: &dyn Watch,
    ) -> Result<(Arc<AnswerModel>, Vec<f32>)> {
        let (model, adjustment) = answer_checkpoint(&self.home, &settings.model)?;
        let loaded = self.answers.get(&model.name.clone(), self.wanted_device(settings), || {
            let (runtime, choice) = self.device(settings, watch)?;
            AnswerModel::load(&self.home, runtime, choice.device, model, watch)
        })?;
        Ok((loaded, adjustment))
    }
}
