//! A copy of a Word file, with each finding as a comment.

use std::{io::Write, path::Path};

use anyhow::{Context, Result, ensure};
use irac_document::{Comment, Container, MAX_FILE_BYTES};
use irac_engine::{Finding, read_bytes};

use super::Checked;

/// The input's bytes. It is called before the check, which may be long.
pub fn prepare(input: &Path, output: &Path) -> Result<Vec<u8>> {
    let bytes = read_bytes(input, MAX_FILE_BYTES)
        .with_context(|| format!("cannot read {}", input.display()))?;
    ensure!(
        Container::of(&bytes).is_ok_and(|container| container == Container::Word),
        "--annotate needs a .docx file, and {} is none: try --format html",
        input.display()
    );
    ensure!(
        !same_file::is_same_file(input, output).unwrap_or(false),
        "--annotate never overwrites its input: give the copy another name"
    );
    Ok(bytes)
}

pub fn write(file: &Checked, original: &[u8], output: &Path) -> Result<()> {
    let comment = |finding: &Finding| {
        let evidence = finding
            .quoted(&file.document, None)
            .into_iter()
            .map(|(title, words)| format!("\n{title}: “{words}”"));
        let fixes = finding.fixes.iter().map(|fix| format!("\n{}", fix.title));
        Comment {
            span: finding.span.clone(),
            text: format!(
                "{} ({}){}",
                finding.message,
                finding.code,
                evidence.chain(fixes).collect::<String>()
            ),
        }
    };
    let write = || {
        let annotated = irac_document::annotate(
            original,
            &file.findings.iter().map(comment).collect::<Vec<_>>(),
        )?;
        let mut draft = tempfile::NamedTempFile::new_in(
            std::path::absolute(output)?.parent().unwrap_or(output),
        )?;
        draft.write_all(&annotated)?;
        anyhow::Ok(draft.persist(output)?)
    };
    write().map(drop).with_context(|| format!("cannot write {}", output.display()))
}
