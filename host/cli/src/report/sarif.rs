//! SARIF 2.1.0.

use std::path::Path;

use irac_document::{Container, LineIndex, Span};
use irac_engine::{Engine, Severity, escaped_uri};
use serde_json::{Value, json};
use url::Url;

use super::{Checked, line_and_column};

pub fn log(engine: &Engine, files: &[Checked], errors: &[anyhow::Error]) -> Value {
    let rules = engine
        .codes()
        .into_iter()
        .map(|code| json!({ "id": code.id, "shortDescription": message(&code.summary) }));
    let notifications = errors
        .iter()
        .map(|error| json!({ "level": "error", "message": message(&format!("{error:#}")) }));
    json!({
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": { "name": "irac", "version": env!("CARGO_PKG_VERSION"), "rules": rules.collect::<Value>() } },
            "invocations": [{
                "executionSuccessful": errors.is_empty(),
                "toolExecutionNotifications": notifications.collect::<Value>(),
            }],
            "columnKind": "unicodeCodePoints",
            "newlineSequences": ["\r\n", "\n", "\r"],
            "results": files.iter().flat_map(results).collect::<Value>(),
        }],
    })
}

fn results(file: &Checked) -> Vec<Value> {
    let (index, uri) = (LineIndex::new(&file.document.text), uri(&file.path));
    let is_text = file.document.container == Container::Text;
    let physical = |span: &Span| {
        // Lines and columns of the text in a Word file or a PDF are not places in that file.
        if !is_text {
            return json!({ "artifactLocation": { "uri": uri }, "properties": { "text": file.document.text[span.clone()] } });
        }
        let [(start_line, start_column), (end_line, end_column)] =
            [span.start, span.end].map(|at| line_and_column(&index, at));
        json!({
            "artifactLocation": { "uri": uri },
            "region": {
                "startLine": start_line,
                "startColumn": start_column,
                "endLine": end_line,
                "endColumn": end_column,
                "snippet": { "text": file.document.text[span.clone()] },
            },
        })
    };
    let results = file.findings.iter().map(|finding| {
        let related = finding.places().enumerate();
        let related = related.map(|(id, (label, span))| json!({ "id": id, "physicalLocation": physical(span), "message": message(label) }));
        let sources = finding.sources.iter().map(|one| {
            let location = json!({ "artifactLocation": { "uri": self::uri(&one.file) } });
            json!({ "physicalLocation": location, "message": message(&format!("{}: {}", one.place(), one.words)) })
        });
        let fixes = finding.fixes.iter().filter(|fix| is_text && !fix.edits.is_empty()).map(|fix| {
            let replacements = fix.edits.iter().map(|(span, text)| json!({ "deletedRegion": physical(span)["region"], "insertedContent": { "text": text } }));
            let change = json!({ "artifactLocation": { "uri": uri }, "replacements": replacements.collect::<Value>() });
            json!({ "description": message(&fix.title), "artifactChanges": [change] })
        });
        json!({
            "ruleId": finding.code,
            "level": match finding.severity {
                Severity::Error => "error",
                Severity::Warning => "warning",
                Severity::Information | Severity::Hint => "note",
            },
            "message": message(&finding.message),
            "locations": [{ "physicalLocation": physical(&finding.span) }],
            "relatedLocations": related.chain(sources).collect::<Value>(),
            "fixes": fixes.collect::<Value>(),
            "properties": { "plugin": finding.plugin, "probability": finding.probability, "page": file.document.page_at(finding.span.start).map(|page| page.number) },
        })
    });
    results.collect()
}

/// Even in a plain message, SARIF takes brackets for a link and braces for a placeholder.
fn message(text: &str) -> Value {
    json!({ "text": text.replace('\\', "\\\\").replace('[', "\\[").replace(']', "\\]").replace('{', "{{").replace('}', "}}") })
}

/// A relative path stays relative, so that a viewer can find the file in its own checkout.
fn uri(path: &Path) -> String {
    let relative = || {
        Url::from_directory_path(std::env::current_dir().ok()?)
            .ok()?
            .make_relative(&absolute(path)?)
    };
    // RFC 3986 would take "Re:" for a scheme, and allows less in a path than the URL standard does.
    let uri = if path.is_relative() {
        relative().map(|uri| uri.replace(':', "%3A"))
    } else {
        absolute(path).map(String::from)
    };
    escaped_uri(&uri.unwrap_or_else(|| path.to_string_lossy().into()))
}

fn absolute(path: &Path) -> Option<Url> {
    Url::from_file_path(std::path::absolute(path).ok()?).ok()
}
