//! The host's side of one run of a plugin.

use std::{sync::Arc, time::Instant};

use anyhow::anyhow;
use wasmtime::ResourceLimiter;

use crate::{
    Failure, Limits,
    answers::{self, Judgement, Question},
    bindings::irac::plugin::{documents, findings, host},
};

const TABLE_ENTRIES: usize = 100_000;

/// The services behind the interface.
pub trait Host: Send + Sync {
    /// Every question's background is in range.
    fn judge(
        &self,
        backgrounds: Vec<Vec<String>>,
        questions: Vec<Question>,
    ) -> anyhow::Result<Vec<Vec<Judgement>>>;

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

impl answers::Host for State {
    fn judge(
        &mut self,
        backgrounds: Vec<Vec<String>>,
        questions: Vec<Question>,
    ) -> wasmtime::Result<Vec<Vec<Judgement>>> {
        let Limits { model_calls, candidates, .. } = self.limits;
        self.model_calls += 1;
        self.candidates +=
            questions.iter().map(|question| question.candidates.len()).sum::<usize>();
        if self.model_calls > model_calls {
            return Err(broke(format!("it called the model more than {model_calls} times")));
        }
        if self.candidates > candidates {
            return Err(broke(format!("it asked about more than {candidates} candidates")));
        }
        if questions.iter().any(|question| question.background as usize >= backgrounds.len()) {
            return Err(broke("it named a background that it had not given".into()));
        }
        let host = self
            .host
            .as_ref()
            .ok_or_else(|| broke("it called the model while describing itself".into()))?;
        let start = Instant::now();
        let judgements = host.judge(backgrounds, questions).map_err(Failure::Host)?;
        self.deadline += start.elapsed();
        Ok(judgements)
    }
}
