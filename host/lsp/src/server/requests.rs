//! Answers requests from what is already known. One that needs labels still to come waits for them.

use std::sync::atomic::Ordering;

use lsp_server::{ErrorCode, Request, RequestId, Response};
use lsp_types::{
    CodeActionParams, CodeActionTriggerKind, ExecuteCommandParams, HoverParams, InlayHintParams,
    TextDocumentIdentifier, TextDocumentPositionParams,
    request::{self as requests, Request as _},
};
use serde::Deserialize;
use serde_json::{Value, from_value, json};

use super::Server;
use crate::{buffer::Buffer, labels, lane::Pass, marks::Positions};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct AboutDocument {
    text_document: TextDocumentIdentifier,
}

pub fn refusal(id: RequestId, code: ErrorCode, message: &str) -> Response {
    Response::new_err(id, code as i32, message.into())
}

impl Server {
    /// None if the answer will come later.
    pub(super) fn answer(&mut self, request: Request) -> Option<Response> {
        let (id, method) = (request.id.clone(), request.method.clone());
        let result = match method.as_str() {
            // Neovim 0.11 sends it twice.
            requests::Shutdown::METHOD => {
                self.is_shut_down = true;
                self.buffers
                    .keys()
                    .cloned()
                    .collect::<Vec<_>>()
                    .iter()
                    .for_each(|uri| self.close(uri));
                self.running
                    .values()
                    .for_each(|running| running.control.aborted.store(true, Ordering::Relaxed));
                self.trainer.iter_mut().for_each(|trainer| trainer.cancel());
                Ok(Some(Value::Null))
            }
            _ if self.is_shut_down => {
                return Some(refusal(id, ErrorCode::InvalidRequest, "the server is shut down"));
            }
            requests::HoverRequest::METHOD => from_value(request.params).map(
                |HoverParams { text_document_position_params: at, .. }| {
                    let buffer = self.buffers.get(at.text_document.uri.as_str());
                    Some(json!(buffer.and_then(|buffer| buffer.hover(
                        at.position,
                        self.unit,
                        !self.client_is.showing_marks_in_hover
                    ))))
                },
            ),
            requests::GotoDefinition::METHOD => {
                from_value(request.params).map(|at: TextDocumentPositionParams| {
                    let buffer = self.buffers.get(at.text_document.uri.as_str());
                    Some(json!(buffer.and_then(|buffer| buffer.definition(at.position, self.unit))))
                })
            }
            requests::CodeActionRequest::METHOD => {
                from_value(request.params).map(|asked| Some(self.code_actions(asked)))
            }
            requests::ExecuteCommand::METHOD => from_value::<ExecuteCommandParams>(request.params)
                .and_then(|asked| self.execute(id.clone(), asked))
                .map(|()| None),
            requests::InlayHintRequest::METHOD
            | requests::SemanticTokensFullRequest::METHOD
            | requests::DocumentSymbolRequest::METHOD => self.about_labels(request),
            _ => {
                return Some(refusal(
                    id,
                    ErrorCode::MethodNotFound,
                    &format!("irac has no {method}"),
                ));
            }
        };
        match result {
            Ok(result) => result.map(|result| Response::new_ok(id, result)),
            // serde's own message would quote the value, which may be the document's text.
            Err(_) => {
                Some(refusal(id, ErrorCode::InvalidParams, &format!("the {method} is malformed")))
            }
        }
    }

    fn code_actions(
        &self,
        CodeActionParams { text_document, range, context, .. }: CodeActionParams,
    ) -> Value {
        // Every sentence has a role, and a light bulb on each would be noise.
        let with_roles = context.trigger_kind != Some(CodeActionTriggerKind::AUTOMATIC);
        let buffer = self.buffers.get(text_document.uri.as_str());
        let mut actions =
            buffer.map(|buffer| buffer.actions(range, self.unit, with_roles)).unwrap_or_default();
        if let Some(only) = context.only {
            actions.retain(|action| {
                action.kind.iter().any(|kind| {
                    only.iter().any(|wanted| kind.as_str().starts_with(wanted.as_str()))
                })
            });
        }
        json!(actions)
    }

    fn about_labels(&mut self, request: Request) -> serde_json::Result<Option<Value>> {
        let uri = AboutDocument::deserialize(&request.params)?.text_document.uri;
        let is_pending = self.is_pending(Pass::Labels, uri.as_str());
        let Some(buffer) = self.buffers.get_mut(uri.as_str()) else { return Ok(Some(Value::Null)) };
        if is_pending {
            buffer.waiting.push(request);
            return Ok(None);
        }
        let (text, annotations) = (&buffer.text, buffer.annotations());
        let positions = &Positions::new(text, self.unit);
        Ok(Some(match request.method.as_str() {
            requests::InlayHintRequest::METHOD => json!(labels::inlay_hints(
                &annotations.labels,
                positions,
                from_value::<InlayHintParams>(request.params)?.range
            )),
            requests::SemanticTokensFullRequest::METHOD => {
                json!(labels::semantic_tokens(&annotations.labels, text, positions))
            }
            _ => json!(labels::symbols(
                &mut &annotations.outline[..],
                &(0..text.len()),
                0,
                positions
            )),
        }))
    }

    /// Turns away those of a buffer's waiting requests that `is_meant` picks.
    pub(super) fn refuse_waiting(
        &mut self,
        code: ErrorCode,
        is_meant: impl Fn(&Buffer, &Request) -> bool,
    ) {
        let mut refused = Vec::new();
        for buffer in self.buffers.values_mut() {
            let (meant, rest): (Vec<_>, _) = std::mem::take(&mut buffer.waiting)
                .into_iter()
                .partition(|request| is_meant(buffer, request));
            buffer.waiting = rest;
            refused.extend(meant);
        }
        refused.into_iter().for_each(|request| {
            self.send(Some(refusal(request.id, code, "it is no longer wanted").into()))
        });
    }
}
