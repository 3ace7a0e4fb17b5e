//! What one run of a plugin may use and return.

use std::time::Duration;

use anyhow::{Result, ensure};

use crate::{
    Annotations, Description, Finding, Section, Severity, Span,
    navigation::{Entry, Link},
};

/// What an excerpt of an authority counts for besides its words, because each has to be looked up.
const EXCERPT_BYTES: usize = 500;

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
    pub sentences: usize,
    pub authority_calls: usize,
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
            sentences: 50_000,
            authority_calls: 10_000,
        }
    }
}

impl Limits {
    pub(crate) fn admit_findings(
        &self,
        findings: &mut [Finding],
        description: &Description,
        mut output: Output,
    ) -> Result<()> {
        ensure!(
            findings.len() <= self.findings,
            "it returned more than {} findings",
            self.findings
        );
        for finding in findings {
            let related = finding.related.iter().map(|related| &related.span);
            related
                .chain(&finding.evidence)
                .chain([&finding.span])
                .try_for_each(|span| output.span(span))?;
            ensure!(
                description.codes.iter().any(|code| code.id == finding.code),
                "it used a code that it had not declared"
            );
            for fix in &finding.fixes {
                fix.edits.iter().try_for_each(|edit| output.span(&edit.span))?;
                ensure!(
                    fix.edits.is_sorted_by(|one, next| one.span.end <= next.span.start),
                    "the edits of one of its fixes overlap, or are out of order"
                );
            }
            output.bytes += finding
                .sources
                .iter()
                .map(|excerpt| {
                    EXCERPT_BYTES + excerpt.span.end.saturating_sub(excerpt.span.start) as usize
                })
                .sum::<usize>();
            output.guess(finding.probability, finding.subject)?;
            if finding.probability.is_some() && finding.severity == Severity::Error {
                finding.severity = Severity::Warning;
            }
            output.bytes += finding.message.len();
            self.admit_size(&output)?;
        }
        Ok(())
    }

    pub(crate) fn admit_annotations(
        &self,
        Annotations { labels, outline }: &Annotations,
        mut output: Output,
    ) -> Result<()> {
        for label in labels {
            output.span(&label.span)?;
            output.guess(label.probability, label.subject)?;
            self.admit_size(&output)?;
        }
        for Section { span, heading, .. } in outline {
            output.span(span)?;
            output.span(heading)?;
            ensure!(
                span.start <= heading.start && heading.end <= span.end,
                "it put a heading outside its section"
            );
        }
        Ok(())
    }

    pub(crate) fn admit_links(&self, links: &[Link], mut output: Output) -> Result<()> {
        links
            .iter()
            .flat_map(|link| [&link.span, &link.target])
            .try_for_each(|span| output.span(span))
    }

    pub(crate) fn admit_entries(&self, entries: &[Entry], mut output: Output) -> Result<()> {
        entries
            .iter()
            .flat_map(|entry| &entry.mentions)
            .try_for_each(|mention| output.span(&mention.span))?;
        self.admit_size(&output)
    }

    fn admit_size(&self, output: &Output) -> Result<()> {
        ensure!(
            output.bytes <= self.output_bytes,
            "its findings hold more than {} MiB of text",
            self.output_bytes >> 20
        );
        Ok(())
    }
}

/// What a run's results are checked against. Errors never quote the plugin's strings, which may hold
/// the document's words.
pub(crate) struct Output<'a> {
    pub text: &'a str,
    /// How many the host gave out.
    pub subjects: usize,
    /// Marked or quoted so far.
    pub bytes: usize,
}

impl Output<'_> {
    fn span(&mut self, &Span { start, end }: &Span) -> Result<()> {
        let (start, end) = (start as usize, end as usize);
        ensure!(
            start <= end && end <= self.text.len(),
            "it marked bytes {start} to {end}, outside the text"
        );
        ensure!(
            self.text.get(start..end).is_some(),
            "it marked bytes {start} to {end}, which splits a character"
        );
        self.bytes += end - start;
        Ok(())
    }

    fn guess(&self, probability: Option<f32>, subject: Option<u32>) -> Result<()> {
        ensure!(
            probability.is_none_or(|probability| (0.0..=1.0).contains(&probability)),
            "it gave a probability outside 0 to 1"
        );
        ensure!(
            subject.is_none_or(|subject| (subject as usize) < self.subjects),
            "it named a subject that it had not been given"
        );
        Ok(())
    }
}

/// Of a plugin, a setting, a report or a model. It is safe as a file's name.
pub fn is_name(name: &str) -> bool {
    (1..=64).contains(&name.len())
        && name.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-')
}

pub(crate) fn admit_description(description: &Description) -> Result<()> {
    let settings = description.settings.iter().map(|setting| &setting.name);
    ensure!(
        settings
            .chain(description.reports.iter().map(|offer| &offer.name))
            .all(|name| is_name(name)),
        "the name of a setting or a report is not made of lower-case letters, digits and hyphens"
    );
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
