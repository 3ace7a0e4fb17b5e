//! Reads users' files, within a limit of size.

use std::{fs::File, io::Read, path::Path};

use anyhow::{Context, Result, bail, ensure};
use irac_document::{Document, Format, MAX_DOCUMENT_BYTES};

pub fn read_text(path: &Path, max_bytes: usize) -> Result<String> {
    let read = || {
        ensure!(!path.is_dir(), "it is a folder: name the files in it");
        let mut bytes = Vec::new();
        File::open(path)?.take(max_bytes as u64 + 1).read_to_end(&mut bytes)?;
        ensure!(
            bytes.len() <= max_bytes,
            "it is larger than {} MiB: split it into parts",
            max_bytes >> 20
        );
        if [b"%PDF-".as_slice(), b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"{\\rtf"]
            .iter()
            .any(|magic| bytes.starts_with(magic))
        {
            bail!("it is a PDF or an office document: save it as UTF-8 text and try again");
        }
        irac_document::decode(&bytes)
    };
    read().with_context(|| format!("cannot read {}", path.display()))
}

/// A file of rows, for training or scoring.
pub fn read_data<T>(file: &Path, parse: impl FnOnce(&str) -> Result<T>) -> Result<T> {
    const MAX_DATA_BYTES: usize = 512 << 20;
    parse(&read_text(file, MAX_DATA_BYTES)?)
        .with_context(|| format!("cannot use {}", file.display()))
}

pub fn read_document(path: &Path) -> Result<Document> {
    Document::parse(read_text(path, MAX_DOCUMENT_BYTES)?, Format::of_path(path))
        .with_context(|| format!("cannot read {}", path.display()))
}
