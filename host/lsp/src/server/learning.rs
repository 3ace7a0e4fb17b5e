//! Starts commands and training, and tells the user how they went.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use irac_classify::Task;
use irac_engine::{Matter, Settings, TrainingReport};
use lsp_server::{ErrorCode, Request, RequestId, Response};
use lsp_types::{
    ExecuteCommandParams, MessageActionItem, MessageType, ShowMessageRequestParams,
    request::{Request as _, ShowMessageRequest},
};
use serde_json::Value;

use super::{Server, requests::refusal, signed};
use crate::{
    buffer::Buffer,
    commands::{Argument, CANCEL_TRAINING, Done, Errand, FINE_TUNE, NO_MATTER, RETRAIN, STATUS},
    progress::Status,
    trainer::{Job, Trainer},
    uri::path_of,
};

const START: &str = "Start";

impl Server {
    /// The response is sent from here, or once the errand has run.
    pub(super) fn execute(
        &mut self,
        id: RequestId,
        ExecuteCommandParams { command, arguments, .. }: ExecuteCommandParams,
    ) -> serde_json::Result<()> {
        let argument: Argument = arguments
            .into_iter()
            .next()
            .map(serde_json::from_value)
            .transpose()?
            .unwrap_or_default();
        let home = &self.engine.home;
        let matter = argument
            .uri
            .as_ref()
            .and_then(path_of)
            .and_then(|path| Matter::of_document(home, &path));
        let loaded = Settings::load(home, matter.as_ref(), &[&self.flags, &self.editor_settings]);
        let done = match command.as_str() {
            CANCEL_TRAINING => {
                self.trainer.as_mut().map(Trainer::cancel).context("no training is running")
            }
            RETRAIN | FINE_TUNE => loaded
                .and_then(|settings| self.start_training(&command, &argument, matter, &settings)),
            _ => match loaded.or_else(|error| {
                if command == STATUS { Err(error) } else { Ok(Settings::default()) }
            }) {
                Ok(settings) => {
                    let buffer =
                        argument.uri.as_ref().and_then(|uri| self.buffers.get_mut(uri.as_str()));
                    let snapshot = buffer.map(Buffer::snapshot);
                    self.unfinished_errands += 1;
                    self.errands
                        .send(Errand { id, command, argument, matter, settings, snapshot })
                        .ok();
                    return Ok(());
                }
                Err(error) => Err(error),
            },
        };
        self.finish_command(id, done.map(|()| Done::Read(Value::Null)));
        Ok(())
    }

    pub(super) fn finish_command(&mut self, id: RequestId, done: Result<Done>) {
        self.unfinished_errands -= 1;
        let response = match done {
            Ok(Done::Read(value)) => Response::new_ok(id, value),
            Ok(Done::Changed(message)) => {
                self.check_all(Duration::ZERO);
                message.into_iter().for_each(|message| self.tell(MessageType::INFO, &message));
                Response::new_ok(id, ())
            }
            Err(error) => refusal(id, ErrorCode::RequestFailed, &signed(&format!("{error:#}"))),
        };
        self.send(Some(response.into()));
    }

    fn start_training(
        &mut self,
        command: &str,
        argument: &Argument,
        matter: Option<Matter>,
        settings: &Settings,
    ) -> Result<()> {
        ensure!(self.trainer.is_none(), "training is already running");
        let job = match command {
            RETRAIN => Job::Retrain(argument.task),
            _ => Job::FineTune(
                argument.task.unwrap_or(Task::Answers),
                argument.file.as_deref().context("it needs a file")?,
            ),
        };
        let reporter = self.reporter();
        self.trainer = Some(Trainer::start(
            job,
            &matter.context(NO_MATTER)?,
            (&self.flags, settings),
            reporter,
            self.events.clone(),
        )?);
        self.on_training(TrainingReport::Progress {
            message: "Starting to train".into(),
            percentage: None,
        });
        Ok(())
    }

    pub(super) fn on_training(&mut self, report: TrainingReport) {
        match report {
            TrainingReport::Progress { message, percentage } => {
                let status = Status { message, percentage, is_slow: false };
                let report =
                    self.trainer.as_mut().and_then(|trainer| trainer.reporter.report(status));
                self.send(report);
            }
            TrainingReport::Estimate(estimate) => {
                let actions = [START, "Cancel"].map(|title| MessageActionItem {
                    title: title.into(),
                    properties: Default::default(),
                });
                let question = ShowMessageRequestParams {
                    typ: MessageType::INFO,
                    message: format!("irac: {estimate}"),
                    actions: Some(actions.into()),
                };
                let id = RequestId::from(self.next_name());
                self.consent_request = Some(id.clone());
                self.send(Some(
                    Request::new(id, ShowMessageRequest::METHOD.into(), question).into(),
                ));
            }
            TrainingReport::Warning(message) => self.tell(MessageType::WARNING, &message),
            TrainingReport::Result(message) => {
                self.check_all(Duration::ZERO);
                self.tell(MessageType::INFO, &message);
            }
        }
    }

    pub(super) fn on_consent(&mut self, response: &Response) {
        let Some(trainer) =
            self.consent_request.take_if(|id| *id == response.id).and(self.trainer.as_mut())
        else {
            return;
        };
        if response.response_result.as_ref().is_ok_and(|choice| choice["title"] == START) {
            trainer.go_on()
        } else {
            trainer.cancel()
        }
    }

    pub(super) fn finish_training(&mut self, complaint: &str) {
        let Some(mut trainer) = self.trainer.take() else { return };
        self.consent_request = None;
        let (succeeded, is_cancelled) = (trainer.succeeded(), trainer.is_cancelled);
        self.send(trainer.reporter.end());
        let cause = complaint.trim().strip_prefix("error: ").unwrap_or("it stopped unexpectedly");
        match (succeeded || self.is_shut_down, is_cancelled) {
            (true, _) => {}
            (false, true) => self.tell(MessageType::INFO, "Training was cancelled."),
            (false, false) => self.tell(MessageType::ERROR, &format!("training failed: {cause}")),
        }
    }
}
