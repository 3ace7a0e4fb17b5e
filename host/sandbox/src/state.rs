//! The host's side of one run of a plugin.

use std::{sync::Arc, time::Instant};

use anyhow::anyhow;
use wasmtime::ResourceLimiter;

use crate::{
    Failure, Limits,
    answers::{self, Judgement, Question},
    bindings::irac::plugin::{annotations, documents, findings, host},
    roles::{self, Role},
};

const TABLE_ENTRIES: usize = 100_000;

/// The services behind the interface, for one run. It numbers subjects from 0, as it gives them out.
pub trait Host: Send + Sync {
    /// Every question's background is in range.
    fn judge(
        &self,
        backgrounds: Vec<Vec<String>>,
        questions: Vec<Question>,
    ) -> anyhow::Result<Vec<Vec<Judgement>>>;

    fn label(&self, documents: Vec<Vec<String>>) -> anyhow::Result<Vec<Vec<Role>>>;

    /// An error, once the result is no longer wanted.
    fn still_wanted(&self) -> anyhow::Result<()>;
}

pub struct State {
    /// None while a plugin only describes itself.
    host: Option<Arc<dyn Host>>,
    limits: Limits,
    deadline: Instant,
    memory_bytes: usize,
    table_entries: usize,
    model_calls: usize,
    candidates: usize,
    sentences: usize,
}

fn broke(cause: String) -> wasmtime::Error {
    Failure::Plugin(anyhow!(cause)).into()
}

impl State {
    pub fn new(host: Option<Arc<dyn Host>>, limits: Limits) -> Self {
        let deadline = Instant::now() + limits.time;
        Self {
            host,
            limits,
            deadline,
            memory_bytes: 0,
            table_entries: 0,
            model_calls: 0,
            candidates: 0,
            sentences: 0,
        }
    }

    pub fn may_go_on(&self) -> wasmtime::Result<()> {
        if Instant::now() > self.deadline {
            return Err(broke(format!("it ran for more than {:?}", self.limits.time)));
        }
        Ok(self.host.iter().try_for_each(|host| host.still_wanted()).map_err(Failure::Host)?)
    }
}

// A component can have many memories and tables, so each limit is on their sum.
impl ResourceLimiter for State {
    fn memory_growing(
        &mut self,
        current: usize,
        desired: usize,
        _: Option<usize>,
    ) -> wasmtime::Result<bool> {
        self.memory_bytes = self.memory_bytes.saturating_add(desired - current);
        if self.memory_bytes > self.limits.memory_bytes {
            return Err(broke(format!(
                "it asked for more than {} MiB of memory",
                self.limits.memory_bytes >> 20
            )));
        }
        Ok(true)
    }

    fn table_growing(
        &mut self,
        current: usize,
        desired: usize,
        _: Option<usize>,
    ) -> wasmtime::Result<bool> {
        self.table_entries = self.table_entries.saturating_add(desired - current);
        Ok(self.table_entries <= TABLE_ENTRIES)
    }
}

impl documents::Host for State {}

impl findings::Host for State {}

impl host::Host for State {
    fn panic(&mut self, message: String) -> wasmtime::Result<()> {
        Err(Failure::Panic { message }.into())
    }
}

impl annotations::Host for State {}

impl State {
    /// The time that the model takes is not the plugin's.
    fn call_model<T>(
        &mut self,
        call: impl FnOnce(&dyn Host) -> anyhow::Result<T>,
    ) -> wasmtime::Result<T> {
        let Limits { model_calls, candidates, sentences, .. } = self.limits;
        self.model_calls += 1;
        if self.model_calls > model_calls {
            return Err(broke(format!("it called the model more than {model_calls} times")));
        }
        for (count, limit, what) in
            [(self.candidates, candidates, "candidates"), (self.sentences, sentences, "sentences")]
        {
            if count > limit {
                return Err(broke(format!("it asked about more than {limit} {what}")));
            }
        }
        let host = self
            .host
            .as_deref()
            .ok_or_else(|| broke("it called the model while describing itself".into()))?;
        let start = Instant::now();
        let result = call(host).map_err(Failure::Host)?;
        self.deadline += start.elapsed();
        Ok(result)
    }

    pub fn subjects(&self) -> usize {
        self.candidates + self.sentences
    }
}

impl answers::Host for State {
    fn judge(
        &mut self,
        backgrounds: Vec<Vec<String>>,
        questions: Vec<Question>,
    ) -> wasmtime::Result<Vec<Vec<Judgement>>> {
        self.candidates +=
            questions.iter().map(|question| question.candidates.len()).sum::<usize>();
        if questions.iter().any(|question| question.background as usize >= backgrounds.len()) {
            return Err(broke("it named a background that it had not given".into()));
        }
        self.call_model(|host| host.judge(backgrounds, questions))
    }
}

impl roles::Host for State {
    fn label(&mut self, documents: Vec<Vec<String>>) -> wasmtime::Result<Vec<Vec<Role>>> {
        self.sentences += documents.iter().map(Vec::len).sum::<usize>();
        self.call_model(|host| host.label(documents))
    }
}
