//! The loop that owns the server's state.

use std::{
    collections::{HashMap, HashSet},
    sync::{Arc, atomic::Ordering},
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use crossbeam_channel::{Receiver, Sender, select_biased};
use irac_document::ColumnUnit;
use irac_engine::{Cancelled, Home, Layer, Settings};
use lsp_server::{Connection, ErrorCode, Message, Notification, Request, Response};
use lsp_types::{
    Diagnostic, HoverParams, InitializeParams, MessageType, PublishDiagnosticsParams,
    ShowMessageParams, Uri,
    notification::{self as notices, Notification as _},
    request::{self as requests, Request as _},
};
use serde_json::{Value, from_value};

use crate::{
    buffer::Buffer,
    progress::{Reporter, Status},
    settings_files::SettingsFiles,
    worker::{self, Checked, Control, Job},
};

const DEBOUNCE: Duration = Duration::from_millis(150);
/// The runtime may crash if the process ends under it, so a check gets this long to stop.
const GRACE: Duration = Duration::from_secs(5);

pub enum Event {
    Progress(Status),
    Checked(Result<Checked>),
    SettingsFileChanged,
}

struct Running {
    uri: Uri,
    control: Arc<Control>,
    reporter: Reporter,
}

pub struct Server {
    client: Sender<Message>,
    client_shows_progress: bool,
    unit: ColumnUnit,
    home: Home,
    flags: Layer,
    editor_settings: Layer,
    settings_files: SettingsFiles,
    /// By URI.
    buffers: HashMap<String, Buffer>,
    events: Sender<Event>,
    jobs: Sender<Job>,
    running: Option<Running>,
    checks_started: u64,
    /// Said since the settings last changed, and not to be said again at every keystroke.
    told: HashSet<String>,
    is_shut_down: bool,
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
        let mut server = Self {
            client: connection.sender,
            client_shows_progress: parameters
                .capabilities
                .window
                .is_some_and(|window| window.work_done_progress == Some(true)),
            unit,
            flags,
            editor_settings: Layer::default(),
            settings_files: SettingsFiles::new(events.clone()),
            buffers: HashMap::new(),
            jobs: worker::spawn(home.clone(), unit, events.clone()),
            home,
            events,
            running: None,
            checks_started: 0,
            told: HashSet::new(),
            is_shut_down: false,
        };
        server.configure(parameters.initialization_options.unwrap_or_default());
        let is_orderly = loop {
            let due = server
                .next_due()
                .map_or_else(crossbeam_channel::never, |(due, _)| crossbeam_channel::at(due));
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
        let Some(running) = &self.running else { return };
        running.control.aborted.store(true, Ordering::Relaxed);
        let deadline = Instant::now() + GRACE;
        while incoming
            .recv_deadline(deadline)
            .is_ok_and(|event| !matches!(event, Event::Checked(_)))
        {}
    }

    fn on_message(&mut self, message: Message) {
        match message {
            Message::Request(request) => {
                let response = self.answer(request);
                self.send(Some(response.into()));
            }
            Message::Notification(notice) if !self.is_shut_down => {
                // serde's own message would quote the value, which may be the document's text.
                let method = notice.method.clone();
                if self.on_notification(notice).is_err() {
                    self.tell(MessageType::ERROR, format!("the editor sent a malformed {method}"));
                }
            }
            Message::Notification(_) => {}
            Message::Response(response) => {
                let begin = self
                    .running
                    .as_mut()
                    .and_then(|running| running.reporter.on_response(&response));
                self.send(begin);
            }
        }
    }

    fn answer(&mut self, Request { id, method, params }: Request) -> Response {
        match method.as_str() {
            // Neovim 0.11 sends it twice.
            requests::Shutdown::METHOD => {
                self.is_shut_down = true;
                self.buffers.clear();
                self.running
                    .iter()
                    .for_each(|running| running.control.aborted.store(true, Ordering::Relaxed));
                Response::new_ok(id, ())
            }
            _ if self.is_shut_down => Response::new_err(
                id,
                ErrorCode::InvalidRequest as i32,
                "the server is shut down".into(),
            ),
            requests::HoverRequest::METHOD => match from_value::<HoverParams>(params) {
                Ok(HoverParams { text_document_position_params: at, .. }) => {
                    let buffer = self.buffers.get(at.text_document.uri.as_str());
                    Response::new_ok(
                        id,
                        buffer.and_then(|buffer| buffer.hover(at.position, self.unit)),
                    )
                }
                Err(error) => {
                    Response::new_err(id, ErrorCode::InvalidParams as i32, error.to_string())
                }
            },
            // No finding has an action.
            requests::CodeActionRequest::METHOD => {
                Response::new_ok(id, lsp_types::CodeActionResponse::new())
            }
            _ => Response::new_err(
                id,
                ErrorCode::MethodNotFound as i32,
                format!("irac has no {method}"),
            ),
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
                }
            }
            notices::DidCloseTextDocument::METHOD => {
                let uri =
                    from_value::<lsp_types::DidCloseTextDocumentParams>(params)?.text_document.uri;
                self.buffers.remove(uri.as_str());
                self.schedule(uri.as_str(), Duration::ZERO);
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
                    self.running.iter().filter(|running| running.reporter.token() == token);
                cancelled
                    .for_each(|running| running.control.aborted.store(true, Ordering::Relaxed));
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
                layer.runtime.is_none() && layer.answers.model.is_none(),
                "only {} can set the model or the runtime",
                self.home.settings_file.display()
            );
            Settings::default().apply(&layer)?;
            Ok(layer)
        };
        match read().context("wrong setting in the editor") {
            Ok(layer) if layer == self.editor_settings => {}
            Ok(layer) => {
                self.editor_settings = layer;
                self.check_all();
            }
            Err(error) => self.tell(MessageType::ERROR, format!("{error:#}")),
        }
    }

    fn watch_settings_files(&mut self) {
        self.settings_files
            .watch(&self.home, self.buffers.values().filter_map(|buffer| buffer.path.as_deref()));
    }

    fn check_all(&mut self) {
        self.told.clear();
        for uri in self.buffers.keys().cloned().collect::<Vec<_>>() {
            self.schedule(&uri, DEBOUNCE);
        }
    }

    fn schedule(&mut self, uri: &str, delay: Duration) {
        if let Some(running) = self.running.as_ref().filter(|running| running.uri.as_str() == uri) {
            running.control.overtaken.store(true, Ordering::Relaxed);
        }
        if let Some(buffer) = self.buffers.get_mut(uri) {
            buffer.due = Some(Instant::now() + delay);
        }
    }

    fn next_due(&self) -> Option<(Instant, &String)> {
        let waiting = self.buffers.iter().filter_map(|(uri, buffer)| Some((buffer.due?, uri)));
        waiting.min().filter(|_| self.running.is_none())
    }

    fn start_check(&mut self) {
        let Some(key) = self.next_due().map(|(_, key)| key.clone()) else { return };
        let Some(buffer) = self.buffers.get_mut(&key) else { return };
        buffer.due = None;
        let notice = match Settings::load(
            &self.home,
            buffer.path.as_deref(),
            &[&self.flags, &self.editor_settings],
        ) {
            Ok(settings) => buffer
                .settings
                .insert(settings)
                .ignored
                .clone()
                .map(|ignored| (MessageType::WARNING, ignored)),
            Err(error) => Some((MessageType::ERROR, format!("{error:#}"))),
        };
        if let Some(settings) = buffer.settings.clone() {
            let (uri, control) = (buffer.uri.clone(), Control::new(self.events.clone()));
            self.jobs
                .send(Job {
                    uri: uri.clone(),
                    text: buffer.text.clone(),
                    format: buffer.format,
                    settings,
                    control: control.clone(),
                })
                .ok();
            self.checks_started += 1;
            self.running = Some(Running {
                uri,
                control,
                reporter: Reporter::new(self.checks_started, self.client_shows_progress),
            });
        }
        notice.into_iter().for_each(|(kind, message)| self.tell(kind, message));
    }

    fn on_event(&mut self, event: Event) {
        match event {
            Event::SettingsFileChanged => self.check_all(),
            Event::Progress(status) => {
                if status.is_slow {
                    self.tell(
                        MessageType::INFO,
                        format!("{}. This happens once; marks will follow.", status.message),
                    );
                }
                let report =
                    self.running.as_mut().and_then(|running| running.reporter.report(status));
                self.send(report);
            }
            Event::Checked(outcome) => self.finish_check(outcome),
        }
    }

    fn finish_check(&mut self, outcome: Result<Checked>) {
        let Some(Running { uri, control, reporter }) = self.running.take() else { return };
        self.send(reporter.end());
        let checked = outcome.unwrap_or_else(|error| {
            let failures = if error.is::<Cancelled>() { Vec::new() } else { vec![error] };
            Checked { diagnostics: Vec::new(), marks: Vec::new(), failures }
        });
        checked
            .failures
            .iter()
            .for_each(|failure| self.tell(MessageType::ERROR, format!("{failure:#}")));
        if let Some(buffer) = self
            .buffers
            .get_mut(uri.as_str())
            .filter(|_| !control.overtaken.load(Ordering::Relaxed))
        {
            buffer.marks = checked.marks;
            let version = buffer.version;
            self.publish(uri, checked.diagnostics, Some(version));
        }
    }

    fn publish(&self, uri: Uri, diagnostics: Vec<Diagnostic>, version: Option<i32>) {
        self.notify::<notices::PublishDiagnostics>(PublishDiagnosticsParams {
            uri,
            diagnostics,
            version,
        });
    }

    fn tell(&mut self, kind: MessageType, message: String) {
        if self.told.insert(message.clone()) {
            self.notify::<notices::ShowMessage>(ShowMessageParams {
                typ: kind,
                message: format!("irac: {message}"),
            });
        }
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
