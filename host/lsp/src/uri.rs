//! Between files and the protocol's URIs.

use std::path::{Path, PathBuf};

use irac_engine::escaped_uri;
use lsp_types::Uri;
use serde_json::Value;

/// Makes the document's URI in a message's parameters one that can be read.
pub fn escape_in(parameters: &mut Value) {
    if let Some(Value::String(uri)) = parameters.pointer_mut("/textDocument/uri") {
        *uri = escaped_uri(uri);
    }
}

pub fn uri_of(path: &Path) -> Option<Uri> {
    escaped_uri(url::Url::from_file_path(path).ok()?.as_str()).parse().ok()
}

/// None for an untitled buffer.
pub fn path_of(uri: &Uri) -> Option<PathBuf> {
    let url = url::Url::parse(uri.as_str()).ok().filter(|url| url.scheme() == "file")?;
    url.to_file_path().ok().filter(|path| path.file_name().is_some())
}
