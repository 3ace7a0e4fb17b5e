//! `irac check`

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::{Context, Result, ensure};
use irac_engine::{Engine, Home, read_document};

use crate::options::Flags;
use crate::{
    Outcome,
    report::{self, Checked},
    terminal::{self, Bars},
};

#[derive(clap::Args)]
pub struct Arguments {
    /// Markdown (.md) or plain text
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    /// Also give each sentence's role: as coloured text, or in JSON and SARIF as hints
    #[arg(long, value_enum)]
    show: Option<Show>,
    /// Exit with status 1 if this code is found, such as answer/likely-incorrect
    #[arg(long, value_name = "CODE", value_delimiter = ',')]
    deny: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Sarif,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Show {
    Roles,
}

pub fn run(arguments: Arguments, home: Home, flags: &Flags) -> Result<Outcome> {
    let engine = Engine::new(home)?;
    let codes: Vec<&str> = engine.codes().map(|code| code.id.as_str()).collect();
    for denied in &arguments.deny {
        ensure!(
            codes.contains(&denied.as_str()),
            "no plugin has the code {denied}: the codes are {}",
            codes.join(", ")
        );
    }

    let (mut files, mut errors) = (Vec::new(), Vec::new());
    for path in &arguments.files {
        let errors_before = errors.len();
        match check(&engine, path, flags, arguments.show, &mut errors) {
            Ok(mut checked) => {
                if arguments.format == Format::Text {
                    report::roles::print(&checked)?;
                    report::text::print(&checked)?;
                } else {
                    checked.list_labels();
                }
                files.push(checked);
            }
            Err(error) => errors.push(error),
        }
        errors[errors_before..].iter().for_each(terminal::error);
    }
    match arguments.format {
        Format::Text => report::text::print_summary(&files)?,
        Format::Json => terminal::print_json(&report::json::findings(&files))?,
        Format::Sarif => terminal::print_json(&report::sarif::log(&engine, &files, &errors))?,
    }
    let is_denied = files
        .iter()
        .flat_map(|file| &file.findings)
        .any(|finding| arguments.deny.contains(&finding.code));
    Ok(match (errors.is_empty(), is_denied) {
        (false, _) => Outcome::Failure,
        (true, true) => Outcome::Denied,
        (true, false) => Outcome::Success,
    })
}

fn check(
    engine: &Arc<Engine>,
    path: &Path,
    flags: &Flags,
    show: Option<Show>,

    errors: &mut Vec<anyhow::Error>,
) -> Result<Checked> {
    let document = read_document(path)?;
    let cannot_check = || format!("cannot check {}", path.display());
    let matter = flags.matter(&engine.home, Some(path))?;
    let mut settings = flags.settings(&engine.home, &matter).with_context(cannot_check)?;
    // The marks are worth having even if the corrections cannot be read.
    errors.extend(settings.learn(&matter, &flags.layer.tasks_with_models()).err());
    let report =
        engine.check(&document, &settings, Arc::new(Bars::default())).with_context(cannot_check)?;
    let annotate = |Show::Roles| engine.annotate(&document, &settings, Arc::new(Bars::default()));
    let shown = show.map(annotate).transpose().with_context(cannot_check)?.unwrap_or_default();
    if show.is_some() && shown.labels.is_empty() && shown.failures.is_empty() {
        terminal::warning(&format!(
            "{} does not read as legal writing, so it has no roles",
            path.display()
        ));
    }
    let failures = report.failures.into_iter().chain(shown.failures);
    errors.extend(failures.map(|failure| failure.context(path.display().to_string())));
    Ok(Checked {
        path: path.into(),
        document,
        findings: report.findings,
        dismissed: report.dismissed,
        labels: shown.labels,
    })
}
