//! What the user sees of a run, and how they stop it.

use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::Result;
use indicatif::HumanDuration;
use irac_train::{Event, Figures, Observer};

use crate::{Outcome, terminal::Bars};

static INTERRUPTED: AtomicBool = AtomicBool::new(false);

pub struct Watcher {
    pub bars: Bars,
    /// Epochs are not told one by one.
    pub is_brief: bool,
}

/// A second Ctrl-C does not wait for the save.
pub fn catch_interrupts() -> Result<()> {
    Ok(ctrlc::set_handler(|| {
        if INTERRUPTED.swap(true, Ordering::Relaxed) {
            std::process::exit(Outcome::Failure as i32);
        }
        eprintln!("\nStopping after this step, and keeping the best so far…");
    })?)
}

impl Observer for Watcher {
    fn on(&self, event: Event) {
        let show = |message, note, done: usize, total: usize| {
            self.bars.show(message, note, (done as u64, total as u64), false)
        };
        match event {
            Event::Working(message, done, total) => show(message, String::new(), done, total),
            Event::Step { step, steps, epoch, loss } => {
                show("Training", format!(", epoch {epoch}, loss {loss:.3}"), step, steps)
            }
            Event::Run { name, done, runs } => {
                self.bars.say(&format!("Run {} of {runs}: {name}", done + 1))
            }
            Event::Resumed { step } => self.bars.say(&format!("Resuming after step {step}.")),
            Event::Estimate { epoch, epochs_left } => {
                let (most, epoch) =
                    (HumanDuration(epoch * epochs_left as u32), HumanDuration(epoch));
                self.bars
                    .say(&format!("An epoch takes about {epoch}, so this run takes up to {most}."));
            }
            Event::Epoch(_) if self.is_brief => {}
            Event::Epoch(epoch) => {
                let Figures { macro_f1, accuracy, loss } = epoch.dev;
                self.bars.say(&format!(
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
