//! A plugin's tests: documents in which each expected finding is written `[[code: words]]`, or
//! `[[code: words => the words after its first fix]]`.

use std::{
    path::Path,
    sync::{Arc, LazyLock},
};

use anyhow::{Result, ensure};
use irac_document::{ColumnUnit, Document, Format, LineIndex, MAX_DOCUMENT_BYTES, Span};
use irac_engine::{Engine, Finding, Run, authorities, plugins::LoadedPlugin, read_text};
use regex::Regex;

use crate::{
    Outcome,
    options::Flags,
    terminal::{self, Bars},
};

static EXPECTATION: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?s)\[\[([a-z0-9-]+/[a-z0-9-]+): (.*?\]*)\]\]").expect("a valid pattern")
});

struct Expected {
    code: String,
    span: Span,
    fixed: Option<String>,
}

fn parse(fixture: &str) -> (String, Vec<Expected>) {
    let (mut text, mut expected, mut read) = (String::new(), Vec::new(), 0);
    for found in EXPECTATION.captures_iter(fixture) {
        let (words, fixed) = found[2]
            .split_once(" => ")
            .map_or((&found[2], None), |(words, fixed)| (words, Some(fixed.into())));
        text += &fixture[read..found.get_match().start()];
        expected.push(Expected {
            code: found[1].into(),
            span: text.len()..text.len() + words.len(),
            fixed,
        });
        text += words;
        read = found.get_match().end();
    }
    (text + &fixture[read..], expected)
}

/// None if it has no fix, or one that reaches outside the marked words.
fn fixed(finding: &Finding, text: &str) -> Option<String> {
    let (mut words, start) = (text[finding.span.clone()].to_owned(), finding.span.start);
    for (span, replacement) in finding.fixes.first()?.edits.iter().rev() {
        (span.end <= finding.span.end).then_some(())?;
        words.replace_range(span.start.checked_sub(start)?..span.end - start, replacement);
    }
    Some(words)
}

/// Each with its place.
fn faults(text: &str, expected: &[Expected], mut findings: Vec<Finding>) -> Vec<(usize, String)> {
    let mut faults = Vec::new();
    for Expected { code, span, fixed: wanted } in expected {
        let found =
            findings.iter().position(|finding| finding.code == *code && finding.span == *span);
        let fault = match (found.map(|at| fixed(&findings.remove(at), text)), wanted) {
            (None, _) => format!("missing {code} on {:?}", &text[span.clone()]),
            (Some(None), Some(_)) => format!("{code} has no fix within its words"),
            (Some(Some(given)), Some(wanted)) if given != *wanted => {
                format!("the fix gives {given:?}, not {wanted:?}")
            }
            _ => continue,
        };
        faults.push((span.start, fault));
    }
    let unexpected = |Finding { span, code, message, .. }| {
        (span.start, format!("unexpected {code} on {:?}: {message}", &text[span]))
    };
    faults.extend(findings.into_iter().map(unexpected));
    faults.sort_by_key(|(at, _)| *at);
    faults
}

pub fn run(
    folder: &Path,
    plugin: &LoadedPlugin,
    engine: &Arc<Engine>,
    flags: &Flags,
) -> Result<Outcome> {
    let entries = walkdir::WalkDir::new(folder)
        .sort_by_file_name()
        .into_iter()
        .flatten()
        .map(walkdir::DirEntry::into_path);
    let files: Vec<_> = entries
        .filter(|file| {
            !file
                .strip_prefix(folder)
                .is_ok_and(|file| file.iter().any(|part| part == authorities::FOLDER))
                && file.extension().is_some_and(|extension| extension == "md" || extension == "txt")
        })
        .collect();
    ensure!(!files.is_empty(), "{} has no .md or .txt files to test with", folder.display());
    let mut failed = 0;
    for file in &files {
        let test = || {
            let (text, expected) = parse(&read_text(file, MAX_DOCUMENT_BYTES)?);
            let document = &Document::parse(text, Format::of_path(file))?;
            let settings =
                &flags.settings(&engine.home, &flags.matter(&engine.home, Some(file))?)?;
            let report =
                Run { engine, plugin, document, settings, watch: Arc::new(Bars::default()) }
                    .check()?;
            let index = LineIndex::new(&document.text);
            let placed = |(at, fault)| {
                format!("\n  line {}: {fault}", index.position(at, ColumnUnit::Byte).line + 1)
            };
            anyhow::Ok(
                faults(&document.text, &expected, report.findings)
                    .into_iter()
                    .map(placed)
                    .collect::<String>(),
            )
        };
        let faults = test().unwrap_or_else(|error| format!("\n  {error:#}"));
        failed += usize::from(!faults.is_empty());
        terminal::print(&format!(
            "{} {}{faults}",
            if faults.is_empty() { "ok    " } else { "FAILED" },
            file.display()
        ))?;
    }
    terminal::print(&format!("{} passed, {failed} failed.", files.len() - failed))?;
    Ok(if failed == 0 { Outcome::Success } else { Outcome::Denied })
}
