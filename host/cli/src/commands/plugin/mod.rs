//! `irac plugin`

mod build;
mod fixtures;
mod new;

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail};
use irac_engine::{
    Engine, Home,
    plugins::{LoadedPlugin, Origin},
};
use irac_sandbox::settings::Value;

use crate::{Outcome, options::Flags, terminal};

#[derive(clap::Subcommand)]
pub enum Action {
    /// Make a folder with a working plugin and a test
    New {
        /// Lower-case letters, digits and hyphens
        name: String,
        #[arg(long, value_enum, default_value_t = new::Language::Rust)]
        language: new::Language,
    },
    /// Compile a plugin to NAME.wasm, in its folder
    Build {
        #[arg(default_value = ".")]
        folder: PathBuf,
    },
    /// Build a plugin, and run it on the documents in its tests folder
    Test {
        #[arg(default_value = ".")]
        folder: PathBuf,
        /// Test this, and build nothing
        #[arg(long, value_name = "FILE")]
        component: Option<PathBuf>,
    },
    /// Take a copy of a plugin, and run it on every document from now on
    Add {
        /// A .wasm file, or a folder that holds one
        path: PathBuf,
        /// Take no copy: reload it at each build, and show its logs and panics, which may quote documents
        #[arg(long)]
        dev: bool,
    },
    /// Show the plugins, with their codes, settings and reports
    List,
    /// Take away a plugin that was added
    Remove { name: String },
}

pub fn run(action: Action, home: Home, flags: &Flags) -> Result<Outcome> {
    let engine = Engine::new(home)?;
    match action {
        Action::New { name, language } => new::run(&name, language)?,
        Action::Build { folder } => {
            terminal::print(&format!("Built {}", build::run(&folder, &engine)?.display()))?
        }
        Action::Test { folder, component } => {
            let file = component.map_or_else(|| build::run(&folder, &engine), Ok)?;
            return fixtures::run(
                &folder.join("tests"),
                &engine.plugins.open(&file)?,
                &engine,
                flags,
            );
        }
        Action::Add { path, dev } => {
            let name = engine.plugins.add(&component_at(&path)?, dev)?;
            terminal::print(&format!(
                "Added {name}{}.",
                if dev { ", which reloads at each build" } else { "" }
            ))?;
        }
        Action::List => {
            for plugin in engine.plugins.all() {
                terminal::print(
                    &plugin.map_or_else(|error| format!("{error:#}"), |plugin| described(&plugin)),
                )?;
            }
        }
        Action::Remove { name } => engine
            .plugins
            .remove(&name)
            .and_then(|()| terminal::print(&format!("Removed {name}.")))?,
    }
    Ok(Outcome::Success)
}

fn component_at(path: &Path) -> Result<PathBuf> {
    if !path.is_dir() {
        return Ok(path.into());
    }
    let files = fs::read_dir(path)
        .with_context(|| format!("cannot read {}", path.display()))?
        .flatten()
        .map(|entry| entry.path());
    match &files
        .filter(|file| file.extension().is_some_and(|extension| extension == "wasm"))
        .collect::<Vec<_>>()[..]
    {
        [only] => Ok(only.clone()),
        [] => bail!("{} has no .wasm file: run `irac plugin build` there first", path.display()),
        _ => bail!("{} has several .wasm files: name one", path.display()),
    }
}

pub fn headline(plugin: &LoadedPlugin) -> String {
    let origin = match &plugin.origin {
        Origin::Bundled => "bundled".into(),
        Origin::Added(_) => "added".into(),
        Origin::Developed(file) => format!("in development at {}", file.display()),
    };
    format!("{} {} ({origin})", plugin.name(), plugin.component.description.version)
}

fn described(plugin: &LoadedPlugin) -> String {
    let description = &plugin.component.description;
    let codes = description.codes.iter().map(|code| (code.id.clone(), code.summary.clone()));
    let settings = description.settings.iter().map(|setting| {
        let default = match &setting.default {
            Value::Flag(flag) => flag.to_string(),
            Value::Number(number) => number.to_string(),
            Value::Text(text) => format!("{text:?}"),
            Value::Texts(texts) => format!("{texts:?}"),
        };
        let choices = if setting.choices.is_empty() {
            String::new()
        } else {
            format!(": {}", setting.choices.join(", "))
        };
        (format!("setting {} = {default}", setting.name), format!("{}{choices}", setting.summary))
    });
    let reports = description
        .reports
        .iter()
        .map(|offer| (format!("report {}", offer.name), offer.title.clone()));
    let lines = codes
        .chain(settings)
        .chain(reports)
        .map(|(name, summary)| format!("\n  {name:<36} {summary}"));
    headline(plugin) + &lines.collect::<String>()
}
