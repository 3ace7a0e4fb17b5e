//! The progress of one check or training run, as the protocol has it.

use lsp_server::{Message, Notification, Request, RequestId, Response};
use lsp_types::{
    ProgressParams, ProgressParamsValue, ProgressToken, WorkDoneProgress, WorkDoneProgressBegin,
    WorkDoneProgressCreateParams, WorkDoneProgressEnd, WorkDoneProgressReport,
    notification::{self, Notification as _},
    request::{Request as _, WorkDoneProgressCreate},
};

#[derive(Clone)]
pub struct Status {
    pub message: String,
    pub percentage: Option<u32>,
    /// It may take minutes, so the user is told even if their editor shows no progress.
    pub is_slow: bool,
}

enum Stage {
    Hidden,
    /// A token may not be used until the client has accepted it.
    Requested(Status),
    Shown,
    Refused,
}

/// Each method returns the message to send, if any.
pub struct Reporter {
    name: String,
    stage: Stage,
}

impl Reporter {
    pub fn new(name: String, client_shows_progress: bool) -> Self {
        Self { name, stage: if client_shows_progress { Stage::Hidden } else { Stage::Refused } }
    }

    pub fn token(&self) -> ProgressToken {
        ProgressToken::String(self.name.clone())
    }

    pub fn report(&mut self, status: Status) -> Option<Message> {
        match &mut self.stage {
            Stage::Hidden => {
                self.stage = Stage::Requested(status);
                let parameters = WorkDoneProgressCreateParams { token: self.token() };
                Some(
                    Request::new(
                        self.name.clone().into(),
                        WorkDoneProgressCreate::METHOD.into(),
                        parameters,
                    )
                    .into(),
                )
            }
            Stage::Requested(latest) => {
                *latest = status;
                None
            }
            Stage::Shown => {
                Some(self.notification(WorkDoneProgress::Report(WorkDoneProgressReport {
                    cancellable: Some(true),
                    message: Some(status.message),
                    percentage: status.percentage,
                })))
            }
            Stage::Refused => None,
        }
    }

    pub fn on_response(&mut self, response: &Response) -> Option<Message> {
        let Stage::Requested(status) = &self.stage else { return None };
        if response.id != RequestId::from(self.name.clone()) {
            return None;
        }
        let begin = self.notification(WorkDoneProgress::Begin(WorkDoneProgressBegin {
            title: "irac".into(),
            cancellable: Some(true),
            message: Some(status.message.clone()),
            // A client may ignore later percentages if the first is missing.
            percentage: status.percentage.or(Some(0)),
        }));
        let accepted = response.response_result.is_ok();
        self.stage = if accepted { Stage::Shown } else { Stage::Refused };
        accepted.then_some(begin)
    }

    pub fn end(self) -> Option<Message> {
        matches!(self.stage, Stage::Shown)
            .then(|| self.notification(WorkDoneProgress::End(WorkDoneProgressEnd::default())))
    }

    fn notification(&self, progress: WorkDoneProgress) -> Message {
        let parameters =
            ProgressParams { token: self.token(), value: ProgressParamsValue::WorkDone(progress) };
        Notification::new(notification::Progress::METHOD.into(), parameters).into()
    }
}
