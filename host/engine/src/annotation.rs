//! A plugin's labels and outline, as editors and reports get them.

use irac_document::Span;
use irac_sandbox as sandbox;

use crate::Subject;

#[derive(
    Clone, Copy, Debug, PartialEq, strum::IntoStaticStr, strum::VariantArray, strum::VariantNames,
)]
#[strum(serialize_all = "lowercase")]
pub enum Tone {
    Facts,
    Issue,
    Rule,
    Analysis,
    Conclusion,
    Citation,
    Other,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Label {
    pub plugin: String,
    pub span: Span,
    pub name: String,
    pub tone: Tone,
    pub inline: Option<String>,
    pub probability: Option<f32>,
    pub explanation: String,
    pub subject: Option<Subject>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Section {
    pub span: Span,
    pub heading: Span,
    pub title: String,
    pub detail: String,
}

/// In the document's order. Spans are on character boundaries.
#[derive(Clone, Default, PartialEq)]
pub struct Annotations {
    pub labels: Vec<Label>,
    pub outline: Vec<Section>,
}

impl Annotations {
    pub(crate) fn new(plugin: &str, given: sandbox::Annotations, subjects: &[Subject]) -> Self {
        let labels = given.labels.into_iter().map(|label| Label {
            plugin: plugin.into(),
            span: label.span.into(),
            name: label.name,
            tone: <Tone as strum::VariantArray>::VARIANTS[label.tone as usize],
            inline: label.inline,
            probability: label.probability,
            explanation: label.explanation,
            subject: label.subject.map(|at| subjects[at as usize].clone()),
        });
        let outline = given.outline.into_iter().map(|section| Section {
            span: section.span.into(),
            heading: section.heading.into(),
            title: section.title,
            detail: section.detail,
        });
        Self::joined([Self { labels: labels.collect(), outline: outline.collect() }])
    }

    pub fn joined(parts: impl IntoIterator<Item = Self>) -> Self {
        let mut all = Self::default();
        for part in parts {
            all.labels.extend(part.labels);
            all.outline.extend(part.outline);
        }
        all.labels.sort_by_key(|label| label.span.start);
        all.outline.sort_by_key(|section| (section.span.start, usize::MAX - section.span.end));
        all
    }
}
