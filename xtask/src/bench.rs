//! Times the built `irac` through each interface, and a peer on the same text in the same run.

#[path = "../../tests/client.rs"]
mod client;

use std::{
    env,
    ffi::OsStr,
    fs,
    path::{Path, PathBuf},
    process::{Command, Stdio},
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use irac_document::Format;
use serde_json::{Value, json};

use self::client::Client;

#[derive(clap::Args)]
pub struct Arguments {
    /// Documents to check, on the command line and through the server
    documents: Vec<PathBuf>,
    /// A labelled answers file to judge
    #[arg(long)]
    answers: Option<PathBuf>,
    #[command(flatten)]
    peers: Peers,
}

#[derive(clap::Args)]
pub struct Peers {
    /// A script that takes `answers FILE` or `train --length N`, and prints each peer's figures as JSON
    #[arg(long = "peers")]
    script: Option<PathBuf>,
    /// The Python that runs the script
    #[arg(long, default_value = "python3")]
    python: PathBuf,
}

impl Peers {
    pub fn run(&self, arguments: &[&OsStr]) -> Result<Vec<Value>> {
        let Some(script) = &self.script else { return Ok(Vec::new()) };
        let (_, output) = timed(Command::new(&self.python).arg(script).args(arguments))?;
        Ok(serde_json::Deserializer::from_slice(&output).into_iter().collect::<Result<_, _>>()?)
    }
}

fn irac() -> Result<Command> {
    Ok(Command::new(
        env::current_exe()?.with_file_name("irac").with_extension(env::consts::EXE_EXTENSION),
    ))
}

fn timed(command: &mut Command) -> Result<(Duration, Vec<u8>)> {
    let start = Instant::now();
    let output = command
        .stderr(Stdio::inherit())
        .output()
        .with_context(|| format!("cannot run {command:?}"))?;
    ensure!(output.status.success(), "{command:?} failed");
    Ok((start.elapsed(), output.stdout))
}

pub fn run(arguments: Arguments) -> Result<()> {
    timed(Command::new(env::var_os("CARGO").unwrap_or("cargo".into())).args([
        "build",
        "--release",
        "--quiet",
    ]))?;
    timed(irac()?.arg("setup"))?;
    let (start_up, _) = timed(irac()?.arg("setup"))?;
    println!("start-up, with the model: {start_up:.2?}\n");

    println!(
        "{:<36} {:>7} {:>9} {:>9} {:>9} {:>9} {:>9}",
        "document", "words", "parse", "check", "LSP open", "LSP edit", "hover"
    );
    arguments.documents.iter().try_for_each(|path| document(path))?;

    let Some(answers) = &arguments.answers else { return Ok(()) };
    let (took, output) = timed(irac()?.args(["eval", "answers", "--format", "json"]).arg(answers))?;
    let (figures, seconds): (Value, _) =
        (serde_json::from_slice(&output)?, took.saturating_sub(start_up).as_secs_f64());
    let figure = |figures: &Value, name: &str| figures[name].as_f64().unwrap_or(f64::NAN);
    println!("\n{} candidates with {}, less start-up", figures["candidates"], figures["model"]);
    println!(
        "{:<20} {seconds:>7.1} s  top-1 {:.3}  AUC {:.3}",
        "irac",
        figure(&figures, "top1"),
        figure(&figures, "auc")
    );
    for peer in arguments.peers.run(&["answers".as_ref(), answers.as_ref()])? {
        let (name, taken) = (peer["peer"].as_str().unwrap_or("peer"), figure(&peer, "seconds"));
        println!(
            "{name:<20} {taken:>7.1} s  top-1 {:.3}  irac is {:.1} times as fast",
            figure(&peer, "top1"),
            taken / seconds
        );
    }
    Ok(())
}

fn document(path: &Path) -> Result<()> {
    let text = fs::read_to_string(path)?;
    let (parse, _) = timed(irac()?.arg("parse").arg(path))?;
    let (check, _) = timed(irac()?.arg("check").arg(path))?;

    let (uri, mut client) = ("untitled:bench", Client::start(&mut irac()?, json!({})));
    let start = Instant::now();
    client.open(
        uri,
        if Format::of_path(path) == Format::Markdown { "markdown" } else { "plaintext" },
        &text,
    );
    let marks = client.published();
    let open = start.elapsed();
    let at = marks["diagnostics"][0]["range"]
        .get("end")
        .cloned()
        .unwrap_or(json!({ "line": 0, "character": 0 }));
    let start = Instant::now();
    client.edit(uri, 1, &json!({ "start": at, "end": at }), " Here");
    client.published();
    let edit = start.elapsed();
    let start = Instant::now();
    client.hover(uri, &at);
    let hover = start.elapsed();
    client.finish();

    let (name, words) =
        (path.file_name().unwrap_or_default().display(), text.split_whitespace().count());
    println!(
        "{name:<36} {words:>7} {parse:>9.0?} {check:>9.1?} {open:>9.1?} {edit:>9.0?} {hover:>9.1?}"
    );
    Ok(())
}
