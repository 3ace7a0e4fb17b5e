//! Tells a file's format from its content, because a name can be wrong.

use anyhow::{Result, bail, ensure};
use encoding_rs::Encoding;

use crate::{Document, Format, docx, pdf};

pub const MAX_FILE_BYTES: usize = 256 << 20;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Container {
    Word,
    Pdf,
    Text,
}

impl Container {
    pub fn of(bytes: &[u8]) -> Result<Self> {
        const REMEDY: &str = "open it in Word, and save it as .docx";
        if bytes.starts_with(b"\xd0\xcf\x11\xe0") {
            let is_locked =
                memchr::memmem::find(bytes, b"E\0n\0c\0r\0y\0p\0t\0e\0d\0P\0").is_some();
            ensure!(!is_locked, "it is locked with a password: {REMEDY} with none");
            bail!("it is in Word's old .doc format: {REMEDY}");
        }
        ensure!(!bytes.starts_with(b"{\\rtf"), "it is in Rich Text Format: {REMEDY}");
        Ok(match bytes.trim_ascii_start() {
            [b'P', b'K', 3, 4, ..] => Self::Word,
            [b'%', b'P', b'D', b'F', b'-', ..] => Self::Pdf,
            _ => Self::Text,
        })
    }
}

/// A byte-order mark beats `encoding`, and is dropped. With neither, it is UTF-8.
pub fn decode(bytes: &[u8], encoding: Option<&'static Encoding>) -> Result<String> {
    let (text, used, is_malformed) = encoding.unwrap_or(encoding_rs::UTF_8).decode(bytes);
    ensure!(
        !is_malformed && !text.contains('\0'),
        "it is not {} text: save it as UTF-8",
        used.name()
    );
    Ok(text.into_owned())
}

impl Document {
    /// `format` and `encoding` are for a file that is text.
    pub fn read(
        bytes: Vec<u8>,
        format: Format,
        encoding: Option<&'static Encoding>,
    ) -> Result<Self> {
        let container = Container::of(&bytes)?;
        let read = match container {
            Container::Word => docx::read(&bytes),
            Container::Pdf => pdf::read(bytes),
            Container::Text => {
                let hint =
                    "or, if Word saved it as Plain Text, check it with --encoding windows-1252";
                let text = decode(&bytes, encoding).map_err(|error| {
                    if encoding.is_none() { anyhow::anyhow!("{error} {hint}") } else { error }
                })?;
                Self::parse(text, format)
            }
        };
        Ok(Self { container, ..read? })
    }
}
