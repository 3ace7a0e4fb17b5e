//! Runs a loaded plugin, in a fresh instance each time: a trap leaves an instance unusable.

use std::{
    fmt,
    sync::{
        Arc,
        mpsc::{self, RecvTimeoutError},
    },
    thread,
    time::Duration,
};

use anyhow::{Result, anyhow};
use irac_document::Document;
use wasmtime::{Store, Trap, UpdateDeadline};

use crate::{
    Annotations, Description, Finding, Host, Limits,
    bindings::{self, PluginPre},
    convert,
    limits::{Output, admit_description},
    navigation::{Entry, Link},
    state::State,
};

/// How often a running plugin's deadline is looked at.
const TICK: Duration = Duration::from_millis(20);

#[derive(Debug)]
pub enum Failure {
    /// The plugin broke a limit or a rule.
    Plugin(anyhow::Error),
    /// The message may quote the document, so it is not displayed.
    Panic { message: String },
    /// The model failed or the run was cancelled, through no fault of the plugin's.
    Host(anyhow::Error),
}

impl fmt::Display for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Plugin(cause) | Self::Host(cause) => write!(formatter, "{cause:#}"),
            Self::Panic { .. } => write!(formatter, "it panicked"),
        }
    }
}

impl std::error::Error for Failure {}

impl Failure {
    fn new(error: wasmtime::Error, limits: &Limits) -> Self {
        error.downcast().unwrap_or_else(|error| {
            Self::Plugin(match error.downcast_ref::<Trap>() {
                Some(Trap::StackOverflow) => anyhow!("it recursed too deeply"),
                Some(Trap::HostcallFuelExhausted) => {
                    anyhow!("it handed over more than {} MiB at once", limits.output_bytes >> 20)
                }
                Some(trap) => anyhow!("it crashed ({trap})"),
                None => anyhow!("{}", error.root_cause()),
            })
        })
    }
}

pub struct Plugin {
    pub description: Description,
    linked: PluginPre<State>,
    limits: Limits,
}

impl Plugin {
    pub(crate) fn new(linked: PluginPre<State>, limits: Limits) -> Result<Self> {
        let (description, _) =
            run(&linked, &limits, None, |plugin, store| plugin.call_describe(store))?;
        admit_description(&description)?;
        Ok(Self { description, linked, limits })
    }

    pub fn check(&self, document: &Document, host: Arc<dyn Host>) -> Result<Vec<Finding>, Failure> {
        self.call(
            document,
            host,
            |plugin, store, document| plugin.call_check(store, document),
            |findings, output| self.limits.admit_findings(findings, &self.description, output),
        )
    }

    pub fn annotate(
        &self,
        document: &Document,
        host: Arc<dyn Host>,
    ) -> Result<Annotations, Failure> {
        self.call(
            document,
            host,
            |plugin, store, document| plugin.call_annotate(store, document),
            |annotations, output| self.limits.admit_annotations(annotations, output),
        )
    }

    pub fn links(&self, document: &Document, host: Arc<dyn Host>) -> Result<Vec<Link>, Failure> {
        self.call(
            document,
            host,
            |plugin, store, document| plugin.call_links(store, document),
            |links, output| self.limits.admit_links(links, output),
        )
    }

    pub fn report(
        &self,
        name: &str,
        document: &Document,
        host: Arc<dyn Host>,
    ) -> Result<Vec<Entry>, Failure> {
        self.call(
            document,
            host,
            |plugin, store, document| plugin.call_report(store, name, document),
            |entries, output| self.limits.admit_entries(entries, output),
        )
    }

    fn call<T>(
        &self,
        document: &Document,
        host: Arc<dyn Host>,
        export: impl FnOnce(
            &bindings::Plugin,
            &mut Store<State>,
            &bindings::Document,
        ) -> wasmtime::Result<T>,
        admit: impl FnOnce(&mut T, Output) -> Result<()>,
    ) -> Result<T, Failure> {
        let argument = convert::document(document);
        let (mut result, subjects) =
            run(&self.linked, &self.limits, Some(host), |plugin, store| {
                export(plugin, store, &argument)
            })?;
        admit(&mut result, Output { text: &document.text, subjects, bytes: 0 })
            .map_err(Failure::Plugin)?;
        Ok(result)
    }
}

/// Also returns how many subjects the plugin was given.
fn run<T>(
    linked: &PluginPre<State>,
    limits: &Limits,
    host: Option<Arc<dyn Host>>,
    call: impl FnOnce(&bindings::Plugin, &mut Store<State>) -> wasmtime::Result<T>,
) -> Result<(T, usize), Failure> {
    let engine = linked.engine();
    let mut store = Store::new(engine, State::new(host, limits.clone()));
    store.limiter(|state| state);
    store.set_hostcall_fuel(limits.output_bytes);
    store.set_epoch_deadline(1);
    store.epoch_deadline_callback(|store| {
        store.data().may_go_on().map(|()| UpdateDeadline::Continue(1))
    });
    // The clock ticks only during a run, so that an idle server never wakes.
    thread::scope(|scope| {
        let (_running, finished) = mpsc::channel::<()>();
        scope.spawn(move || {
            while finished.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
                engine.increment_epoch();
            }
        });
        let result = linked.instantiate(&mut store).and_then(|plugin| call(&plugin, &mut store));
        Ok((result.map_err(|error| Failure::new(error, limits))?, store.data().subjects()))
    })
}
