//! Training runs in a child `irac train`, so that a crash or a cancel never takes the marks with it.

use std::{
    env,
    io::{self, BufRead, BufReader, Write},
    path::Path,
    process::{Child, Command, Stdio},
    thread,
};

use anyhow::{Context, Result};
use crossbeam_channel::Sender;
use irac_classify::Task;
use irac_engine::{Layer, Matter, Settings};

use crate::{progress::Reporter, server::Event};

pub enum Job<'a> {
    /// Each task that has corrections, if none is named.
    Retrain(Option<Task>),
    /// Answers take the paper's recipe. For roles the default is both quicker and better.
    FineTune(Task, &'a Path),
}

pub struct Trainer {
    child: Child,
    pub reporter: Reporter,
    pub is_cancelled: bool,
}

impl Trainer {
    pub fn start(
        job: Job,
        matter: &Matter,
        (flags, settings): (&Layer, &Settings),
        reporter: Reporter,
        events: Sender<Event>,
    ) -> Result<Self> {
        let mut command = Command::new(env::current_exe()?);
        command
            .args(["train", "--supervised", "--device", &settings.device.to_string(), "--matter"])
            .arg(&matter.store.matter);
        match job {
            Job::Retrain(task) => {
                let models = flags
                    .answers
                    .model
                    .iter()
                    .filter(|_| task != Some(Task::Roles))
                    .chain(flags.roles.model.iter().filter(|_| task != Some(Task::Answers)));
                command
                    .args(models.map(|model| format!("--model={model}")))
                    .args(task.map(|task| task.to_string()))
            }
            Job::FineTune(task, file) => {
                let recipe = if task == Task::Answers { "ynu" } else { "default" };
                command
                    .args(["--switch", "--recipe", recipe, &task.to_string()])
                    .arg(std::path::absolute(file)?)
            }
        };
        // Away from the matter, where a folder may be named like a model.
        command.current_dir(env::current_exe()?.parent().context("irac is in no folder")?);
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .context("cannot start training")?;
        let (stdout, stderr) =
            child.stdout.take().zip(child.stderr.take()).context("training has no output")?;
        let complaint = thread::spawn(|| io::read_to_string(stderr).unwrap_or_default());
        thread::spawn(move || {
            let reports = BufReader::new(stdout)
                .lines()
                .map_while(Result::ok)
                .filter_map(|line| serde_json::from_str(&line).ok());
            reports.for_each(|report| events.send(Event::Training(report)).unwrap_or(()));
            events.send(Event::TrainingEnded(complaint.join().unwrap_or_default())).ok();
        });
        Ok(Self { child, reporter, is_cancelled: false })
    }

    /// After an estimate.
    pub fn go_on(&mut self) {
        self.child.stdin.as_mut().map(|stdin| stdin.write_all(b"\n"));
    }

    pub fn cancel(&mut self) {
        self.is_cancelled = true;
        self.child.kill().ok();
    }

    /// Once its output has ended.
    pub fn succeeded(&mut self) -> bool {
        // Waiting would first close its stdin, which it takes as an order to stop.
        let _stdin = self.child.stdin.take();
        self.child.wait().is_ok_and(|status| status.success())
    }
}
