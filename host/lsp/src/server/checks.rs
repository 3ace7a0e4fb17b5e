//! When each plugin runs on each buffer, and what is done with the results.

use std::{
    mem,
    sync::{Arc, atomic::Ordering},
    time::{Duration, Instant},
};

use irac_engine::{Cancelled, SETTINGS_FILE, Settings, plugins};
use lsp_server::{Notification, Request};
use lsp_types::{
    Diagnostic, MessageType, PublishDiagnosticsParams, Uri, notification::PublishDiagnostics,
};
use serde_json::json;

use super::Server;
use crate::{
    labels,
    lane::{Lane, Pass},
    marks::{Mark, Positions},
    progress::Reporter,
    worker::{self, Control, Job, Product},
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

    /// Whether any plugin has yet to finish this pass over the buffer.
    pub(super) fn is_pending(&self, pass: Pass, uri: &str) -> bool {
        let due = self.buffers.get(uri).into_iter().flat_map(|buffer| buffer.due.keys());
        let running = self
            .running
            .iter()
            .filter(|(_, running)| running.uri.as_str() == uri)
            .map(|(lane, _)| lane);
        due.chain(running).any(|lane| lane.pass == pass)
    }

    pub(super) fn schedule(&mut self, uri: &str, delay: Duration) {
        for running in self.running.values().filter(|running| running.uri.as_str() == uri) {
            running.control.overtaken.store(true, Ordering::Relaxed);
        }
        self.plugins = plugins::installed(&self.engine.home).into_iter().collect();
        let Some(buffer) = self.buffers.get_mut(uri) else { return };
        let lanes = self.plugins.keys().flat_map(|plugin| {
            [Pass::Findings, Pass::Labels].map(|pass| Lane { pass, plugin: plugin.clone() })
        });
        let due = Instant::now() + delay;
        buffer.due = lanes.map(|lane| (lane, due)).collect();
        for (_, product) in
            buffer.products.extract_if(.., |plugin, _| !self.plugins.contains_key(plugin))
        {
            buffer.has_lost_labels |= !product.annotations.labels.is_empty();
        }
    }

    pub(super) fn next_due(&self) -> Option<(Instant, &Lane, &String)> {
        let waiting = self
            .buffers
            .iter()
            .flat_map(|(uri, buffer)| buffer.due.iter().map(move |(lane, due)| (*due, lane, uri)));
        waiting.filter(|(_, lane, _)| !self.running.contains_key(lane)).min()
    }

    pub(super) fn start_check(&mut self) {
        let Some((lane, key)) = self.next_due().map(|(_, lane, key)| (lane.clone(), key.clone()))
        else {
            return;
        };
        let reporter = self.reporter();
        let Some(buffer) = self.buffers.get_mut(&key) else { return };
        buffer.due.remove(&lane);
        buffer.find_matter(&self.engine.home);
        let notice = match Settings::load(
            &self.engine.home,
            buffer.matter.as_ref(),
            &[&self.flags, &self.editor_settings],
        ) {
            Ok(settings) => buffer
                .settings
                .insert(Settings { file: buffer.path.clone(), ..settings })
                .ignored
                .clone()
                .map(|ignored| (MessageType::WARNING, ignored)),
            Err(error) => Some((MessageType::ERROR, format!("{error:#}"))),
        };
        match buffer.settings.clone().zip(self.plugins.get(&lane.plugin).cloned()) {
            Some((settings, origin)) => {
                let control = Control::new(lane.clone(), self.events.clone());
                let job = Job {
                    origin,
                    snapshot: buffer.snapshot(),
                    matter: buffer.matter.clone(),
                    settings,
                    control: control.clone(),
                };
                worker::spawn(job, self.engine.clone());
                self.running.insert(lane, Running { uri: buffer.uri.clone(), control, reporter });
            }
            None => self.answer_waiting(&key),
        }
        notice.into_iter().for_each(|(kind, message)| self.tell_once(kind, message));
    }

    pub(super) fn finish_check(
        &mut self,
        lane: Lane,
        product: Product,
        failures: &[anyhow::Error],
    ) {
        let Some(Running { uri, control, reporter }) = self.running.remove(&lane) else { return };
        self.send(reporter.end());
        for failure in failures.iter().filter(|failure| !failure.is::<Cancelled>()) {
            self.tell_once(MessageType::ERROR, format!("{failure:#}"));
        }
        if control.overtaken.load(Ordering::Relaxed) {
            return;
        }
        // A cancelled check finds nothing, and must not make the document look clean.
        let product = (!control.aborted.load(Ordering::Relaxed)).then_some(product);
        match lane.pass {
            Pass::Findings => self.show_findings(uri, lane.plugin, product),
            Pass::Labels => self.show_labels(&uri, lane.plugin, product),
        }
    }

    /// News goes out at once, so no plugin's marks wait for another's. The rest waits for the last plugin.
    fn show_findings(&mut self, uri: Uri, plugin: String, product: Option<Product>) {
        let is_last = !self.is_pending(Pass::Findings, uri.as_str());
        let Some(buffer) = self.buffers.get_mut(uri.as_str()) else { return };
        let known = buffer.products.entry(plugin.clone()).or_default();
        let (mut is_news, was_hiding) = (false, known.hidden > 0);
        if let Some(Product { marks, links, hidden, .. }) = product {
            is_news = !known.marks.iter().map(Mark::shown).eq(marks.iter().map(Mark::shown));
            (known.marks, known.links, known.hidden) = (marks, links, hidden);
        }
        let hidden = known.hidden;
        if is_news || is_last {
            let (version, diagnostics) = (buffer.version, buffer.diagnostics(self.unit));
            // A change in another matter's store has every buffer checked, and most come out the same.
            if buffer.published.replace((version, diagnostics.clone())) != buffer.published {
                self.publish(uri, diagnostics, Some(version));
            }
        }
        if hidden > 0 && !was_hiding {
            self.tell(MessageType::INFO, &format!("This matter's {SETTINGS_FILE} hides {hidden} of the findings of the plugin {plugin}."));
        }
    }

    fn show_labels(&mut self, uri: &Uri, plugin: String, product: Option<Product>) {
        let is_last = !self.is_pending(Pass::Labels, uri.as_str());
        let Some(buffer) = self.buffers.get_mut(uri.as_str()) else { return };
        let known = &mut buffer.products.entry(plugin).or_default().annotations;
        let has_changed =
            product.is_some_and(|new| mem::replace(known, new.annotations).labels != known.labels);
        let is_news = mem::take(&mut buffer.has_lost_labels) || has_changed;
        // After an edit, the editor asks again by itself.
        let is_unasked = buffer.labelled == Some(buffer.version);
        if is_news || is_last && !is_unasked {
            buffer.labelled = Some(buffer.version);
            let colours = self.client_is.told_labels.then(|| {
                let labels = labels::colours(
                    &buffer.annotations(),
                    &Positions::new(&buffer.text, self.unit),
                );
                Notification::new(
                    "irac/labels".into(),
                    json!({ "uri": uri, "version": buffer.version, "labels": labels }),
                )
            });
            self.send(colours.map(Into::into));
            for method in self.client_is.refreshed_by.clone().into_iter().filter(|_| is_unasked) {
                let id = self.next_name().into();
                self.send(Some(Request::new(id, method.into(), ()).into()));
            }
        }
        self.answer_waiting(uri.as_str());
    }

    /// Those that still have to wait go back in the queue.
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
