//! What the user sees on stderr: progress, warnings and errors.

use std::{
    io::{self, Write},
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

pub fn print_json(value: &impl serde::Serialize) -> Result<()> {
    Ok(writeln!(io::stdout(), "{}", serde_json::to_string_pretty(value)?)?)
}

/// One bar at a time, cleared when this is dropped.
#[derive(Default)]
pub struct Bars(Mutex<Option<ProgressBar>>);

impl Watch for Bars {
    fn progress(&self, Progress { task, done, total }: Progress) {
        let (message, mut current) =
            (task.to_string(), self.0.lock().unwrap_or_else(PoisonError::into_inner));
        current.take_if(|bar| bar.message() != message);
        let bar = current.get_or_insert_with(|| {
            let bar = ProgressBar::no_length()
                .with_message(message)
                .with_finish(ProgressFinish::AndClear);
            if bar.is_hidden() && matches!(task, Task::Download(_) | Task::Calibrate(_)) {
                eprintln!("{task}…");
            }
            bar.enable_steady_tick(Duration::from_millis(100));
            bar
        });
        if bar.length() != Some(total) {
            let template = match (task, total) {
                (_, 0) => "{spinner} {msg} ({elapsed})",
                (Task::Download(_), _) => "{msg} {wide_bar} {bytes}/{total_bytes}, {eta} left",
                _ => "{msg} {wide_bar} {percent}%, {eta} left",
            };
            bar.set_style(ProgressStyle::with_template(template).expect("a valid template"));
            bar.set_length(total);
        }
        bar.set_position(done);
    }
}
