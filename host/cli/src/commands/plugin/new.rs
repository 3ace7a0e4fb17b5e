//! The files that a plugin starts from, and the SDK that it is built against. They are inside the
//! binary, so an author needs no checkout of irac and nothing has to be published.

use std::{fs, path::Path};

use anyhow::{Context, Result, ensure};

use crate::terminal;

/// Where a file goes, and what it holds.
type Files = [(&'static str, &'static str)];

macro_rules! files {
    ($($to:literal from $from:literal),* $(,)?) => { &[$(($to, include_str!(concat!("../../../../../", $from)))),*] };
}

const PLACEHOLDER: &str = "my-plugin";
pub const SDK_FOLDER: &str = ".irac";

const SHARED: &Files = files![
    ".gitignore" from "plugin/templates/gitignore",
    "tests/wordy.md" from "plugin/templates/wordy.md",
];
const RUST: &Files = files![
    "Cargo.toml" from "plugin/templates/rust/Cargo.toml.in",
    "src/lib.rs" from "plugin/templates/rust/lib.rs",
];
const PYTHON: &Files = files!["app.py" from "plugin/templates/python/app.py"];
const SDK: &Files = files![
    "wit/plugin.wit" from "wit/plugin.wit",
    "plugin/sdk/Cargo.toml" from "plugin/sdk/Cargo.toml",
    "plugin/sdk/src/lib.rs" from "plugin/sdk/src/lib.rs",
    "plugin/sdk/src/document.rs" from "plugin/sdk/src/document.rs",
    "plugin/sdk/src/settings.rs" from "plugin/sdk/src/settings.rs",
    "plugin/sdk/src/text.rs" from "plugin/sdk/src/text.rs",
    "python/irac_plugin.py" from "plugin/sdk/python/irac_plugin.py",
];

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Language {
    Rust,
    Python,
}

/// A file that is already right keeps its date, so that cargo does not build it again.
fn write(file: &Path, text: &str) -> Result<()> {
    let write =
        || fs::create_dir_all(file.parent().unwrap_or(file)).and_then(|()| fs::write(file, text));
    let is_right = fs::read_to_string(file).is_ok_and(|old| old == text);
    if is_right {
        Ok(())
    } else {
        write().with_context(|| format!("cannot write {}", file.display()))
    }
}

pub fn write_sdk(folder: &Path) -> Result<()> {
    SDK.iter().try_for_each(|(file, text)| write(&folder.join(SDK_FOLDER).join(file), text))
}

pub fn run(name: &str, language: Language) -> Result<()> {
    ensure!(
        irac_sandbox::is_name(name) && name.starts_with(char::is_alphabetic),
        "a plugin's name starts with a letter, and has only lower-case letters, digits and hyphens"
    );
    ensure!(
        !irac_engine::plugins::is_bundled(name),
        "{name} is the name of a plugin that comes with irac"
    );
    let folder = Path::new(name);
    fs::create_dir(folder).with_context(|| format!("cannot make the folder {name}"))?;
    let mut files = SHARED.iter().chain(if language == Language::Rust { RUST } else { PYTHON });
    files
        .try_for_each(|(file, text)| write(&folder.join(file), &text.replace(PLACEHOLDER, name)))?;
    write_sdk(folder)?;
    terminal::print(&format!(
        "Made {name}. To see its first mark:\n\n  cd {name}\n  irac plugin test\n  irac plugin add --dev .\n  irac check tests/wordy.md"
    ))
}
