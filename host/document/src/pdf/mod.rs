//! PDFs. hayro says where each letter is; words, lines, columns, notes and paragraphs are inferred.
//! Lengths are in points, from the top left of the page.

mod flow;
mod furniture;
mod lines;
mod notes;
mod words;

use std::{
    io::{self, Read},
    panic,
};

use anyhow::{Context, Result, bail, ensure};
use hayro_interpret::{
    InterpreterCache,
    hayro_syntax::{LoadPdfError, Pdf},
};
use itertools::Itertools;
use memchr::memmem;

use crate::{Document, MAX_DOCUMENT_BYTES};

const MAX_PAGES: usize = 5000;
/// Of each picture, and of all else together.
const MAX_UNPACKED_BYTES: u64 = 256 << 20;
/// Some programs pad a file after its last marker.
const TAIL_BYTES: usize = 4096;
/// A scanned page may carry a filing stamp.
const MOST_WORDS_ON_A_SCAN: usize = 20;

const DAMAGED: &str = "it is damaged or cut short: get another copy";

pub fn read(bytes: Vec<u8>) -> Result<Document> {
    // One bad file among the authorities must not take the server with it.
    panic::catch_unwind(|| read_pages(bytes)).unwrap_or_else(|cause| {
        ensure!(
            !cause.is::<words::Overfull>(),
            "it has more than {} words on one page",
            words::MOST_WORDS
        );
        bail!(DAMAGED)
    })
}

fn read_pages(bytes: Vec<u8>) -> Result<Document> {
    ensure!(
        memmem::find(&bytes[bytes.len().saturating_sub(TAIL_BYTES)..], b"%%EOF").is_some(),
        DAMAGED
    );
    limit_unpacked_size(&bytes)?;
    let pdf = match Pdf::new(bytes) {
        Err(LoadPdfError::Decryption(_)) => {
            bail!("it is locked with a password: open it, and save a copy with none")
        }
        pdf => pdf.ok().filter(|pdf| !pdf.pages().is_empty()).context(DAMAGED)?,
    };
    ensure!(
        pdf.pages().len() <= MAX_PAGES,
        "it has more than {MAX_PAGES} pages: split it into parts"
    );
    let (cache, mut sheets, mut letters) = (InterpreterCache::new(), Vec::new(), 0);
    for page in pdf.pages().iter() {
        let sheet = words::of_page(page, &cache);
        letters += sheet.words.iter().map(|word| word.text.len()).sum::<usize>();
        ensure!(
            letters <= MAX_DOCUMENT_BYTES,
            "it has more than {} MiB of text: split it into parts",
            MAX_DOCUMENT_BYTES >> 20
        );
        sheets.push(sheet);
    }
    let is_scanned = |sheet: &words::Sheet| {
        sheet.has_picture && sheet.words.len() <= MOST_WORDS_ON_A_SCAN || sheet.is_garbled
    };
    ensure!(
        !sheets.iter().all(|sheet| is_scanned(sheet) || sheet.words.is_empty()),
        "it is scanned, and has no text to read: run it through text recognition (OCR) first"
    );
    let scanned_pages = sheets.iter().positions(is_scanned).map(|at| at as u32 + 1).collect();
    let printed = furniture::remove(&mut sheets);
    Ok(Document { scanned_pages, ..flow::assemble(sheets, &printed)? })
}

/// hayro unpacks a stream whole, so each is first tried against the limit.
fn limit_unpacked_size(bytes: &[u8]) -> Result<()> {
    const DICTIONARY_BYTES: usize = 400;
    let mut room = MAX_UNPACKED_BYTES;
    for at in memmem::find_iter(bytes, b"stream").filter(|&at| !bytes[..at].ends_with(b"end")) {
        let before = &bytes[at.saturating_sub(DICTIONARY_BYTES)..at];
        let dictionary = &before[memmem::rfind(before, b" obj").unwrap_or(0)..];
        let mut stream: Box<dyn Read> = Box::new(bytes[at + "stream".len()..].trim_ascii_start());
        // A stream may be packed more than once.
        for _ in 0..memmem::find_iter(dictionary, b"/Fl").count().max(1) {
            stream = Box::new(flate2::read::ZlibDecoder::new(stream));
        }
        let mut stream = stream.take(room + 1);
        io::copy(&mut stream, &mut io::sink()).ok();
        ensure!(
            stream.limit() > 0,
            "it unpacks to more than {} MiB: split it into parts",
            MAX_UNPACKED_BYTES >> 20
        );
        if memmem::find(dictionary, b"/BitsPerComponent").is_none() {
            room = stream.limit() - 1;
        }
    }
    Ok(())
}

/// The commonest of the lengths, to half a point. Each comes with its weight.
fn usual(lengths: impl Iterator<Item = (f64, usize)>) -> Option<f64> {
    let weights = lengths
        .map(|(length, weight)| ((2.0 * length).round() as i64, weight))
        .into_grouping_map()
        .sum();
    weights
        .into_iter()
        .max_by_key(|&(length, weight)| (weight, -length))
        .map(|(length, _)| length as f64 / 2.0)
}
