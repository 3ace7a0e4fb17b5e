//! When each buffer is checked and labelled, and what is done with the results.

use std::{
    mem,
    sync::{Arc, atomic::Ordering},
    time::{Duration, Instant},
};

use anyhow::Result;
use irac_engine::{Annotations, Cancelled, Settings};
use lsp_server::{Notification, Request};
use lsp_types::{
    Diagnostic, MessageType, PublishDiagnosticsParams, Uri, notification::PublishDiagnostics,
};
use serde_json::json;

use super::Server;
use crate::{
    labels,
    lane::Lane,
    marks::Positions,
    progress::Reporter,
    worker::{Checked, Control, Job, Product},
};

pub struct Running {
    pub uri: Uri,
    pub control: Arc<Control>,
    pub reporter: Reporter,
}

impl Server {
    pub(super) fn check_all(&mut self, delay: Duration) {
        for uri in self.buffers.keys().cloned().collect::<Vec<_>>() {
            self.schedule(&uri, delay);
        }
    }

    pub(super) fn is_running(&self, lane: Lane, uri: &str) -> bool {
        self.running[lane as usize].as_ref().is_some_and(|running| running.uri.as_str() == uri)
    }

    pub(super) fn schedule(&mut self, uri: &str, delay: Duration) {
        for running in self.running.iter().flatten().filter(|running| running.uri.as_str() == uri) {
            running.control.overtaken.store(true, Ordering::Relaxed);
        }
        if let Some(buffer) = self.buffers.get_mut(uri) {
            buffer.due = [Some(Instant::now() + delay); 2];
        }
    }

    pub(super) fn next_due(&self) -> Option<(Instant, Lane, &String)> {
        let free = Lane::ALL.into_iter().filter(|&lane| self.running[lane as usize].is_none());
        let waiting = free.flat_map(|lane| {
            self.buffers
                .iter()
                .filter_map(move |(uri, buffer)| Some((buffer.due[lane as usize]?, lane, uri)))
        });
        waiting.min()
    }

    pub(super) fn start_check(&mut self) {
        let Some((lane, key)) = self.next_due().map(|(_, lane, key)| (lane, key.clone())) else {
            return;
        };
        let reporter = self.reporter();
        let Some(buffer) = self.buffers.get_mut(&key) else { return };
        buffer.due[lane as usize] = None;
        buffer.find_matter(&self.engine.home);
        let notice = match Settings::load(
            &self.engine.home,
            buffer.matter.as_ref(),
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
        match buffer.settings.clone() {
            Some(settings) => {
                let (uri, control) = (buffer.uri.clone(), Control::new(lane, self.events.clone()));
                let (text, format, matter) =
                    (buffer.text.clone(), buffer.format, buffer.matter.clone());
                self.jobs[lane as usize]
                    .send(Job {
                        uri: uri.clone(),
                        text,
                        format,
                        matter,
                        settings,
                        control: control.clone(),
                    })
                    .ok();
                self.running[lane as usize] = Some(Running { uri, control, reporter });
            }
            None => self.answer_waiting(&key),
        }
        notice.into_iter().for_each(|(kind, message)| self.tell_once(kind, message));
    }

    pub(super) fn finish_check(&mut self, lane: Lane, outcome: Result<Checked>) {
        let Some(Running { uri, control, reporter }) = self.running[lane as usize].take() else {
            return;
        };
        self.send(reporter.end());
        let Checked { product, failures } = outcome.unwrap_or_else(|error| Checked {
            product: Product::nothing(lane),
            failures: if error.is::<Cancelled>() { Vec::new() } else { vec![error] },
        });
        failures
            .iter()
            .for_each(|failure| self.tell_once(MessageType::ERROR, format!("{failure:#}")));
        let Some(buffer) = self
            .buffers
            .get_mut(uri.as_str())
            .filter(|_| !control.overtaken.load(Ordering::Relaxed))
        else {
            return;
        };
        match product {
            Product::Findings(diagnostics, marks) => {
                buffer.marks = marks;
                // A change in another matter's store has every buffer checked, and most come out the same.
                let (version, published) =
                    (buffer.version, Some((buffer.version, diagnostics.clone())));
                if mem::replace(&mut buffer.published, published) != buffer.published {
                    self.publish(uri, diagnostics, Some(version));
                }
            }
            Product::Labels(annotations) => self.show_labels(&uri, annotations),
        }
    }

    fn show_labels(&mut self, uri: &Uri, annotations: Annotations) {
        let Some(buffer) = self.buffers.get_mut(uri.as_str()) else { return };
        // After an edit, the editor asks again by itself.
        let is_unasked = buffer.labelled.replace(buffer.version) == Some(buffer.version);
        if is_unasked && annotations.labels == buffer.annotations.labels {
            return self.answer_waiting(uri.as_str());
        }
        buffer.annotations = annotations;
        let colours = self.client_is.told_labels.then(|| {
            let labels =
                labels::colours(&buffer.annotations, &Positions::new(&buffer.text, self.unit));
            Notification::new(
                "irac/labels".into(),
                json!({ "uri": uri, "version": buffer.version, "labels": labels }),
            )
        });
        self.send(colours.map(Into::into));
        self.answer_waiting(uri.as_str());
        for method in self.client_is.refreshed_by.clone().into_iter().filter(|_| is_unasked) {
            let id = self.next_name().into();
            self.send(Some(Request::new(id, method.into(), ()).into()));
        }
    }

    fn answer_waiting(&mut self, uri: &str) {
        for request in self
            .buffers
            .get_mut(uri)
            .map(|buffer| mem::take(&mut buffer.waiting))
            .unwrap_or_default()
        {
            self.on_message(request.into());
        }
    }

    pub(super) fn publish(&self, uri: Uri, diagnostics: Vec<Diagnostic>, version: Option<i32>) {
        self.notify::<PublishDiagnostics>(PublishDiagnosticsParams { uri, diagnostics, version });
    }
}
