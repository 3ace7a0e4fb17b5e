//! Findings for a person at a terminal.

use std::io::{self, Write};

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
        let place = file
            .document
            .page_at(finding.span.start)
            .map_or(format!(":{line}:{column}"), |page| format!(", page {}", page.number));
        let colour = match finding.severity {
            Severity::Error => RED,
            Severity::Warning => YELLOW,
            Severity::Information | Severity::Hint => AnsiColor::Cyan.on_default().bold(),
        };
        let (path, code) = (inert(&file.path.to_string_lossy()), &finding.code);
        writeln!(
            out,
            "{BOLD}{path}{place}{BOLD:#} {colour}{}[{code}]{colour:#} {}",
            finding.severity,
            inert(&finding.message)
        )?;
        writeln!(out, "{BOLD}{}{BOLD:#}", wrapped(&file.document.words(&finding.span), "  > "))?;
        let notes = finding.quoted(&file.document, Some(&index));
        for note @ (title, words) in &notes {
            // A quiz's options share their question and their passage.
            if previous_notes.contains(note) {
                writeln!(out, "  {DIM}{}: as above{DIM:#}", inert(title))?;
            } else {
                writeln!(out, "  {DIM}{}:{DIM:#}\n{}", inert(title), wrapped(words, "    "))?;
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
