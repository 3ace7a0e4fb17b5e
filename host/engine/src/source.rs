//! Reads users' files, within a limit of size.

use std::{fs::File, io::Read, path::Path};

use anyhow::{Context, Result, ensure};
use irac_document::{Container, Document, Encoding, Format, MAX_FILE_BYTES};
use itertools::Itertools;

pub fn read_bytes(path: &Path, max_bytes: usize) -> Result<Vec<u8>> {
    ensure!(!path.is_dir(), "it is a folder: name the files in it");
    let (file, mut bytes) = (File::open(path)?, Vec::new());
    // A pipe has no length.
    let is_small = file.metadata()?.len() <= max_bytes as u64
        && file.take(max_bytes as u64 + 1).read_to_end(&mut bytes)? <= max_bytes;
    ensure!(is_small, "it is larger than {} MiB: split it into parts", max_bytes >> 20);
    Ok(bytes)
}

pub fn read_text(path: &Path, max_bytes: usize) -> Result<String> {
    let read = || {
        let bytes = read_bytes(path, max_bytes)?;
        let is_text = Container::of(&bytes).is_ok_and(|container| container == Container::Text);
        ensure!(is_text, "it is a PDF or an office document: save it as UTF-8 text and try again");
        irac_document::decode(&bytes, None)
    };
    read().with_context(|| format!("cannot read {}", path.display()))
}

/// A file of rows, for training or scoring.
pub fn read_data<T>(file: &Path, parse: impl FnOnce(&str) -> Result<T>) -> Result<T> {
    const MAX_DATA_BYTES: usize = 512 << 20;
    parse(&read_text(file, MAX_DATA_BYTES)?)
        .with_context(|| format!("cannot use {}", file.display()))
}

pub fn read_document(path: &Path, encoding: Option<&'static Encoding>) -> Result<Document> {
    let read = || {
        let bytes = read_bytes(path, MAX_FILE_BYTES)?;
        let claims_more = path
            .extension()
            .is_some_and(|own| own.eq_ignore_ascii_case("docx") || own.eq_ignore_ascii_case("pdf"));
        ensure!(
            !claims_more || Container::of(&bytes)? != Container::Text,
            "it is damaged, or is not what its name says: get another copy"
        );
        Document::read(bytes, Format::of_path(path), encoding)
    };
    read().with_context(|| format!("cannot read {}", path.display()))
}

pub fn scanned_warning(path: &Path, document: &Document) -> Option<String> {
    const MOST_NAMED: usize = 20;
    let pages = &document.scanned_pages;
    let named = pages.iter().take(MOST_NAMED).join(", ")
        + if pages.len() > MOST_NAMED { ", …" } else { "" };
    (!pages.is_empty()).then(|| format!("{} has pages that are only pictures: {named}. If they are scanned text, run it through text recognition (OCR)", path.display()))
}

/// The URL standard leaves these in a path, and so do some editors. RFC 3986 forbids them.
pub fn escaped_uri(uri: &str) -> String {
    uri.replace('[', "%5B").replace(']', "%5D").replace('|', "%7C").replace('^', "%5E")
}
