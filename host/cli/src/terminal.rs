//! What the user sees on stderr: progress, warnings and errors.

use std::{
    collections::BTreeSet,
    io::{self, IsTerminal, Write},
    sync::{Mutex, PoisonError},
    time::Duration,
};

use anstyle::{AnsiColor, Style};
use anyhow::Result;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use irac_engine::{Progress, Task, Watch};

pub const BOLD: Style = Style::new().bold();
pub const RED: Style = AnsiColor::Red.on_default().bold();
pub const YELLOW: Style = AnsiColor::Yellow.on_default().bold();

/// Text from a document or a plugin must not be able to drive the terminal.
pub fn inert(text: &str) -> String {
    text.replace(|character: char| character.is_control() && character != '\n', "\u{fffd}")
}

pub fn error(error: &anyhow::Error) {
    anstream::eprintln!("{RED}error:{RED:#} {}", inert(format!("{error:#}").trim_end()));
}

pub fn warning(message: &str) {
    anstream::eprintln!("{YELLOW}warning:{YELLOW:#} {}", inert(message));
}

/// For what would otherwise be said of every file in a run.
pub fn warning_once(message: &str) {
    static SAID: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
    if SAID.lock().is_ok_and(|mut said| said.insert(message.into())) {
        warning(message);
    }
}

pub fn print(line: &str) -> Result<()> {
    Ok(writeln!(io::stdout(), "{}", inert(line))?)
}

pub fn print_json(value: &impl serde::Serialize) -> Result<()> {
    Ok(writeln!(io::stdout(), "{}", serde_json::to_string_pretty(value)?)?)
}

/// One bar at a time, cleared when this is dropped.
#[derive(Default)]
pub struct Bars(Mutex<Option<ProgressBar>>);

impl Bars {
    /// `message` names the bar, and `note` is what changes from one step to the next.
    pub fn show(&self, message: &str, note: String, (done, total): (u64, u64), in_bytes: bool) {
        let mut current = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        current.take_if(|bar| {
            bar.prefix() != message || bar.length() != Some(total) || bar.position() > done
        });
        let bar = current.get_or_insert_with(|| {
            let template = match (total, in_bytes) {
                (0, _) => "{spinner} {prefix} ({elapsed})",
                (_, true) => "{prefix} {wide_bar} {bytes}/{total_bytes}, {eta} left",
                (_, false) => "{prefix}{msg} {wide_bar} {percent}%, {eta} left",
            };
            let style = ProgressStyle::with_template(template).expect("a valid template");
            let bar = ProgressBar::new(total)
                .with_style(style)
                .with_prefix(message.to_owned())
                .with_position(done);
            bar.reset_eta();
            bar.enable_steady_tick(Duration::from_millis(100));
            bar.with_finish(ProgressFinish::AndClear)
        });
        bar.set_message(note);
        bar.set_position(done);
    }

    /// Prints a line above the bar.
    pub fn say(&self, line: &str) {
        let current = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        current
            .clone()
            .unwrap_or_else(ProgressBar::hidden)
            .suspend(|| eprintln!("{}", inert(line)));
    }

    pub fn clear(&self) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).take();
    }
}

impl Watch for Bars {
    fn warn(&self, message: &str) {
        self.clear();
        warning_once(message);
    }

    fn log(&self, line: &str) {
        self.say(line);
    }

    fn progress(&self, Progress { task, done, total }: Progress) {
        let message = task.to_string();
        let is_new = self
            .0
            .lock()
            .is_ok_and(|current| current.as_ref().is_none_or(|bar| bar.prefix() != message));
        if is_new && !io::stderr().is_terminal() && task.is_slow() {
            self.say(&format!("{message}…"));
        }
        self.show(&message, String::new(), (done, total), matches!(task, Task::Download(_)));
    }
}
