//! The commands that make a report, or read or change a matter's store. They may wait for the disk or
//! for another process, so they have a thread of their own.

use std::{path::PathBuf, sync::Arc, thread};

use anyhow::{Context, Result, bail};
use crossbeam_channel::Sender;
use irac_classify::Task;
use irac_engine::{Correction, Matter, RoleFiles, Settings, Unwatched, answer_checkpoint};
use lsp_server::RequestId;
use lsp_types::Uri;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{lane::SharedEngine, server::Event, worker::Snapshot};

pub const CORRECT: &str = "irac.correct";
pub const RETRAIN: &str = "irac.retrain";
pub const FINE_TUNE: &str = "irac.fineTune";
pub const CANCEL_TRAINING: &str = "irac.cancelTraining";
pub const STATUS: &str = "irac.status";
const LIST_CORRECTIONS: &str = "irac.listCorrections";
const REMOVE_CORRECTIONS: &str = "irac.removeCorrections";
const EXPORT_CORRECTIONS: &str = "irac.exportCorrections";
const IMPORT_CORRECTIONS: &str = "irac.importCorrections";
const LIST_MODELS: &str = "irac.listModels";
const USE_MODEL: &str = "irac.useModel";
const UNDO_MODEL: &str = "irac.undoModel";
const FORGET: &str = "irac.forget";
const LIST_REPORTS: &str = "irac.listReports";
const REPORT: &str = "irac.report";

pub const ALL: [&str; 15] = [
    LIST_REPORTS,
    REPORT,
    CORRECT,
    RETRAIN,
    FINE_TUNE,
    CANCEL_TRAINING,
    STATUS,
    LIST_CORRECTIONS,
    REMOVE_CORRECTIONS,
    EXPORT_CORRECTIONS,
    IMPORT_CORRECTIONS,
    LIST_MODELS,
    USE_MODEL,
    UNDO_MODEL,
    FORGET,
];

pub const NO_MATTER: &str = "this document is in no matter: save it first";

/// Every command's one argument. Each reads the fields that it needs.
#[derive(Default, Deserialize)]
pub struct Argument {
    /// Of a document in the matter.
    pub uri: Option<Uri>,
    correction: Option<Correction>,
    ids: Option<Vec<i64>>,
    pub task: Option<Task>,
    pub file: Option<PathBuf>,
    version: Option<String>,
    name: Option<String>,
}

pub struct Errand {
    pub id: RequestId,
    pub command: String,
    pub argument: Argument,
    pub matter: Option<Matter>,
    pub settings: Settings,
    /// If the document is open.
    pub snapshot: Option<Arc<Snapshot>>,
}

pub enum Done {
    Read(Value),
    /// The store changed. With a message for the user, unless the marks say enough.
    Changed(Option<String>),
}

pub fn spawn(engine: Arc<SharedEngine>, events: Sender<Event>) -> Sender<Errand> {
    let (sender, errands) = crossbeam_channel::unbounded::<Errand>();
    thread::spawn(move || {
        for errand in errands {
            let (engine, events, is_report) =
                (engine.clone(), events.clone(), errand.command == REPORT);
            let work = move || {
                events.send(Event::Ran(errand.id.clone(), run(&engine, errand))).unwrap_or(())
            };
            // A plugin may take its time, and no correction should wait for it.
            if is_report { drop(thread::spawn(work)) } else { work() }
        }
    });
    sender
}

fn run(
    engine: &SharedEngine,
    Errand { command, argument, matter, mut settings, snapshot, .. }: Errand,
) -> Result<Done> {
    match command.as_str() {
        STATUS => return status(engine, matter, settings).map(Done::Read),
        LIST_REPORTS => {
            let offers = engine.get()?.reports().into_iter();
            return Ok(Done::Read(
                offers.map(|offer| json!({ "name": offer.name, "title": offer.title })).collect(),
            ));
        }
        REPORT => {
            let (name, snapshot) = (
                argument.name.context("it needs a name")?,
                snapshot.context("the document is not open")?,
            );
            matter.iter().try_for_each(|matter| settings.learn(matter, &[]))?;
            let table = engine.get()?.report(
                &name,
                snapshot.document()?,
                &settings,
                Arc::new(Unwatched),
            )?;
            return Ok(Done::Read(table.text().into()));
        }
        _ => {}
    }
    let (matter, task) = (matter.context(NO_MATTER)?, argument.task.context("it needs a task"));
    let said = |message: Result<String>| message.map(|message| Done::Changed(Some(message)));
    match command.as_str() {
        CORRECT => matter
            .store
            .correct(&[argument.correction.context("it needs a correction")?])
            .map(|()| Done::Changed(None)),
        LIST_CORRECTIONS => {
            let entry = |entry: irac_engine::Entry| json!({ "id": entry.id, "summary": entry.correction.to_string() });
            Ok(Done::Read(matter.store.corrections()?.into_iter().map(entry).collect()))
        }
        REMOVE_CORRECTIONS => matter
            .store
            .remove(&argument.ids.context("it needs ids")?)
            .map(|()| Done::Changed(None)),
        EXPORT_CORRECTIONS => Ok(Done::Read(matter.export(task?)?.into())),
        IMPORT_CORRECTIONS => {
            said(matter.import(task?, &argument.file.context("it needs a file")?))
        }
        LIST_MODELS => Ok(Done::Read(json!(matter.store.versions()?))),
        USE_MODEL => {
            said(matter.use_model(&argument.version.context("it needs a version")?, argument.task))
        }
        UNDO_MODEL => said(matter.undo_model()),
        FORGET => said(matter.forget()),
        _ => bail!("there is no command {command}"),
    }
}

fn status(engine: &SharedEngine, matter: Option<Matter>, mut settings: Settings) -> Result<Value> {
    matter.iter().try_for_each(|matter| settings.learn(matter, &[]))?;
    let versions =
        matter.as_ref().map(|matter| matter.store.versions()).transpose()?.unwrap_or_default();
    let described = |task: Task, encoder: String| {
        let active =
            versions.iter().find(|version| version.active && version.task == task.to_string());
        json!({ "model": encoder, "version": active.map(|version| version.number) })
    };
    Ok(json!({
        "matter": matter.map(|matter| matter.store.matter),
        "corrections": settings.corrections.len(),
        "answers": described(Task::Answers, answer_checkpoint(&engine.home, &settings.model)?.0.name),
        "roles": described(Task::Roles, RoleFiles::locate(&engine.home, &settings.roles_model)?.encoder.name),
        "device": engine.get()?.device_in_use().map(|device| device.to_string()),
    }))
}
