//! The host's side of one run of a plugin.

use std::{sync::Arc, time::Instant};

use anyhow::anyhow;
use wasmtime::ResourceLimiter;

use crate::{
    Failure, Limits,
    answers::{self, Judgement, Question},
    authorities::{self, Hit, Paragraph, Source},
    bindings::irac::plugin::{annotations, documents, findings, host, navigation},
    is_name,
    models::{self, Guess},
    roles::{self, Role},
    settings::{self, Value},
};

const TABLE_ENTRIES: usize = 100_000;
const MOST_HITS: u32 = 100;
const MOST_LOGS: usize = 1000;
const LOG_BYTES: usize = 4096;

/// The services behind the interface, for one run. It numbers subjects from 0, as it gives them out.
pub trait Host: Send + Sync {
    /// Every question's background is in range.
    fn judge(
        &self,
        backgrounds: Vec<Vec<String>>,
        questions: Vec<Question>,
    ) -> anyhow::Result<Vec<Vec<Judgement>>>;

    fn label(&self, documents: Vec<Vec<String>>) -> anyhow::Result<Vec<Vec<Role>>>;

    /// `model` is a [name](is_name).
    fn classify(&self, model: &str, documents: Vec<Vec<String>>)
    -> anyhow::Result<Vec<Vec<Guess>>>;

    fn sources(&self) -> anyhow::Result<Option<Vec<Source>>>;

    fn read(&self, source: u32, first: u32, count: u32) -> anyhow::Result<Vec<Paragraph>>;

    fn search(&self, query: &str, limit: u32) -> anyhow::Result<Vec<Hit>>;

    /// None if the plugin has not declared it.
    fn setting(&self, name: &str) -> Option<Value>;

    /// The message may quote the document.
    fn log(&self, message: &str);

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
    /// Those of the candidates and sentences that the user can correct.
    subjects: usize,
    logs: usize,
    authority_calls: usize,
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
            subjects: 0,
            logs: 0,
            authority_calls: 0,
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

    fn log(&mut self, message: String) -> wasmtime::Result<()> {
        self.logs += 1;
        let host = self.host.iter().filter(|_| self.logs <= MOST_LOGS);
        host.for_each(|host| host.log(&message[..message.floor_char_boundary(LOG_BYTES)]));
        Ok(())
    }
}

impl annotations::Host for State {}

impl navigation::Host for State {}

impl settings::Host for State {
    fn get(&mut self, name: String) -> wasmtime::Result<Value> {
        let value = self.host.as_ref().and_then(|host| host.setting(&name));
        value.ok_or_else(|| broke("it asked for a setting that it had not declared".into()))
    }
}

impl State {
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
        self.call_host(call)
    }

    fn call_authorities<T>(
        &mut self,
        call: impl FnOnce(&dyn Host) -> anyhow::Result<T>,
    ) -> wasmtime::Result<T> {
        self.authority_calls += 1;
        if self.authority_calls > self.limits.authority_calls {
            return Err(broke(format!(
                "it went to the authorities more than {} times",
                self.limits.authority_calls
            )));
        }
        self.call_host(call)
    }

    /// The time that the host takes is not the plugin's.
    fn call_host<T>(
        &mut self,
        call: impl FnOnce(&dyn Host) -> anyhow::Result<T>,
    ) -> wasmtime::Result<T> {
        let host = self
            .host
            .as_deref()
            .ok_or_else(|| broke("it called irac while describing itself".into()))?;
        let start = Instant::now();
        let result = call(host).map_err(Failure::Host)?;
        self.deadline += start.elapsed();
        Ok(result)
    }

    pub fn subjects(&self) -> usize {
        self.subjects
    }
}

impl answers::Host for State {
    fn judge(
        &mut self,
        backgrounds: Vec<Vec<String>>,
        questions: Vec<Question>,
    ) -> wasmtime::Result<Vec<Vec<Judgement>>> {
        let count: usize = questions.iter().map(|question| question.candidates.len()).sum();
        (self.candidates, self.subjects) = (self.candidates + count, self.subjects + count);
        if questions.iter().any(|question| question.background as usize >= backgrounds.len()) {
            return Err(broke("it named a background that it had not given".into()));
        }
        self.call_model(|host| host.judge(backgrounds, questions))
    }
}

impl authorities::Host for State {
    fn sources(&mut self) -> wasmtime::Result<Option<Vec<Source>>> {
        self.call_authorities(|host| host.sources())
    }

    fn read(&mut self, source: u32, first: u32, count: u32) -> wasmtime::Result<Vec<Paragraph>> {
        self.call_authorities(|host| host.read(source, first, count))
    }

    fn search(&mut self, query: String, limit: u32) -> wasmtime::Result<Vec<Hit>> {
        self.call_authorities(|host| host.search(&query, limit.min(MOST_HITS)))
    }
}

impl roles::Host for State {
    fn label(&mut self, documents: Vec<Vec<String>>) -> wasmtime::Result<Vec<Vec<Role>>> {
        let count: usize = documents.iter().map(Vec::len).sum();
        (self.sentences, self.subjects) = (self.sentences + count, self.subjects + count);
        self.call_model(|host| host.label(documents))
    }
}

impl models::Host for State {
    fn classify(
        &mut self,
        model: String,
        documents: Vec<Vec<String>>,
    ) -> wasmtime::Result<Vec<Vec<Guess>>> {
        if !is_name(&model) {
            return Err(broke("it asked for a model by a name that none can have".into()));
        }
        self.sentences += documents.iter().map(Vec::len).sum::<usize>();
        self.call_model(|host| host.classify(&model, documents))
    }
}
