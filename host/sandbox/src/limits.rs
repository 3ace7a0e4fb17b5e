//! What one run of a plugin may use and return.

use std::time::Duration;

use anyhow::{Result, ensure};

use crate::{Description, Finding, Severity, Span};

#[derive(Clone, Debug)]
pub struct Limits {
    /// The plugin's own time. Waiting for the model does not count.
    pub time: Duration,
    pub memory_bytes: usize,
    pub findings: usize,
    /// Of one call to the host, and of the findings with all the text that they mark and quote.
    pub output_bytes: usize,
    pub model_calls: usize,
    pub candidates: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            time: Duration::from_secs(10),
            memory_bytes: 512 << 20,
            findings: 20_000,
            output_bytes: 64 << 20,
            model_calls: 100,
            candidates: 20_000,
        }
    }
}

impl Limits {
    /// Errors never quote the plugin's strings, which may hold the document's words.
    pub(crate) fn admit(
        &self,
        findings: &mut [Finding],
        description: &Description,
        text: &str,
    ) -> Result<()> {
        ensure!(
            findings.len() <= self.findings,
            "it returned more than {} findings",
            self.findings
        );
        let mut bytes = 0;
        for finding in findings {
            let related = finding.related.iter().map(|related| &related.span);
            for &Span { start, end } in related.chain(&finding.evidence).chain([&finding.span]) {
                let (start, end) = (start as usize, end as usize);
                ensure!(
                    start <= end && end <= text.len(),
                    "it marked bytes {start} to {end}, outside the text"
                );
                ensure!(
                    text.get(start..end).is_some(),
                    "it marked bytes {start} to {end}, which splits a character"
                );
                bytes += end - start;
            }
            ensure!(
                description.codes.iter().any(|code| code.id == finding.code),
                "it used a code that it had not declared"
            );
            if let Some(probability) = finding.probability {
                ensure!((0.0..=1.0).contains(&probability), "it gave a probability outside 0 to 1");
                if finding.severity == Severity::Error {
                    finding.severity = Severity::Warning;
                }
            }
            bytes += finding.message.len();
            ensure!(
                bytes <= self.output_bytes,
                "its findings hold more than {} MiB of text",
                self.output_bytes >> 20
            );
        }
        Ok(())
    }
}

pub(crate) fn admit_description(description: &Description) -> Result<()> {
    let is_name = |name: &str| {
        (1..=64).contains(&name.len())
            && name.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-')
    };
    ensure!(
        is_name(&description.name),
        "its name is not made of lower-case letters, digits and hyphens"
    );
    let is_code =
        |id: &str| id.split_once('/').is_some_and(|(group, name)| is_name(group) && is_name(name));
    ensure!(
        description.codes.iter().all(|code| is_code(&code.id)),
        "one of its codes is not written as group/name"
    );
    Ok(())
}
