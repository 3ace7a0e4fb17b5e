//! The loop that owns the server's state.

mod checks;
mod learning;
mod requests;

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    sync::{Arc, atomic::Ordering},
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use crossbeam_channel::{Receiver, Sender, select_biased};
use irac_document::ColumnUnit;
use irac_engine::{Home, Layer, Settings, TrainingReport, plugins::Origin};
use lsp_server::{Connection, ErrorCode, Message, Notification, RequestId};
use lsp_types::{
    InitializeParams, LogMessageParams, MessageType, ShowMessageParams,
    notification::{self as notices, Notification as _},
};
use serde_json::{Value, from_value};

use self::checks::Running;
use crate::{
    buffer::Buffer,
    client::ClientTraits,
    commands::{self, Done, Errand},
    lane::{Lane, SharedEngine},
    progress::{Reporter, Status},
    trainer::Trainer,
    uri,
    watched_files::WatchedFiles,
    worker::Product,
};

const DEBOUNCE: Duration = Duration::from_millis(150);
/// The runtime may crash if the process ends under it, and a correction would be lost, so work gets this long to stop.
const GRACE: Duration = Duration::from_secs(5);

pub enum Event {
    Progress(Lane, Status),
    Warning(String),
    Log(String),
    Checked(Lane, Product, Vec<anyhow::Error>),
    Ran(RequestId, Result<Done>),
    Training(TrainingReport),
    /// With what it wrote to stderr.
    TrainingEnded(String),
    /// Or a plugin did.
    SettingsFileChanged,
    StoreChanged,
}

pub struct Server {
    client: Sender<Message>,
    client_is: ClientTraits,
    unit: ColumnUnit,
    engine: Arc<SharedEngine>,
    flags: Layer,
    editor_settings: Layer,
    watched_files: WatchedFiles,
    /// By URI.
    buffers: HashMap<String, Buffer>,
    events: Sender<Event>,
    plugins: BTreeMap<String, Origin>,
    running: BTreeMap<Lane, Running>,
    errands: Sender<Errand>,
    unfinished_errands: usize,
    trainer: Option<Trainer>,
    /// The question whether a long run should start.
    consent_request: Option<RequestId>,
    names_given: u64,
    /// Said since the settings last changed, and not to be said again at every keystroke.
    told: HashSet<String>,
    is_shut_down: bool,
}

/// VS Code makes a link of "[words](address)" in a message, which may hold a file's name.
fn signed(message: &str) -> String {
    format!("irac: {}", message.replace("](", "] ("))
}

impl Server {
    /// Returns false if the client said `exit` without `shutdown`.
    pub fn run(
        connection: Connection,
        parameters: InitializeParams,
        unit: ColumnUnit,
        home: Home,
        flags: Layer,
    ) -> bool {
        let (events, incoming) = crossbeam_channel::unbounded();
        let engine = SharedEngine::new(home);
        let mut server = Self {
            client: connection.sender,
            client_is: ClientTraits::of(&parameters.capabilities),
            unit,
            flags,
            editor_settings: Layer::default(),
            watched_files: WatchedFiles::new(&engine.home, events.clone()),
            buffers: HashMap::new(),
            plugins: BTreeMap::new(),
            running: BTreeMap::new(),
            errands: commands::spawn(engine.clone(), events.clone()),
            unfinished_errands: 0,
            trainer: None,
            consent_request: None,
            engine,
            events,
            names_given: 0,
            told: HashSet::new(),
            is_shut_down: false,
        };
        let mut options = parameters.initialization_options.unwrap_or_default();
        // Helix sends one table both here and as the configuration.
        server.configure(options.get_mut("irac").map(Value::take).unwrap_or(options));
        let is_orderly = loop {
            let due = server
                .next_due()
                .map_or_else(crossbeam_channel::never, |(due, ..)| crossbeam_channel::at(due));
            // The client comes first, so that a result is never published over an edit that is waiting.
            select_biased! {
                recv(connection.receiver) -> message => match message {
                    Ok(Message::Notification(notice)) if notice.method == notices::Exit::METHOD => break server.is_shut_down,
                    Ok(message) => server.on_message(message),
                    Err(_) => break true,
                },
                recv(incoming) -> event => event.into_iter().for_each(|event| server.on_event(event)),
                recv(due) -> _ => server.start_check(),
            }
        };
        server.stop(&incoming);
        is_orderly
    }

