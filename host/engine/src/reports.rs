//! The reports that plugins offer, such as the table of authorities.

use std::sync::Arc;

use anyhow::{Context, Result};
use irac_document::{Document, LineIndex, Span};
use irac_sandbox::{
    Offer,
    navigation::{Entry, Field, Mention},
};
use itertools::Itertools;
use serde_json::{Map, Value};

use crate::{Engine, Run, Settings, Watch};

pub struct Table<'a> {
    title: String,
    entries: Vec<Entry>,
    document: &'a Document,
}

impl Engine {
    pub fn reports(&self) -> Vec<Offer> {
        self.plugins
            .all()
            .iter()
            .flatten()
            .flat_map(|plugin| plugin.component.description.reports.clone())
            .collect()
    }

    pub fn report<'a>(
        self: &Arc<Self>,
        name: &str,
        document: &'a Document,
        settings: &Settings,
        watch: Arc<dyn Watch>,
    ) -> Result<Table<'a>> {
        let mut plugins = crate::plugins::installed(&self.home)
            .into_iter()
            .flat_map(|(name, origin)| self.plugins.get(&name, origin));
        let found = plugins.find_map(|plugin| {
            let title = plugin
                .component
                .description
                .reports
                .iter()
                .find(|offer| offer.name == name)?
                .title
                .clone();
            Some((plugin, title))
        });
        let (plugin, title) = found.with_context(|| {
            format!(
                "no plugin offers the report {name}: there is {}",
                self.reports().iter().map(|offer| &offer.name).join(", ")
            )
        })?;
        let entries =
            Run { engine: self, plugin: &plugin, document, settings, watch }.report(name)?;
        Ok(Table { title, entries, document })
    }
}

impl Table<'_> {
    pub fn json(&self) -> Value {
        fn object<const N: usize>(fields: &[Field], own: [(&str, Value); N]) -> Value {
            let fields =
                fields.iter().map(|field| (field.name.as_str(), field.value.as_str().into()));
            fields
                .chain(own)
                .map(|(name, value)| (name.to_owned(), value))
                .collect::<Map<_, _>>()
                .into()
        }
        let mention = |Mention { span, fields }: &Mention| {
            let text = &self.document.text[Span::from(*span)];
            object(
                fields,
                [("start", span.start.into()), ("end", span.end.into()), ("text", text.into())],
            )
        };
        self.entries
            .iter()
            .map(|entry| {
                object(&entry.fields, [("mentions", entry.mentions.iter().map(mention).collect())])
            })
            .collect()
    }

    pub fn text(&self) -> String {
        let index = LineIndex::new(&self.document.text);
        let unit = if self.document.pages.is_empty() { "line" } else { "page" };
        let mut text = self.title.clone()
            + if self.entries.is_empty() { "\n\nNothing was found.\n" } else { "\n" };
        for alike in self.entries.chunk_by(|one, next| one.group == next.group) {
            text += &format!("\n{}\n", alike[0].group);
            for Entry { title, mentions, .. } in alike {
                let lines = mentions.iter().map(|mention| {
                    let at = mention.span.start as usize;
                    self.document
                        .page_at(at)
                        .map_or(index.line(at) + 1, |page| page.number as usize)
                });
                text += &match &lines.sorted().dedup().collect_vec()[..] {
                    [] => format!("  {title}\n"),
                    [line] => format!("  {title} .... {unit} {line}\n"),
                    lines => format!("  {title} .... {unit}s {}\n", lines.iter().join(", ")),
                };
            }
        }
        text
    }
}
