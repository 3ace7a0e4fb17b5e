//! Codes that the user has switched off or given another severity, everywhere or in one passage.

use std::collections::BTreeMap;

use irac_document::{Document, Span};
use serde::Deserialize;

use crate::{Finding, Severity};

#[derive(Clone, Copy, Debug, Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Off,
    Hint,
    Information,
    Warning,
    Error,
}

/// By code, or by the group before a code's slash.
pub type Levels = BTreeMap<String, Level>;

/// The paragraphs that hold these words. Nothing has to be written into a document that will be filed.
#[derive(Clone, Debug, Deserialize, PartialEq)]
#[serde(deny_unknown_fields)]
pub struct Passage {
    pub words: String,
    pub codes: Levels,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Rule {
    /// None for the whole document.
    pub words: Option<String>,
    pub codes: Levels,
    /// It comes from the matter's folder, which anyone may have written.
    pub is_matters: bool,
}

impl Rule {
    pub fn level(&self, code: &str) -> Option<Level> {
        self.codes.get(code).or_else(|| self.codes.get(code.split('/').next()?)).copied()
    }

    fn spans(&self, document: &Document) -> Vec<Span> {
        let Some(words) = &self.words else { return std::iter::once(0..usize::MAX).collect() };
        let words = words.split_whitespace().collect::<Vec<_>>().join(" ");
        let holding = document.blocks.iter().filter(|block| block.prose.text.contains(&words));
        holding.map(|block| block.span.clone()).collect()
    }
}

/// A passage's rule beats a document's, and a later one an earlier. Returns how many findings the matter's rules hid.
pub fn apply(rules: &[Rule], document: &Document, findings: &mut Vec<Finding>) -> usize {
    let mut rules: Vec<(&Rule, Vec<Span>)> =
        rules.iter().map(|rule| (rule, rule.spans(document))).collect();
    rules.sort_by_key(|(rule, _)| rule.words.is_some());
    let mut hidden = 0;
    findings.retain_mut(|finding| {
        let holds = |spans: &[Span]| {
            let next = spans.partition_point(|span| span.end <= finding.span.start);
            spans.get(next).is_some_and(|span| span.start <= finding.span.start)
        };
        let decided = rules
            .iter()
            .rev()
            .filter(|(_, spans)| holds(spans))
            .find_map(|(rule, _)| Some((rule, rule.level(&finding.code)?)));
        finding.severity = match decided {
            None => finding.severity,
            Some((rule, Level::Off)) => {
                hidden += usize::from(rule.is_matters);
                return false;
            }
            Some((_, Level::Hint)) => Severity::Hint,
            Some((_, Level::Information)) => Severity::Information,
            // A model's guess is at most a warning.
            Some((_, Level::Error)) if finding.probability.is_none() => Severity::Error,
            Some((_, Level::Warning | Level::Error)) => Severity::Warning,
        };
        true
    });
    hidden
}