    fn stop(&mut self, incoming: &Receiver<Event>) {
        self.trainer.iter_mut().for_each(Trainer::cancel);
        self.running
            .values()
            .for_each(|running| running.control.aborted.store(true, Ordering::Relaxed));
        let deadline = Instant::now() + GRACE;
        while (!self.running.is_empty() || self.unfinished_errands > 0)
            && let Ok(event) = incoming.recv_deadline(deadline)
        {
            match event {
                Event::Checked(lane, ..) => drop(self.running.remove(&lane)),
                Event::Ran(id, done) => self.finish_command(id, done),
                _ => {}
            }
        }
    }

    fn on_message(&mut self, message: Message) {
        match message {
            Message::Request(mut request) => {
                uri::escape_in(&mut request.params);
                let response = self.answer(request);
                self.send(response.map(Into::into));
            }
            Message::Notification(mut notice) if !self.is_shut_down => {
                uri::escape_in(&mut notice.params);
                // serde's own message would quote the value, which may be the document's text.
                let method = notice.method.clone();
                if self.on_notification(notice).is_err() {
                    self.tell_once(
                        MessageType::ERROR,
                        format!("the editor sent a malformed {method}"),
                    );
                }
            }
            Message::Notification(_) => {}
            Message::Response(response) => {
                self.on_consent(&response);
                let running = self.running.values_mut().map(|running| &mut running.reporter);
                let mut reporters =
                    running.chain(self.trainer.iter_mut().map(|trainer| &mut trainer.reporter));
                let begin = reporters.find_map(|reporter| reporter.on_response(&response));
                self.send(begin);
            }
        }
    }

    fn on_notification(
        &mut self,
        Notification { method, params }: Notification,
    ) -> serde_json::Result<()> {
        match method.as_str() {
            notices::DidOpenTextDocument::METHOD => {
                let item =
                    from_value::<lsp_types::DidOpenTextDocumentParams>(params)?.text_document;
                let uri = item.uri.as_str().to_owned();
                self.close(&uri);
                self.buffers.insert(uri.clone(), Buffer::new(item));
                self.schedule(&uri, Duration::ZERO);
                self.watch_settings_files();
            }
            notices::DidChangeTextDocument::METHOD => {
                let change: lsp_types::DidChangeTextDocumentParams = from_value(params)?;
                let uri = change.text_document.uri.as_str();
                if let Some(buffer) = self.buffers.get_mut(uri) {
                    buffer.version = change.text_document.version;
                    change
                        .content_changes
                        .into_iter()
                        .for_each(|change| buffer.edit(change, self.unit));
                    self.schedule(uri, DEBOUNCE);
                    self.refuse_waiting(ErrorCode::ContentModified, |buffer, _| {
                        buffer.uri.as_str() == uri
                    });
                }
            }
            notices::DidCloseTextDocument::METHOD => {
                let uri =
                    from_value::<lsp_types::DidCloseTextDocumentParams>(params)?.text_document.uri;
                self.close(uri.as_str());
                self.publish(uri, Vec::new(), None);
                self.watch_settings_files();
            }
            notices::DidChangeConfiguration::METHOD => {
                let mut settings =
                    from_value::<lsp_types::DidChangeConfigurationParams>(params)?.settings;
                self.configure(settings.get_mut("irac").map(Value::take).unwrap_or_default());
            }
            notices::WorkDoneProgressCancel::METHOD => {
                let token = from_value::<lsp_types::WorkDoneProgressCancelParams>(params)?.token;
                let cancelled =
                    self.running.values().filter(|running| running.reporter.token() == token);
                cancelled
                    .for_each(|running| running.control.aborted.store(true, Ordering::Relaxed));
                self.trainer
                    .iter_mut()
                    .filter(|trainer| trainer.reporter.token() == token)
                    .for_each(Trainer::cancel);
            }
            notices::Cancel::METHOD => {
                let id: RequestId = from_value(params["id"].clone())?;
                self.refuse_waiting(ErrorCode::RequestCanceled, |_, request| request.id == id);
            }
            _ => {}
        }
        Ok(())
    }

