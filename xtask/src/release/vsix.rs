//! Packs the VS Code extension for this platform.

use std::{env::consts, fs, path::Path, process::Command};

use anyhow::Result;

use crate::{bench::timed, root};

/// Its `server` folder has been filled.
pub fn pack(extension: &Path, releases: &Path) -> Result<()> {
    fs::copy(root().join("LICENSE"), extension.join("LICENSE"))?;
    fs::copy(root().join("examples/memo.md"), extension.join("walkthrough/sample-memo.md"))?;

    let system = match consts::OS {
        "macos" => "darwin",
        "windows" => "win32",
        other => other,
    };
    let target = format!("{system}-{}", if consts::ARCH == "aarch64" { "arm64" } else { "x64" });
    let out = releases.join(format!("irac-{}-{target}.vsix", env!("CARGO_PKG_VERSION")));
    let npm = || {
        let mut npm = Command::new(if cfg!(windows) { "npm.cmd" } else { "npm" });
        npm.current_dir(extension);
        npm
    };
    timed(npm().args(["ci", "--no-audit", "--no-fund"]))?;
    timed(npm().args(["run", "package", "--", "--target", &target, "--out"]).arg(&out))?;
    println!("{}", out.display());
    Ok(())
}
