//! The thread on which one lane's checks run.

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
use irac_engine::{Annotations, Matter, Progress, Settings, Task, Watch};
use lsp_types::{Diagnostic, Uri};

use crate::{
    lane::{Lane, SharedEngine},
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
    pub matter: Option<Matter>,
    pub settings: Settings,
    pub control: Arc<Control>,
}

pub enum Product {
    Findings(Vec<Diagnostic>, Vec<Mark>),
    Labels(Annotations),
}

impl Product {
    pub fn nothing(lane: Lane) -> Self {
        match lane {
            Lane::Findings => Self::Findings(Vec::new(), Vec::new()),
            Lane::Labels => Self::Labels(Annotations::default()),
        }
    }
}

pub struct Checked {
    pub product: Product,
    pub failures: Vec<anyhow::Error>,
}

/// What the loop and one check share.
pub struct Control {
    /// The buffer changed or closed. Downloads and loading go on, as the next check needs them.
    pub overtaken: AtomicBool,
    /// The user cancelled, or the server is stopping.
    pub aborted: AtomicBool,
    lane: Lane,
    events: Sender<Event>,
    last_report: Mutex<(Instant, String)>,
}

impl Control {
    pub fn new(lane: Lane, events: Sender<Event>) -> Arc<Self> {
        let usual = if lane == Lane::Findings { Task::Judge } else { Task::Label };
        let last_report = Mutex::new((Instant::now(), usual.to_string()));
        Arc::new(Self { overtaken: false.into(), aborted: false.into(), lane, events, last_report })
    }
}

impl Watch for Control {
    fn warn(&self, message: &str) {
        self.events.send(Event::Warning(message.into())).ok();
    }

    fn progress(&self, Progress { task, done, total }: Progress) {
        let (message, mut last) =
            (task.to_string(), self.last_report.lock().unwrap_or_else(PoisonError::into_inner));
        if last.0.elapsed() >= PROGRESS_INTERVAL || last.1 != message {
            *last = (Instant::now(), message.clone());
            let percentage =
                (100 * done).checked_div(total).map(|percentage| percentage.min(100) as u32);
            self.events
                .send(Event::Progress(
                    self.lane,
                    Status { message, percentage, is_slow: task.is_slow() },
                ))
                .ok();
        }
    }

    fn is_cancelled(&self, task: Option<Task>) -> bool {
        self.aborted.load(Ordering::Relaxed)
            || self.overtaken.load(Ordering::Relaxed)
                && matches!(task, None | Some(Task::Judge | Task::Label))
    }
}

pub fn spawn(
    lane: Lane,
    engine: Arc<SharedEngine>,
    unit: ColumnUnit,
    events: Sender<Event>,
) -> Sender<Job> {
    let (sender, jobs) = crossbeam_channel::unbounded();
    thread::spawn(move || {
        for job in jobs {
            let outcome = panic::catch_unwind(AssertUnwindSafe(|| check(lane, &engine, job, unit)));
            let outcome =
                outcome.unwrap_or_else(|_| Err(anyhow!("a fault in irac stopped the check")));
            events.send(Event::Checked(lane, outcome)).ok();
        }
    });
    sender
}

fn check(
    lane: Lane,
    engine: &SharedEngine,
    Job { uri, text, format, matter, mut settings, control }: Job,
    unit: ColumnUnit,
) -> Result<Checked> {
    let engine = engine.get()?;
    let document =
        Document::parse(text, format).with_context(|| format!("cannot check {}", uri.as_str()))?;
    // The marks are worth having even if the corrections cannot be read.
    let mut failures = Vec::from_iter(matter.and_then(|matter| settings.learn(&matter, &[]).err()));
    let product = match lane {
        Lane::Findings => {
            let report = engine.check(&document, &settings, control)?;
            failures.extend(report.failures);
            let (diagnostics, marks) = marks::render(&uri, &document, &report.findings, unit);
            Product::Findings(diagnostics, marks)
        }
        Lane::Labels if settings.shows_roles => {
            let mut annotations = engine.annotate(&document, &settings, control)?;
            failures.append(&mut annotations.failures);
            Product::Labels(annotations)
        }
        Lane::Labels => Product::nothing(lane),
    };
    Ok(Checked { product, failures })
}
