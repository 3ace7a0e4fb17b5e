//! The thread on which checks run.

use std::{
    panic::{self, AssertUnwindSafe},
    sync::{
        Arc, Mutex, PoisonError,
        atomic::{AtomicBool, Ordering},
    },
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, anyhow};
use crossbeam_channel::Sender;
use irac_document::{ColumnUnit, Document, Format};
use irac_engine::{Engine, Home, Progress, Settings, Task, Watch};
use lsp_types::{Diagnostic, Uri};

use crate::{
    marks::{self, Mark},
    progress::Status,
    server::Event,
};

/// Work that is done sooner shows no progress.
const PROGRESS_INTERVAL: Duration = Duration::from_millis(250);

pub struct Job {
    pub uri: Uri,
    pub text: String,
    pub format: Format,
    pub settings: Settings,
    pub control: Arc<Control>,
}

pub struct Checked {
    pub diagnostics: Vec<Diagnostic>,
    pub marks: Vec<Mark>,
    pub failures: Vec<anyhow::Error>,
}

/// What the loop and one check share.
pub struct Control {
    /// The buffer changed or closed. Downloads and loading go on, as the next check needs them.
    pub overtaken: AtomicBool,
    /// The user cancelled, or the server is stopping.
    pub aborted: AtomicBool,
    events: Sender<Event>,
    last_report: Mutex<(Instant, String)>,
}

impl Control {
    pub fn new(events: Sender<Event>) -> Arc<Self> {
        let last_report = Mutex::new((Instant::now(), Task::Judge.to_string()));
        Arc::new(Self { overtaken: false.into(), aborted: false.into(), events, last_report })
    }
}

impl Watch for Control {
    fn warn(&self, _: &str) {}

    fn progress(&self, Progress { task, done, total }: Progress) {
        let (message, mut last) =
            (task.to_string(), self.last_report.lock().unwrap_or_else(PoisonError::into_inner));
        if last.0.elapsed() >= PROGRESS_INTERVAL || last.1 != message {
            *last = (Instant::now(), message.clone());
            let percentage =
                (100 * done).checked_div(total).map(|percentage| percentage.min(100) as u32);
            let is_slow = matches!(task, Task::Download(_) | Task::Calibrate(_));
            self.events.send(Event::Progress(Status { message, percentage, is_slow })).ok();
        }
    }

    fn is_cancelled(&self, task: Option<Task>) -> bool {
        self.aborted.load(Ordering::Relaxed)
            || self.overtaken.load(Ordering::Relaxed) && matches!(task, None | Some(Task::Judge))
    }
}

pub fn spawn(home: Home, unit: ColumnUnit, events: Sender<Event>) -> Sender<Job> {
    let (sender, jobs) = crossbeam_channel::unbounded();
    thread::spawn(move || {
        let mut engine = None;
        for job in jobs {
            let outcome =
                panic::catch_unwind(AssertUnwindSafe(|| check(&home, &mut engine, job, unit)));
            events
                .send(Event::Checked(
                    outcome.unwrap_or_else(|_| Err(anyhow!("a fault in irac stopped the check"))),
                ))
                .ok();
        }
    });
    sender
}

fn check(
    home: &Home,
    engine: &mut Option<Arc<Engine>>,
    job: Job,
    unit: ColumnUnit,
) -> Result<Checked> {
    let engine = match engine {
        Some(engine) => engine,
        None => engine.insert(Engine::new(home.clone())?),
    };
    let document = Document::parse(job.text, job.format)
        .with_context(|| format!("cannot check {}", job.uri.as_str()))?;
    let report = engine.check(&document, &job.settings, job.control)?;
    let (diagnostics, marks) = marks::render(&job.uri, &document, &report.findings, unit);
    Ok(Checked { diagnostics, marks, failures: report.failures })
}
