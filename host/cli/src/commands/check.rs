//! `irac check`

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::{Context, Result, ensure};
use irac_engine::{Annotations, Engine, Home, Run, SETTINGS_FILE};

use crate::options::Flags;
use crate::{
    Outcome,
    report::{self, Checked},
    terminal::{self, Bars},
};

#[derive(clap::Args)]
pub struct Arguments {
    /// Word (.docx), PDF, Markdown (.md) or plain text
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    /// Also give each sentence's role: as coloured text, or in JSON and SARIF as hints
    #[arg(long, value_enum)]
    show: Option<Show>,
    /// Write a copy of a Word file, with each finding as a comment
    #[arg(long, value_name = "OUT.docx")]
    annotate: Option<PathBuf>,
    /// Exit with status 1 if this code is found, such as answer/likely-incorrect
    #[arg(long, value_name = "CODE", value_delimiter = ',')]
    deny: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Sarif,
    Html,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Show {
    Roles,
}

pub fn run(arguments: Arguments, home: Home, flags: &Flags) -> Result<Outcome> {
    let engine = Engine::new(home)?;
    let codes: Vec<String> = engine.codes().into_iter().map(|code| code.id).collect();
    for denied in &arguments.deny {
        ensure!(
            codes.contains(denied),
            "no plugin has the code {denied}: the codes are {}",
            codes.join(", ")
        );
    }

    ensure!(
        arguments.annotate.is_none() || arguments.files.len() == 1,
        "--annotate takes one file at a time"
    );
    let original = arguments
        .annotate
        .as_ref()
        .map(|copy| report::word::prepare(&arguments.files[0], copy))
        .transpose()?;
    let show = arguments.show.or((arguments.format == Format::Html).then_some(Show::Roles));

    let (mut files, mut errors) = (Vec::new(), Vec::new());
    for path in &arguments.files {
        let errors_before = errors.len();
        match check(&engine, path, flags, show, &mut errors) {
            Ok(mut checked) => {
                if let Some((original, copy)) = original.as_ref().zip(arguments.annotate.as_ref()) {
                    errors.extend(report::word::write(&checked, original, copy).err());
                }
                if arguments.format == Format::Text {
                    report::roles::print(&checked)?;
                    report::text::print(&checked)?;
                } else if arguments.format != Format::Html {
                    checked.list_labels();
                }
                files.push(checked);
            }
            Err(error) => errors.push(error),
        }
        errors[errors_before..].iter().for_each(terminal::error);
    }
    match arguments.format {
        Format::Text => terminal::print(&report::summary(&files))?,
        Format::Html => terminal::print(&report::html::page(&files, &errors))?,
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
    let document = flags.document(&engine.home, path)?;
    let cannot_check = || format!("cannot check {}", path.display());
    let matter = flags.matter(&engine.home, Some(path))?;
    let mut settings = flags.settings(&engine.home, &matter).with_context(cannot_check)?;
    settings.file = Some(path.into());
    // The marks are worth having even if the corrections cannot be read.
    errors.extend(settings.learn(&matter, &flags.layer.tasks_with_models()).err());
    let (mut findings, mut annotations, mut failures) = (Vec::new(), Vec::new(), Vec::new());
    let (mut dismissed, mut hidden) = (0, 0);
    for plugin in engine.plugins.all() {
        let ran = plugin.and_then(|plugin| {
            let run = Run {
                engine,
                plugin: &plugin,
                document: &document,
                settings: &settings,
                watch: Arc::new(Bars::default()),
            };
            let report = run.check()?;
            findings.extend(report.findings);
            (dismissed, hidden) = (dismissed + report.dismissed, hidden + report.hidden);
            annotations.extend(show.map(|Show::Roles| run.annotate()).transpose()?);
            Ok(())
        });
        failures.extend(ran.err());
    }
    findings.sort_by_key(|finding| (finding.span.start, finding.span.end));
    let labels = Annotations::joined(annotations).labels;
    if show.is_some() && labels.is_empty() && failures.is_empty() {
        terminal::warning(&format!(
            "{} does not read as legal writing, so it has no roles",
            path.display()
        ));
    }
    if hidden > 0 {
        let file = matter.store.matter.join(SETTINGS_FILE);
        terminal::warning(&format!(
            "{} hides {hidden} of the findings in {}",
            file.display(),
            path.display()
        ));
    }
    // A missing runtime stops each plugin that needs a model.
    failures.dedup_by_key(|failure| format!("{failure:#}"));
    errors.extend(
        failures
            .into_iter()
            .map(|failure| failure.context(format!("cannot check all of {}", path.display()))),
    );
    Ok(Checked { path: path.into(), document, findings, dismissed, labels })
}
