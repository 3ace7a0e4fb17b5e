//! Code actions. A correction is a command that carries the words it is about, so it does the same
//! thing however the document has changed since it was offered.

use irac_engine::{Correction, Fix, Label, Subject};
use lsp_types::{CodeAction, CodeActionKind, Command, TextEdit, Uri, WorkspaceEdit};
use serde_json::json;

use crate::{
    commands::CORRECT,
    marks::{Mark, Positions},
};

fn action(uri: &Uri, kind: CodeActionKind, title: String, correction: &Correction) -> CodeAction {
    let arguments = vec![json!({ "uri": uri, "correction": correction })];
    let command = Some(Command::new(title.clone(), CORRECT.into(), Some(arguments)));
    CodeAction { title, kind: Some(kind), command, ..CodeAction::default() }
}

/// `current` is a label that need not be offered again.
fn corrections(subject: &Subject, current: &str) -> Vec<(String, Correction)> {
    match subject {
        Subject::Answer { question, candidate, law } => [(true, "correct"), (false, "incorrect")]
            .map(|(correct, word)| {
                let correction = Correction::Answer {
                    question: question.clone(),
                    text: candidate.clone(),
                    law: law.clone(),
                    correct,
                };
                (format!("Mark this answer {word}"), correction)
            })
            .into(),
        Subject::Sentence { text, labels } => {
            let change = |label: &String| {
                (
                    format!("Change this sentence's role to {label}"),
                    Correction::Role { text: text.clone(), label: label.clone() },
                )
            };
            labels.iter().filter(|label| *label != current).map(change).collect()
        }
    }
}

pub fn fixes(uri: &Uri, mark: &Mark, positions: &Positions) -> Vec<CodeAction> {
    let action = |Fix { title, edits }: &Fix| {
        let edits =
            edits.iter().map(|(span, text)| TextEdit::new(positions.range(span), text.clone()));
        CodeAction {
            title: title.clone(),
            kind: Some(CodeActionKind::QUICKFIX),
            diagnostics: Some(vec![mark.diagnostic(uri, positions)]),
            edit: Some(WorkspaceEdit::new([(uri.clone(), edits.collect())].into())),
            ..CodeAction::default()
        }
    };
    mark.fixes.iter().map(action).collect()
}

pub fn of_mark(uri: &Uri, mark: &Mark) -> Vec<CodeAction> {
    let own = mark.subject.iter().flat_map(|subject| corrections(subject, ""));
    let all = own.chain([("Dismiss this finding".into(), mark.dismissal.clone())]);
    all.map(|(title, correction)| action(uri, CodeActionKind::QUICKFIX, title, &correction))
        .collect()
}

pub fn of_label(uri: &Uri, label: &Label) -> Vec<CodeAction> {
    let all = label.subject.iter().flat_map(|subject| corrections(subject, &label.name));
    all.map(|(title, correction)| action(uri, CodeActionKind::REFACTOR_REWRITE, title, &correction))
        .collect()
}
