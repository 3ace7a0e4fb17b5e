//! One lane's work on one document, on a thread of its own.

use std::{
    panic::{self, AssertUnwindSafe},
    sync::{
        Arc, Mutex, OnceLock, PoisonError,
        atomic::{AtomicBool, Ordering},
    },
    thread,
    time::{Duration, Instant},
};

use anyhow::{Result, anyhow};
use crossbeam_channel::Sender;
use irac_document::{Document, Format};
use irac_engine::{Annotations, Matter, Progress, Run, Settings, Task, Watch, plugins::Origin};

use crate::{
    lane::{Lane, Pass, SharedEngine},
    marks::{Link, Mark},
    progress::Status,
    server::Event,
};

/// Work that is done sooner shows no progress.
const PROGRESS_INTERVAL: Duration = Duration::from_millis(250);

/// One version of a buffer. Whichever lane comes first parses it for all.
pub struct Snapshot {
    text: String,
    format: Format,
    parsed: OnceLock<Result<Document>>,
}

impl Snapshot {
    pub fn new(text: &str, format: Format) -> Arc<Self> {
        Arc::new(Self { text: text.into(), format, parsed: OnceLock::new() })
    }

    pub fn document(&self) -> Result<&Document> {
        let parsed = self.parsed.get_or_init(|| Document::parse(self.text.clone(), self.format));
        parsed.as_ref().map_err(|error| anyhow!("cannot check this document: {error:#}"))
    }
}

pub struct Job {
    pub origin: Origin,
    pub snapshot: Arc<Snapshot>,
    pub matter: Option<Matter>,
    pub settings: Settings,
    pub control: Arc<Control>,
}

/// What one plugin has made of a document. Each pass fills its own fields.
#[derive(Default)]
pub struct Product {
    pub marks: Vec<Mark>,
    pub links: Vec<Link>,
    /// How many findings the matter's settings hide.
    pub hidden: usize,
    pub annotations: Annotations,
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
        let last_report = Mutex::new((Instant::now(), String::new()));
        Arc::new(Self { overtaken: false.into(), aborted: false.into(), lane, events, last_report })
    }
}

impl Watch for Control {
    fn warn(&self, message: &str) {
        self.events.send(Event::Warning(message.into())).ok();
    }

    fn log(&self, line: &str) {
        self.events.send(Event::Log(line.into())).ok();
    }

    fn progress(&self, Progress { task, done, total }: Progress) {
        let (message, mut last) =
            (task.to_string(), self.last_report.lock().unwrap_or_else(PoisonError::into_inner));
        let is_routine = last.1.is_empty() && matches!(task, Task::Judge | Task::Label);
        if last.0.elapsed() >= PROGRESS_INTERVAL || last.1 != message && !is_routine {
            *last = (Instant::now(), message.clone());
            let percentage =
                (100 * done).checked_div(total).map(|percentage| percentage.min(100) as u32);
            self.events
                .send(Event::Progress(
                    self.lane.clone(),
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

pub fn spawn(job: Job, engine: Arc<SharedEngine>) {
    thread::spawn(move || {
        let (control, mut failures) = (job.control.clone(), Vec::new());
        let outcome = panic::catch_unwind(AssertUnwindSafe(|| work(job, &engine, &mut failures)));
        let outcome = outcome.unwrap_or_else(|_| Err(anyhow!("a fault in irac stopped the check")));
        let product = outcome.map_err(|error| failures.push(error)).unwrap_or_default();
        control.events.send(Event::Checked(control.lane.clone(), product, failures)).ok();
    });
}

fn work(
    Job { origin, snapshot, matter, mut settings, control }: Job,
    engine: &SharedEngine,
    failures: &mut Vec<anyhow::Error>,
) -> Result<Product> {
    let Lane { plugin, pass } = control.lane.clone();
    if pass == Pass::Labels && !settings.shows_roles {
        return Ok(Product::default());
    }
    let (engine, document) = (&engine.get()?, snapshot.document()?);
    // The marks are worth having even if the corrections cannot be read.
    failures.extend(matter.and_then(|matter| settings.learn(&matter, &[]).err()));
    let run = Run {
        engine,
        plugin: &*engine.plugins.get(&plugin, origin)?,
        document,
        settings: &settings,
        watch: control,
    };
    if pass == Pass::Labels {
        return Ok(Product { annotations: run.annotate()?, ..Product::default() });
    }
    let report = run.check()?;
    let links = run.links()?.into_iter().map(|link| Link {
        span: link.span.into(),
        target: link.target.into(),
        explanation: link.explanation,
    });
    Ok(Product {
        marks: Mark::all(document, report.findings),
        links: links.collect(),
        hidden: report.hidden,
        ..Product::default()
    })
}
