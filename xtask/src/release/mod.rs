//! Packs irac for this platform, as an archive and as a VS Code package.

mod licences;
mod vsix;

use std::{env::consts, fs, path::Path, process::Command};

use anyhow::Result;
use irac_engine::{Device, Home, RuntimeFiles, Settings, Unwatched};

use crate::{
    bench::{build, irac, timed},
    root,
};

const COMPLETIONS: [(&str, &str); 4] =
    [("bash", "irac.bash"), ("zsh", "_irac"), ("fish", "irac.fish"), ("powershell", "irac.ps1")];

pub fn run() -> Result<()> {
    build()?;
    let releases = root().join("target/dist");
    empty_folder(&releases)?;
    let name = format!("irac-{}-{}-{}", env!("CARGO_PKG_VERSION"), consts::OS, consts::ARCH);
    let (folder, notices) = (releases.join(&name), licences::of_crates()?);

    add_program(&folder, &notices)?;
    fs::create_dir(folder.join("completions"))?;
    for (shell, file) in COMPLETIONS {
        fs::write(
            folder.join("completions").join(file),
            timed(irac()?.args(["completions", shell]))?.1,
        )?;
    }
    timed(irac()?.arg("manual").arg(folder.join("man/man1")))?;
    let archive = format!("{name}.{}", if cfg!(windows) { "zip" } else { "tar.gz" });
    let mut tar = Command::new("tar");
    tar.current_dir(&releases).args(["-caf", &archive, &name]);
    for part in ["README.md", "docs", "examples", "editor-extension/neovim"] {
        copy_tree(&root().join(part), &folder.join(part))?;
    }
    timed(&mut tar)?;
    fs::remove_dir_all(folder)?;
    println!("{}", releases.join(archive).display());

    let extension = root().join("editor-extension/vscode");
    add_program(&extension.join("server"), &notices)?;
    vsix::pack(&extension, &releases)
}

fn empty_folder(folder: &Path) -> Result<()> {
    if folder.exists() {
        fs::remove_dir_all(folder)?;
    }
    Ok(fs::create_dir_all(folder)?)
}

fn copy_tree(from: &Path, to: &Path) -> Result<()> {
    for entry in walkdir::WalkDir::new(from) {
        let entry = entry?;
        let copy =
            to.iter().chain(entry.path().strip_prefix(from)?).collect::<std::path::PathBuf>();
        if entry.file_type().is_dir() {
            fs::create_dir_all(copy)?
        } else {
            fs::copy(entry.path(), copy).map(drop)?
        }
    }
    Ok(())
}

/// The binary, the runtime beside it, and the licences of both.
fn add_program(folder: &Path, notices: &str) -> Result<()> {
    let licences = folder.join("licences");
    empty_folder(folder)?;
    fs::create_dir(&licences)?;
    fs::copy(irac()?.get_program(), folder.join("irac").with_extension(consts::EXE_EXTENSION))?;
    fs::copy(root().join("LICENSE"), folder.join("LICENSE"))?;
    fs::copy(root().join("plugin/cite/reporters-db.LICENSE"), licences.join("reporters-db.txt"))?;
    fs::write(licences.join("crates.txt"), notices)?;

    // Asking for the CPU keeps a runtime for CUDA, which may have been fetched here, out of a release.
    let (home, settings) =
        (Home::locate()?, Settings { device: Device::Cpu, ..Settings::default() });
    let runtime = RuntimeFiles::locate(&home, &settings)?;
    runtime.load(&home, &Unwatched)?;
    for file in fs::read_dir(runtime.folder())? {
        let file = file?;
        let name = file.file_name().to_string_lossy().into_owned();
        if name.contains(consts::DLL_SUFFIX) {
            fs::copy(file.path(), folder.join(name))?;
        } else if name.starts_with("onnxruntime") {
            fs::copy(file.path(), licences.join(name))?;
        }
    }
    Ok(())
}
