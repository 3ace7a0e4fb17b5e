//! Compiles a plugin with its language's own tools.

use std::{
    fs, io,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use anyhow::{Context, Result, bail, ensure};
use irac_engine::Engine;
use serde_json::Value;
use wit_component::ComponentEncoder;

use super::new::{SDK_FOLDER, write_sdk};

const TARGET: &str = "wasm32-unknown-unknown";

/// Returns the component's path.
pub fn run(folder: &Path, engine: &Engine) -> Result<PathBuf> {
    let compile = match (folder.join("Cargo.toml").exists(), folder.join("app.py").exists()) {
        (true, _) => rust,
        (_, true) => python,
        _ => bail!(
            "{} has no Cargo.toml or app.py: make a plugin with `irac plugin new NAME`",
            folder.display()
        ),
    };
    // An editor that is watching never sees half a file.
    let draft = tempfile::tempdir_in(folder)?;
    let built = std::path::absolute(draft.path().join("built.wasm"))?;
    compile(folder, &built)?;
    let name = engine
        .plugins
        .open(&built)
        .map_err(|error| {
            anyhow::anyhow!(
                "irac cannot use the plugin: {}",
                error.chain().skip(1).map(ToString::to_string).collect::<Vec<_>>().join(": ")
            )
        })?
        .name()
        .to_owned();
    let file = folder.join(format!("{name}.wasm"));
    fs::rename(built, &file)?;
    Ok(file)
}

/// Its complaints go straight to the author. `remedy` is for when it is not installed.
fn output(command: &mut Command, remedy: &str) -> Result<String> {
    let program = command.get_program().display().to_string();
    let output = match command.stderr(Stdio::inherit()).output() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            bail!("{program} is not on PATH: {remedy}")
        }
        output => output?,
    };
    ensure!(output.status.success(), "{program} could not build the plugin");
    Ok(String::from_utf8(output.stdout)?)
}

fn rust(folder: &Path, built: &Path) -> Result<()> {
    let add_target = format!("run `rustup target add {TARGET}`");
    let run = |program: &str, arguments: &[&str]| {
        let remedy = format!("install Rust from rustup.rs, and {add_target}");
        output(
            Command::new(program).args(arguments).args(["--target", TARGET]).current_dir(folder),
            &remedy,
        )
    };
    ensure!(
        Path::new(run("rustc", &["--print", "target-libdir"])?.trim()).exists(),
        "this Rust cannot build WebAssembly: {add_target}, or put one that can first on PATH (conda-forge has rust and rust-std-{TARGET})"
    );
    if fs::read_to_string(folder.join("Cargo.toml"))?.contains(SDK_FOLDER) {
        write_sdk(folder)?;
    }
    let messages =
        run("cargo", &["build", "--release", "--message-format=json-render-diagnostics"])?;
    let messages: Vec<Value> =
        messages.lines().filter_map(|line| serde_json::from_str(line).ok()).collect();
    let mut files = messages
        .iter()
        .filter_map(|message| message["filenames"].as_array())
        .flatten()
        .filter_map(Value::as_str);
    let module = files
        .rfind(|file| file.ends_with(".wasm"))
        .context("cargo made no .wasm file: the crate's type must be cdylib")?;
    Ok(fs::write(
        built,
        ComponentEncoder::default().validate(true).module(&fs::read(module)?)?.encode()?,
    )?)
}

fn python(folder: &Path, built: &Path) -> Result<()> {
    write_sdk(folder)?;
    let mut command = Command::new("componentize-py");
    command.args([
        "--quiet",
        "--wit-path",
        &format!("{SDK_FOLDER}/wit"),
        "--world",
        "plugin",
        "componentize",
        "app",
        "--stub-wasi",
    ]);
    command
        .args(["-p", ".", "-p", &format!("{SDK_FOLDER}/python"), "--output"])
        .arg(built)
        .current_dir(folder);
    output(&mut command, "run `pip install componentize-py`").map(drop)
}
