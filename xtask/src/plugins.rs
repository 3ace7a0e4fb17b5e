//! Builds the bundled plugins. The components are committed, so that irac builds with no WASM target.

use std::{env, fs, path::Path, process::Command};

use anyhow::{Result, ensure};
use sha2::{Digest, Sha256};
use wit_component::ComponentEncoder;

use crate::root;

const PLUGINS: [&str; 6] = ["answers", "citations", "misbehaving", "roles", "structure", "support"];
const TARGET: &str = "wasm32-unknown-unknown";
const STAMP: &str = "plugin/built/sources.sha256";

#[derive(clap::Args)]
pub struct Arguments {
    /// A folder with a `cargo` and a `rustc` that have the wasm32-unknown-unknown target
    #[arg(long)]
    toolchain: Option<std::path::PathBuf>,
}

pub fn run(arguments: Arguments) -> Result<()> {
    let workspace = root().join("plugin");
    let tool =
        |name: &str| arguments.toolchain.as_ref().map_or(name.into(), |folder| folder.join(name));
    // Panic messages hold the paths of dependencies' sources.
    let cargo_home = env::var_os("CARGO_HOME")
        .map(Into::into)
        .or_else(|| Some(env::home_dir()?.join(".cargo")))
        .unwrap_or_default();
    let status = Command::new(tool("cargo"))
        .args(["build", "--release", "--locked", "--target", TARGET, "--target-dir", "target"])
        .current_dir(&workspace)
        .env("RUSTC", tool("rustc"))
        .env(
            "CARGO_ENCODED_RUSTFLAGS",
            format!("--remap-path-prefix={}=cargo", registry(&cargo_home)?.display()),
        )
        .env("CARGO_INCREMENTAL", "0")
        .status()?;
    ensure!(status.success(), "the plugins did not build: is the {TARGET} target installed?");
    for name in PLUGINS {
        let module = fs::read(workspace.join(format!("target/{TARGET}/release/{name}.wasm")))?;
        let component = ComponentEncoder::default().validate(true).module(&module)?.encode()?;
        fs::write(workspace.join(format!("built/{name}.wasm")), component)?;
    }
    Ok(fs::write(root().join(STAMP), stamp()?)?)
}

/// The folder into which cargo unpacks crates.
fn registry(cargo_home: &Path) -> Result<std::path::PathBuf> {
    let sources = cargo_home.join("registry").join("src");
    Ok(fs::read_dir(&sources)?.next().transpose()?.map_or(sources, |index| index.path()))
}

fn stamp() -> Result<String> {
    let mut hash = Sha256::new();
    for folder in ["wit", "plugin"] {
        let entries = walkdir::WalkDir::new(root().join(folder)).sort_by_file_name().into_iter();
        for entry in entries.filter_entry(|entry| {
            !["target", "templates", "tests", "examples"]
                .iter()
                .any(|other| entry.file_name() == *other)
        }) {
            let path = entry?.into_path();
            if path.extension().is_some_and(|extension| {
                ["rs", "toml", "lock", "wit", "tsv"].iter().any(|source| extension == *source)
            }) {
                // Git may check the sources out with either line ending.
                hash.update(fs::read_to_string(path)?.replace("\r\n", "\n"));
            }
        }
    }
    Ok(hex::encode(hash.finalize()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_committed_components_were_built_from_these_sources() {
        assert_eq!(
            fs::read_to_string(root().join(STAMP)).unwrap(),
            stamp().unwrap(),
            "run `cargo xtask plugins`"
        );
    }
}
