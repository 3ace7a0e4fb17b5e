//! What the editor says that it can do.

use lsp_types::{
    ClientCapabilities,
    request::{InlayHintRefreshRequest, Request, SemanticTokensRefresh},
};

pub struct ClientTraits {
    pub shown_progress: bool,
    /// It takes colours from `irac/labels`, and not from semantic tokens.
    pub told_labels: bool,
    /// It puts a diagnostic and its passage in the hover by itself.
    pub showing_marks_in_hover: bool,
    /// The requests that make it ask for labels again.
    pub refreshed_by: Vec<&'static str>,
}

impl ClientTraits {
    pub fn of(capabilities: &ClientCapabilities) -> Self {
        let has = |extra: &str| {
            capabilities.experimental.as_ref().is_some_and(|extras| extras[extra] == true)
        };
        let told_labels = has("iracLabels");
        let workspace = capabilities.workspace.clone().unwrap_or_default();
        let refreshes = [
            (
                workspace.inlay_hint.and_then(|hints| hints.refresh_support),
                InlayHintRefreshRequest::METHOD,
            ),
            (
                workspace
                    .semantic_tokens
                    .and_then(|tokens| tokens.refresh_support)
                    .filter(|_| !told_labels),
                SemanticTokensRefresh::METHOD,
            ),
        ];
        Self {
            shown_progress: capabilities
                .window
                .as_ref()
                .is_some_and(|window| window.work_done_progress == Some(true)),
            told_labels,
            showing_marks_in_hover: has("iracDiagnosticsInHover"),
            refreshed_by: refreshes
                .into_iter()
                .filter(|(can, _)| *can == Some(true))
                .map(|(_, method)| method)
                .collect(),
        }
    }
}
