//! Findings for a person at a terminal.

use std::{
    collections::BTreeMap,
    io::{self, Write},
};

use anstyle::{AnsiColor, Style};
use irac_document::LineIndex;
use irac_engine::Severity;

use super::{Checked, line_and_column};
use crate::terminal::{BOLD, RED, YELLOW, inert};

pub const WIDTH: usize = 96;
const DIM: Style = Style::new().dimmed();

/// A paragraph is often one very long line, so excerpts are wrapped as prose and not underlined.
fn wrapped(text: &str, indent: &str) -> String {
    textwrap::fill(
        &inert(text),
        textwrap::Options::new(WIDTH).initial_indent(indent).subsequent_indent(indent),
    )
}

pub fn print(file: &Checked) -> io::Result<()> {
    let out = &mut anstream::stdout();
    let index = LineIndex::new(&file.document.text);
    let mut previous_notes = Vec::new();
    for finding in &file.findings {
        let (line, column) = line_and_column(&index, finding.span.start);
        let colour = match finding.severity {
            Severity::Error => RED,
            Severity::Warning => YELLOW,
            Severity::Information | Severity::Hint => AnsiColor::Cyan.on_default().bold(),
        };
        let (path, code) = (inert(&file.path.to_string_lossy()), &finding.code);
        writeln!(
            out,
            "{BOLD}{path}:{line}:{column}{BOLD:#} {colour}{}[{code}]{colour:#} {}",
            finding.severity,
            inert(&finding.message)
        )?;
        writeln!(out, "{BOLD}{}{BOLD:#}", wrapped(&file.document.words(&finding.span), "  > "))?;
        let notes = finding.notes(&file.document);
        for note in &notes {
            let title = format!(
                "{} (line {})",
                inert(note.label),
                line_and_column(&index, note.span.start).0
            );
            // A quiz's options share their question and their passage.
            if previous_notes.contains(note) {
                writeln!(out, "  {DIM}{title}: as above{DIM:#}")?;
            } else {
                writeln!(out, "  {DIM}{title}:{DIM:#}\n{}", wrapped(&note.words, "    "))?;
            }
        }
        finding
            .fixes
            .iter()
            .try_for_each(|fix| writeln!(out, "  {DIM}Fix:{DIM:#} {}", inert(&fix.title)))?;
        writeln!(out)?;
        previous_notes = notes;
    }
    Ok(())
}

pub fn print_summary(files: &[Checked]) -> io::Result<()> {
    let mut counts = BTreeMap::new();
    for finding in files.iter().flat_map(|file| &file.findings) {
        *counts.entry(finding.code.as_str()).or_insert(0) += 1;
    }
    let counts: Vec<String> =
        counts.iter().map(|(code, count)| format!("{count} {code}")).collect();
    let mut found = if counts.is_empty() { "no findings".into() } else { counts.join(", ") };
    let dismissed: usize = files.iter().map(|file| file.dismissed).sum();
    if dismissed > 0 {
        found += &format!(" ({dismissed} dismissed)");
    }
    writeln!(
        io::stdout(),
        "Checked {} file{}: {found}.",
        files.len(),
        if files.len() == 1 { "" } else { "s" }
    )
}
