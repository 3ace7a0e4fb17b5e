//! The language server. One loop owns all state and never waits; checks run on another thread, on
//! snapshots, and a result that an edit has overtaken is dropped.

mod buffer;
mod marks;
mod progress;
mod server;
mod settings_files;
mod worker;

use anyhow::Result;
use irac_document::ColumnUnit;
use irac_engine::{Home, Layer};
use lsp_server::Connection;
use lsp_types::{
    HoverProviderCapability, InitializeParams, InitializeResult, PositionEncodingKind,
    ServerCapabilities, ServerInfo, TextDocumentSyncKind,
};

/// Serves on stdio. Returns false if the client said `exit` without `shutdown`.
pub fn serve(home: Home, flags: Layer) -> Result<bool> {
    let (connection, io_threads) = Connection::stdio();
    let (id, parameters) = match connection.initialize_start() {
        Err(error) if error.channel_is_disconnected() => return Ok(true),
        started => started?,
    };
    let parameters: InitializeParams = serde_json::from_value(parameters)?;
    let (encoding, unit) = negotiate_encoding(&parameters);
    let result = InitializeResult {
        capabilities: ServerCapabilities {
            position_encoding: Some(encoding),
            text_document_sync: Some(TextDocumentSyncKind::INCREMENTAL.into()),
            hover_provider: Some(HoverProviderCapability::Simple(true)),
            ..ServerCapabilities::default()
        },
        server_info: Some(ServerInfo {
            name: "irac".into(),
            version: Some(env!("CARGO_PKG_VERSION").into()),
        }),
    };
    connection.sender.send(lsp_server::Response::new_ok(id, result).into())?;
    let is_orderly = server::Server::run(connection, parameters, unit, home, flags);
    io_threads.join()?;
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
