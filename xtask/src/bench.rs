//! Times the built `irac` through each interface, and a peer on the same text in the same run.

#[path = "../../tests/client.rs"]
#[allow(dead_code, reason = "the tests use the rest")]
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
    /// Labelled sentences to label, in JSON Lines
    #[arg(long)]
    roles: Option<PathBuf>,
    #[command(flatten)]
    peers: Peers,
}

#[derive(clap::Args)]
pub struct Peers {
    /// A script that takes `answers FILE`, `encode FILE` or `train --length N`, and prints each peer's figures as JSON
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

pub fn irac() -> Result<Command> {
    Ok(Command::new(
        env::current_exe()?.with_file_name("irac").with_extension(env::consts::EXE_EXTENSION),
    ))
}

pub fn timed(command: &mut Command) -> Result<(Duration, Vec<u8>)> {
    let start = Instant::now();
    let output = command
        .stderr(Stdio::inherit())
        .output()
        .with_context(|| format!("cannot run {command:?}"))?;
    ensure!(output.status.success(), "{command:?} failed");
    Ok((start.elapsed(), output.stdout))
}

pub fn build() -> Result<()> {
    timed(Command::new(env::var_os("CARGO").unwrap_or("cargo".into())).args([
        "build",
        "--release",
        "--quiet",
    ]))
    .map(drop)
}

/// The seconds that scoring a file takes, less those that one short `row` does, and the figures.
fn evaluate(task: &str, file: &Path, row: Value) -> Result<(f64, Value)> {
    let short = tempfile::NamedTempFile::new()?;
    fs::write(&short, row.to_string())?;
    let run = |file: &Path| timed(irac()?.args(["eval", task, "--format", "json"]).arg(file));
    let ((start_up, _), (took, output)) = (run(short.path())?, run(file)?);
    println!("\n{task}, less {start_up:.2?} of start-up");
    Ok((took.saturating_sub(start_up).as_secs_f64(), serde_json::from_slice(&output)?))
}

fn figure(figures: &Value, name: &str) -> f64 {
    figures[name].as_f64().unwrap_or(f64::NAN)
}

fn roles(file: &Path, peers: &Peers) -> Result<()> {
    let (seconds, figures) =
        evaluate("roles", file, json!({ "text": "Id.", "label": "citation" }))?;
    println!(
        "{} sentences on {} layers of {}",
        figures["sentences"], figures["layers"], figures["encoder"]
    );
    println!("{:<20} {seconds:>7.2} s  macro-F1 {:.3}", "irac", figure(&figures, "macro_f1"));
    for peer in peers.run(&["encode".as_ref(), file.as_ref(), "--fastest-only".as_ref()])? {
        let (name, taken) = (peer["peer"].as_str().unwrap_or("peer"), figure(&peer, "seconds"));
        println!("{name:<20} {taken:>7.2} s  irac is {:.1} times as fast", taken / seconds);
    }
    Ok(())
}

pub fn run(arguments: Arguments) -> Result<()> {
    build()?;
    timed(irac()?.arg("setup"))?;

    println!(
        "{:<36} {:>7} {:>9} {:>9} {:>9} {:>9} {:>9} {:>9} {:>9} {:>9}",
        "document",
        "words",
        "parse",
        "check",
        "marks",
        "labels",
        "edit",
        "relabel",
        "correct",
        "hover"
    );
    arguments.documents.iter().try_for_each(|path| document(path))?;

    arguments.roles.iter().try_for_each(|file| roles(file, &arguments.peers))?;
    let Some(answers) = &arguments.answers else { return Ok(()) };
    let row = json!({ "question": "", "answer": "Yes.", "explanation": "", "label": 1 });
    let (seconds, figures) = evaluate("answers", answers, row)?;
    println!("{} candidates with {}", figures["candidates"], figures["model"]);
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

    // Other plugins' marks come sooner, and would hide the wait for those on answers.
    let codes = json!({ "citation": "off", "structure": "off", "quote": "off", "support": "off" });
    let (matter, others) = (tempfile::tempdir()?, json!({ "irac": { "codes": codes } }));
    let uri = url::Url::from_file_path(matter.path().join("document")).ok().context("no URI")?;
    let (uri, mut client) = (uri.as_str(), Client::start(&mut irac()?, json!({})));
    client.notify("workspace/didChangeConfiguration", json!({ "settings": others }));
    let about = json!({ "textDocument": { "uri": uri } });
    // The request waits until the labels are fresh.
    let tokens =
        |client: &mut Client| client.request("textDocument/semanticTokens/full", about.clone());
    let start = Instant::now();
    client.open(
        uri,
        if Format::of_path(path) == Format::Markdown { "markdown" } else { "plaintext" },
        &text,
    );
    let (marks, open) = (client.published(), start.elapsed());
    let (_, labels) = (tokens(&mut client), start.elapsed());
    let at = marks["diagnostics"][0]["range"]
        .get("end")
        .cloned()
        .unwrap_or(json!({ "line": 0, "character": 0 }));
    let place = json!({ "start": at, "end": at });
    let start = Instant::now();
    // In capitals, so that a heading in capitals stays one.
    client.edit(uri, 1, &place, " HERE");
    let (_, edit) = (client.published(), start.elapsed());
    let start = Instant::now();
    client.edit(uri, 2, &place, " TOO");
    let (_, relabel) = (tokens(&mut client), start.elapsed());
    client.published();
    let start = Instant::now();
    client.hover(uri, &at);
    let hover = start.elapsed();

    let actions = client.actions(uri, &place);
    let start = Instant::now();
    // The first is for the answer, and the last for the role.
    for action in [&actions[0], &actions[actions.as_array().map_or(0, Vec::len).saturating_sub(1)]]
    {
        client.request("workspace/executeCommand", action["command"].clone());
    }
    client.published();
    let (_, correct) = (tokens(&mut client), start.elapsed());
    client.command("irac.forget", json!({ "uri": uri }));
    client.next("window/showMessage");
    client.published();
    client.finish();

    let (name, words) =
        (path.file_name().unwrap_or_default().display(), text.split_whitespace().count());
    println!(
        "{name:<36} {words:>7} {parse:>9.0?} {check:>9.1?} {open:>9.1?} {labels:>9.1?} {edit:>9.0?} {relabel:>9.0?} {correct:>9.0?} {hover:>9.1?}"
    );
    Ok(())
}
