//! How long work reports progress, and learns that it is no longer wanted.

use std::fmt;

use anyhow::Result;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Task<'a> {
    /// Counted in bytes.
    Download(&'a str),
    Load(&'a str),
    Calibrate(&'a str),
    FitRoles(&'a str),
    Judge,
    Label,
    Index,
}

impl Task<'_> {
    /// It happens once, and may take minutes.
    pub fn is_slow(self) -> bool {
        matches!(self, Self::Download(_) | Self::Calibrate(_) | Self::FitRoles(_))
    }
}

impl fmt::Display for Task<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Download(name) => write!(formatter, "Downloading {name}"),
            Self::Load(name) => write!(formatter, "Loading {name}"),
            Self::Calibrate(name) => write!(formatter, "Calibrating {name}"),
            Self::FitRoles(name) => write!(formatter, "Fitting the role head on {name}"),
            Self::Index => write!(formatter, "Indexing the authorities"),
            Self::Label => write!(formatter, "Labelling roles"),
            Self::Judge => write!(formatter, "Checking answers"),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Progress<'a> {
    pub task: Task<'a>,
    pub done: u64,
    /// 0 if it is not known.
    pub total: u64,
}

/// A line from `irac train --supervised` to the server that started it.
#[derive(serde::Deserialize, serde::Serialize)]
pub enum TrainingReport {
    Progress {
        message: String,
        percentage: Option<u32>,
    },
    /// The run waits for a line on its stdin.
    Estimate(String),
    Warning(String),
    Result(String),
}

pub trait Watch: Send + Sync {
    fn progress(&self, progress: Progress);

    fn warn(&self, message: &str);

    /// From a plugin that is being developed.
    fn log(&self, _line: &str) {}

    /// `task` is what is being done, if the engine is busy with one.
    fn is_cancelled(&self, _task: Option<Task>) -> bool {
        false
    }
}

pub struct Unwatched;

impl Watch for Unwatched {
    fn progress(&self, _: Progress) {}

    fn warn(&self, _: &str) {}
}

impl dyn Watch + '_ {
    /// Reports progress, and fails with [`Cancelled`] if the task should stop.
    pub(crate) fn step(&self, task: Task, done: u64, total: u64) -> Result<()> {
        self.progress(Progress { task, done, total });
        if self.is_cancelled(Some(task)) { Err(Cancelled.into()) } else { Ok(()) }
    }
}

#[derive(Debug)]
pub struct Cancelled;

impl fmt::Display for Cancelled {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "cancelled")
    }
}

impl std::error::Error for Cancelled {}
