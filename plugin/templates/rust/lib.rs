//! Marks wordy phrases. `.irac/wit/plugin.wit` documents all that a plugin can see and do.

use irac_plugin::{
    Code, Description, Document, Finding, Plugin, Severity, Text, pattern,
    settings::{self, Setting, Value},
};

const WORDY: &str = "my-plugin/wordy";

struct Wordy;

irac_plugin::plugin!(Wordy);

impl Plugin for Wordy {
    fn describe() -> Description {
        let allowed = Setting::new("allowed", "Phrases to leave alone", Value::Texts(Vec::new()));
        Description {
            codes: vec![Code::new(WORDY, "A phrase that has a plainer word")],
            settings: vec![allowed],
            ..irac_plugin::description!()
        }
    }

    fn check(document: &Document) -> Vec<Finding> {
        let allowed = settings::texts("allowed");
        let mut findings = Vec::new();
        for block in document.running_text() {
            for phrase in Text::whole(block).matches(pattern!(r"\b(prior|pursuant) to\b")) {
                if allowed.iter().any(|allowed| allowed == phrase.as_str()) {
                    continue;
                }
                let plain = if phrase.as_str() == "prior to" { "before" } else { "under" };
                let message = format!("“{plain}” is plainer.");
                let finding = Finding::new(phrase.span(), WORDY, Severity::Information, message);
                findings.push(finding.with_fix(phrase.span(), plain));
            }
        }
        findings
    }
}
