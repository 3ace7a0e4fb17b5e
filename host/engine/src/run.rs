//! Runs one plugin on one document. A plugin that fails takes no other's results with it.

use std::sync::{Arc, Mutex};

use anyhow::{Context, Result, anyhow};
use irac_document::Document;
use irac_sandbox::{Failure, Host, Plugin, navigation};

use crate::{
    Annotations, Engine, Finding, Settings, Watch,
    codes::{self, Level},
    host::PluginHost,
    plugin_settings,
    plugins::{self, LoadedPlugin, Origin},
};

/// Each method fails if the plugin or its model does, or with [`crate::Cancelled`].
pub struct Run<'a> {
    pub engine: &'a Arc<Engine>,
    pub plugin: &'a LoadedPlugin,
    pub document: &'a Document,
    pub settings: &'a Settings,
    pub watch: Arc<dyn Watch>,
}

#[derive(Default)]
pub struct Report {
    pub findings: Vec<Finding>,
    /// How many more the user has dismissed.
    pub dismissed: usize,
    /// How many more the matter's `irac.toml` has switched off.
    pub hidden: usize,
}

impl Run<'_> {
    pub fn check(&self) -> Result<Report> {
        let Self { plugin, document, settings, .. } = *self;
        self.warn_of_unknown_names();
        // What the matter's file hides has to be counted, and a passage may switch a code on again.
        let is_off = |code: &irac_sandbox::Code| {
            let mut rules =
                settings.rules.iter().rev().filter_map(|rule| Some((rule, rule.level(&code.id)?)));
            rules.clone().all(|(rule, level)| rule.words.is_none() || level == Level::Off)
                && rules
                    .find(|(rule, _)| rule.words.is_none())
                    .is_some_and(|(rule, level)| level == Level::Off && !rule.is_matters)
        };
        if plugin.component.description.codes.iter().all(is_off) {
            return Ok(Report::default());
        }
        let (found, host) = self.call(|plugin, host| plugin.check(document, host))?;
        let subjects = host.take_subjects(found.iter().filter_map(|found| found.subject))?;
        let finding = |found: irac_sandbox::Finding| {
            let quoted = |excerpt| {
                let quotation = host.with_authorities(|all| Ok(all.quotation(excerpt)))?.flatten();
                quotation.with_context(|| {
                    format!(
                        "the plugin {} quoted words that the authorities do not have",
                        plugin.name()
                    )
                })
            };
            let sources = found.sources.iter().map(quoted).collect::<Result<_>>()?;
            Ok(Finding::new(plugin.name(), found, sources, &subjects))
        };
        let mut findings = found.into_iter().map(finding).collect::<Result<Vec<_>>>()?;
        findings.sort_by_key(|finding| (finding.span.start, finding.span.end));
        let switched_off = codes::apply(&settings.rules, document, &mut findings);
        let (hidden, shown) =
            (switched_off + host.hidden.load(std::sync::atomic::Ordering::Relaxed), findings.len());
        findings.retain(|finding| !settings.corrections.contains(&finding.dismissal(document)));
        Ok(Report { dismissed: shown - findings.len(), hidden, findings })
    }

    pub fn annotate(&self) -> Result<Annotations> {
        let (annotations, host) = self.call(|plugin, host| plugin.annotate(self.document, host))?;
        let subjects =
            host.take_subjects(annotations.labels.iter().filter_map(|label| label.subject))?;
        Ok(Annotations::new(self.plugin.name(), annotations, &subjects))
    }

    pub fn links(&self) -> Result<Vec<navigation::Link>> {
        Ok(self.call(|plugin, host| plugin.links(self.document, host))?.0)
    }

    pub fn report(&self, name: &str) -> Result<Vec<navigation::Entry>> {
        Ok(self.call(|plugin, host| plugin.report(name, self.document, host))?.0)
    }

    /// Not errors, because a matter's file may be for a colleague who has other plugins.
    fn warn_of_unknown_names(&self) {
        let codes = &self.plugin.component.description.codes;
        for named in self.settings.rules.iter().flat_map(|rule| rule.codes.keys()) {
            let group = named.split_inclusive('/').next().filter(|group| group.ends_with('/'));
            let mut alike = codes
                .iter()
                .map(|code| &code.id)
                .filter(|id| group.is_some_and(|group| id.starts_with(group)))
                .peekable();
            if alike.peek().is_some() && !alike.any(|id| id == named) {
                self.watch.warn(&format!(
                    "the settings name {named}, which is not one of the codes in `irac plugin list`"
                ));
            }
        }
        let is_installed = |name: &&String| {
            plugins::installed(&self.engine.home).iter().any(|(known, _)| known == *name)
        };
        for name in self.settings.plugins.keys().filter(|name| !is_installed(name)) {
            self.watch.warn(&format!(
                "there are settings for the plugin {name}, which has not been added"
            ));
        }
    }

    fn call<T>(
        &self,
        export: impl FnOnce(&Plugin, Arc<dyn Host>) -> Result<T, Failure>,
    ) -> Result<(T, Arc<PluginHost>)> {
        let LoadedPlugin { component, origin, .. } = self.plugin;
        let name = self.plugin.name();
        let host = Arc::new(PluginHost {
            engine: self.engine.clone(),
            plugin: name.into(),
            origin: origin.clone(),
            values: plugin_settings::values(&component.description, self.settings)?,
            settings: self.settings.clone(),
            watch: self.watch.clone(),
            subjects: Mutex::default(),
            subject_bytes: 0.into(),
            hidden: 0.into(),
            authorities: Mutex::default(),
        });
        let result = export(component, host.clone()).map_err(|failure| match failure {
            Failure::Host(error) => error,
            Failure::Panic { message } if matches!(origin, Origin::Developed(_)) => {
                anyhow!("the plugin {name} panicked: {message}")
            }
            failure => anyhow!("the plugin {name} was stopped: {failure}"),
        })?;
        Ok((result, host))
    }
}