    fn configure(&mut self, settings: Value) {
        if settings.is_null() {
            return;
        }
        let read = || -> Result<Layer> {
            let layer: Layer = serde_path_to_error::deserialize(settings)?;
            // An editor's settings may come from a file in the matter's folder.
            ensure!(
                layer.runtime.is_none()
                    && layer.models.is_empty()
                    && layer.tasks_with_models().is_empty(),
                "only {} can set the model or the runtime",
                self.engine.home.settings_file.display()
            );
            Settings::default().apply(&layer)?;
            Ok(layer)
        };
        match read().context("wrong setting in the editor") {
            Ok(layer) if layer == self.editor_settings => {}
            Ok(layer) => {
                self.editor_settings = layer;
                self.on_new_settings();
            }
            Err(error) => self.tell_once(MessageType::ERROR, format!("{error:#}")),
        }
    }

    fn close(&mut self, uri: &str) {
        self.refuse_waiting(ErrorCode::ContentModified, |buffer, _| buffer.uri.as_str() == uri);
        self.buffers.remove(uri);
        self.schedule(uri, Duration::ZERO);
    }

    fn watch_settings_files(&mut self) {
        let documents = self.buffers.values().filter_map(|buffer| buffer.path.as_deref());
        self.watched_files.watch_settings(&self.engine.home, documents);
    }

    fn on_new_settings(&mut self) {
        self.told.clear();
        self.watch_settings_files();
        self.check_all(DEBOUNCE);
    }

    fn on_event(&mut self, event: Event) {
        match event {
            Event::SettingsFileChanged => self.on_new_settings(),
            Event::StoreChanged => self.check_all(Duration::ZERO),
            Event::Progress(lane, status) => {
                if status.is_slow {
                    self.tell_once(
                        MessageType::INFO,
                        format!("{}. This happens once; marks will follow.", status.message),
                    );
                }
                let report =
                    self.running.get_mut(&lane).and_then(|running| running.reporter.report(status));
                self.send(report);
            }
            Event::Warning(message) => self.tell_once(MessageType::WARNING, message),
            Event::Log(message) => self.notify::<notices::LogMessage>(LogMessageParams {
                typ: MessageType::INFO,
                message,
            }),
            Event::Checked(lane, product, failures) => self.finish_check(lane, product, &failures),
            Event::Ran(id, done) => self.finish_command(id, done),
            Event::Training(report) => self.on_training(report),
            Event::TrainingEnded(complaint) => self.finish_training(&complaint),
        }
    }

    /// For a request or a progress token of the server's.
    fn next_name(&mut self) -> String {
        self.names_given += 1;
        format!("irac/{}", self.names_given)
    }

    fn reporter(&mut self) -> Reporter {
        Reporter::new(self.next_name(), self.client_is.shown_progress)
    }

    fn tell_once(&mut self, kind: MessageType, message: String) {
        // An offset in a message changes with each keystroke.
        if self.told.insert(message.replace(|c: char| c.is_ascii_digit(), "")) {
            self.tell(kind, &message);
        }
    }

    fn tell(&self, kind: MessageType, message: &str) {
        let message = signed(message);
        self.notify::<notices::ShowMessage>(ShowMessageParams { typ: kind, message });
    }

    fn notify<N: notices::Notification>(&self, parameters: N::Params) {
        self.send(Some(Notification::new(N::METHOD.into(), parameters).into()));
    }

    /// If the client has gone, its closed stream ends the loop.
    fn send(&self, message: Option<Message>) {
        if let Some(message) = message {
            self.client.send(message).ok();
        }
    }
}
