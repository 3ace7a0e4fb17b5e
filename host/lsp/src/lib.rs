//! The language server. One loop owns all state and never waits; checks run on other threads, on
//! snapshots, and a result that an edit has overtaken is dropped.

mod actions;
mod buffer;
mod client;
mod commands;
mod labels;
mod lane;
mod marks;
mod progress;
mod server;
mod trainer;
mod uri;
mod watched_files;
mod worker;

use anyhow::{Result, anyhow};
use irac_document::ColumnUnit;
use irac_engine::{Home, Layer};
use lsp_server::Connection;
use lsp_types::{
    DocumentSymbolOptions, ExecuteCommandOptions, HoverProviderCapability, InitializeParams,
    InitializeResult, OneOf, PositionEncodingKind, SemanticTokensFullOptions,
    SemanticTokensOptions, ServerCapabilities, ServerInfo, TextDocumentSyncKind,
};

/// Serves on stdio. Returns false if the client said `exit` without `shutdown`.
pub fn serve(home: Home, flags: Layer) -> Result<bool> {
    let (connection, io_threads) = Connection::stdio();
    let (id, mut sent) = match connection.initialize_start() {
        Ok(started) => started,
        Err(error) => return Ok(error.channel_is_disconnected()),
    };
    // The rest is not needed, so a flaw in it must not stop the server.
    let [capabilities, options] = ["/capabilities", "/initializationOptions"]
        .map(|field| sent.pointer_mut(field).map(serde_json::Value::take));
    let parameters = InitializeParams {
        capabilities: serde_json::from_value(capabilities.unwrap_or_default())?,
        initialization_options: options,
        ..InitializeParams::default()
    };
    let (encoding, unit) = negotiate_encoding(&parameters);
    let takes_tokens = !client::ClientTraits::of(&parameters.capabilities).told_labels;
    let tokens = SemanticTokensOptions {
        legend: labels::legend(),
        full: Some(SemanticTokensFullOptions::Bool(true)),
        ..SemanticTokensOptions::default()
    };
    let result = InitializeResult {
        capabilities: ServerCapabilities {
            position_encoding: Some(encoding),
            text_document_sync: Some(TextDocumentSyncKind::INCREMENTAL.into()),
            hover_provider: Some(HoverProviderCapability::Simple(true)),
            definition_provider: Some(OneOf::Left(true)),
            code_action_provider: Some(true.into()),
            execute_command_provider: Some(ExecuteCommandOptions {
                commands: commands::ALL.map(String::from).into(),
                ..ExecuteCommandOptions::default()
            }),
            inlay_hint_provider: Some(OneOf::Left(true)),
            document_symbol_provider: Some(OneOf::Right(DocumentSymbolOptions {
                label: Some("irac".into()),
                work_done_progress_options: Default::default(),
            })),
            semantic_tokens_provider: takes_tokens.then(|| tokens.into()),
            ..ServerCapabilities::default()
        },
        server_info: Some(ServerInfo {
            name: "irac".into(),
            version: Some(env!("CARGO_PKG_VERSION").into()),
        }),
    };
    connection.sender.send(lsp_server::Response::new_ok(id, result).into())?;
    let is_orderly = server::Server::run(connection, parameters, unit, home, flags);
    // The library's own message quotes what it could not read, which may be a whole document.
    io_threads
        .join()
        .map_err(|error| anyhow!("cannot go on talking to the editor: {}", error.kind()))?;
    Ok(is_orderly)
}

/// The first that the client offers. Every client knows UTF-16.
fn negotiate_encoding(parameters: &InitializeParams) -> (PositionEncodingKind, ColumnUnit) {
    let utf16 = (PositionEncodingKind::UTF16, ColumnUnit::Utf16);
    let known = [
        (PositionEncodingKind::UTF8, ColumnUnit::Byte),
        utf16.clone(),
        (PositionEncodingKind::UTF32, ColumnUnit::Character),
    ];
    let mut offered = parameters
        .capabilities
        .general
        .iter()
        .flat_map(|general| &general.position_encodings)
        .flatten();
    offered.find_map(|offer| known.iter().find(|(kind, _)| kind == offer).cloned()).unwrap_or(utf16)
}
