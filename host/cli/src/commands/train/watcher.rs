//! What the user sees of a run, and how they stop it.

use std::{
    io, process,
    sync::{
        Mutex, PoisonError,
        atomic::{AtomicBool, Ordering},
        mpsc,
    },
    thread,
};

use anyhow::Result;
use indicatif::HumanDuration;
use irac_engine::{Progress, Task, TrainingReport, Watch};
use irac_train::{Event, Figures, Observer};

use super::Arguments;
use crate::{
    Outcome,
    terminal::{self, Bars},
};

static INTERRUPTED: AtomicBool = AtomicBool::new(false);

pub struct Watcher {
    bars: Bars,
    /// Neither epochs nor estimates are told.
    is_brief: bool,
    /// Under the language server, which says with a line on stdin that a long run may go on.
    consent: Option<Mutex<mpsc::Receiver<()>>>,
    last_progress: Mutex<String>,
}

impl Watcher {
    pub fn new(arguments: &Arguments) -> Result<Self> {
        // A second Ctrl-C does not wait for the save.
        ctrlc::set_handler(|| {
            if INTERRUPTED.swap(true, Ordering::Relaxed) {
                process::exit(Outcome::Failure as i32);
            }
            eprintln!("\nStopping after this step…");
        })?;
        let consent = arguments.supervised.then(|| {
            let (sender, consent) = mpsc::channel();
            thread::spawn(move || {
                io::stdin()
                    .lines()
                    .map_while(Result::ok)
                    .for_each(|_| sender.send(()).unwrap_or(()));
                // The server has gone. The store is safe at any moment.
                process::exit(Outcome::Failure as i32);
            });
            Mutex::new(consent)
        });
        Ok(Self {
            bars: Bars::default(),
            is_brief: arguments.file.is_none() || arguments.grid,
            consent,
            last_progress: Mutex::default(),
        })
    }

    pub fn say(&self, line: &str) {
        if self.consent.is_none() {
            self.bars.say(line);
        }
    }

    pub fn clear(&self) {
        self.bars.clear();
    }

    pub fn result(&self, text: &str) -> Result<()> {
        self.bars.clear();
        if self.consent.is_some() {
            report(&TrainingReport::Result(text.into()))
        } else {
            terminal::print(text)
        }
    }

    fn show(&self, message: &str, note: String, done: u64, total: u64) {
        if self.consent.is_none() {
            return self.bars.show(message, note, (done, total), false);
        }
        let percentage =
            (100 * done).checked_div(total).map(|percentage| percentage.min(100) as u32);
        let (now, mut last) = (
            format!("{message} {percentage:?}"),
            self.last_progress.lock().unwrap_or_else(PoisonError::into_inner),
        );
        if std::mem::replace(&mut *last, now) != *last {
            report(&TrainingReport::Progress { message: format!("{message}{note}"), percentage })
                .ok();
        }
    }

    fn estimate(&self, text: String) {
        let Some(consent) = &self.consent else { return self.bars.say(&text) };
        report(&TrainingReport::Estimate(text)).ok();
        consent.lock().unwrap_or_else(PoisonError::into_inner).recv().ok();
    }
}

fn report(report: &TrainingReport) -> Result<()> {
    terminal::print(&serde_json::to_string(report)?)
}

impl Watch for Watcher {
    fn progress(&self, progress: Progress) {
        match self.consent {
            Some(_) => {
                self.show(&progress.task.to_string(), String::new(), progress.done, progress.total)
            }
            None => self.bars.progress(progress),
        }
    }

    fn warn(&self, message: &str) {
        match self.consent {
            Some(_) => report(&TrainingReport::Warning(message.into())).unwrap_or(()),
            None => self.bars.warn(message),
        }
    }

    fn is_cancelled(&self, _: Option<Task>) -> bool {
        self.is_interrupted()
    }
}

impl Observer for Watcher {
    fn on(&self, event: Event) {
        let show = |message, note, done: usize, total: usize| {
            self.show(message, note, done as u64, total as u64)
        };
        match event {
            Event::Working(message, done, total) => show(message, String::new(), done, total),
            Event::Step { step, steps, epoch, loss } => {
                show("Training", format!(", epoch {epoch}, loss {loss:.3}"), step, steps)
            }
            Event::Run { name, done, runs } => {
                self.say(&format!("Run {} of {runs}: {name}", done + 1))
            }
            Event::Resumed { step } => self.say(&format!("Resuming after step {step}.")),
            Event::Epoch(_) | Event::Estimate { .. } if self.is_brief => {}
            Event::Estimate { epoch, epochs_left } => {
                let (most, epoch) =
                    (HumanDuration(epoch * epochs_left as u32), HumanDuration(epoch));
                self.estimate(format!(
                    "An epoch takes about {epoch}, so this run takes up to {most}."
                ));
            }
            Event::Epoch(epoch) => {
                let Figures { macro_f1, accuracy, loss } = epoch.dev;
                self.say(&format!(
                    "Epoch {}: dev macro-F1 {macro_f1:.3}, accuracy {accuracy:.3}, loss {loss:.3}",
                    epoch.number
                ));
            }
        }
    }

    fn is_interrupted(&self) -> bool {
        INTERRUPTED.load(Ordering::Relaxed)
    }
}
