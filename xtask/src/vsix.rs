//! Packs the VS Code extension for this platform.

use std::{env::consts, fs, process::Command};

use anyhow::{Context, Result};
use irac_engine::{Home, RuntimeFiles, Settings, Unwatched};

use crate::{
    bench::{build, irac, timed},
    root,
};

pub fn run() -> Result<()> {
    build()?;
    let (extension, home) = (root().join("editor-extension/vscode"), Home::locate()?);
    let server = extension.join("server");
    if server.exists() {
        fs::remove_dir_all(&server)?;
    }
    fs::create_dir(&server)?;
    fs::copy(irac()?.get_program(), server.join("irac").with_extension(consts::EXE_EXTENSION))?;
    let runtime = RuntimeFiles::locate(&home, &Settings::default())?.load(&home, &Unwatched)?;
    for file in fs::read_dir(runtime.library.parent().context("the runtime is in no folder")?)? {
        let file = file?;
        if file.file_name().to_string_lossy().contains("onnxruntime") {
            fs::copy(file.path(), server.join(file.file_name()))?;
        }
    }
    fs::copy(root().join("LICENSE"), extension.join("LICENSE"))?;
    fs::copy(root().join("examples/memo.md"), extension.join("walkthrough/sample-memo.md"))?;

    let system = match consts::OS {
        "macos" => "darwin",
        "windows" => "win32",
        other => other,
    };
    let target = format!("{system}-{}", if consts::ARCH == "aarch64" { "arm64" } else { "x64" });
    let out = root().canonicalize()?.join("target/irac.vsix");
    let npm = || {
        let mut npm = Command::new(if cfg!(windows) { "npm.cmd" } else { "npm" });
        npm.current_dir(&extension);
        npm
    };
    timed(npm().args(["ci", "--no-audit", "--no-fund"]))?;
    timed(npm().args(["run", "package", "--", "--target", &target, "--out"]).arg(&out))?;
    println!("{} is for {target}", out.display());
    Ok(())
}
