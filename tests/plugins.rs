//! Adding and writing plugins, with real components.

use std::{fs, path::Path};

use serde_json::json;
use tempfile::TempDir;

use crate::{
    client::Client,
    support::{MEMO, Run, SMALL_BERT, folder, irac_in, own_home, repository, run, strings},
};

const URI: &str = "untitled:Untitled-1";
const MISBEHAVING: &[u8] = include_bytes!("../plugin/built/misbehaving.wasm");
pub const BAD_PIN: &str = "Ames v. Bell, 317 F.3d 1097, 109 (9th Cir. 2003).";

struct Author {
    home: TempDir,
    work: TempDir,
}

impl Author {
    fn new() -> Self {
        let work = folder(&[]);
        fs::write(work.path().join("misbehaving.wasm"), MISBEHAVING).unwrap();
        Self { home: own_home(""), work }
    }

    fn irac_in(&self, folder: &Path, arguments: &str) -> Run {
        run(irac_in(self.home.path())
            .current_dir(self.work.path().join(folder))
            .args(arguments.split(' ')))
    }

    fn irac(&self, arguments: &str) -> Run {
        self.irac_in(Path::new(""), arguments)
    }

    fn write(&self, file: &str, text: &str) {
        fs::write(self.work.path().join(file), text).unwrap();
    }

    fn check(&self, text: &str) -> Run {
        self.write("memo.md", text);
        self.irac("check memo.md --format json")
    }
}

#[test]
fn a_plugin_runs_only_once_it_is_added_and_what_runs_is_a_copy() {
    let author = Author::new();
    assert_eq!(author.check("behave").json(), json!([]));
    author.irac("plugin add .").succeeded();
    author.write("misbehaving.wasm", "swapped");
    assert_eq!(strings(&author.check("behave").json(), "code"), ["test/mark"]);
    assert!(author.irac("plugin list").stdout.contains("misbehaving 0.1.0 (added)"));

    author
        .irac("plugin add .")
        .assert_fails_with(&["misbehaving.wasm", "not a whole WebAssembly component"]);
    fs::copy(
        repository().join("plugin/built/answers.wasm"),
        author.work.path().join("forged.wasm"),
    )
    .unwrap();
    author.irac("plugin add forged.wasm").assert_fails_with(&["comes with irac"]);
    author.irac("plugin remove ../plugins").assert_fails_with(&["there is no plugin"]);
    author.irac("plugin remove misbehaving").succeeded();
    assert_eq!(author.check("behave").json(), json!([]));
}

#[test]
fn a_plugin_that_fails_is_named_and_the_others_marks_stand() {
    let author = Author::new();
    author.irac("plugin add misbehaving.wasm").succeeded();
    let assert_stands = |order: &str, cause: &str| {
        let result = author.check(&format!("{order}\n\n{BAD_PIN}"));
        result.assert_fails_with(&["the plugin misbehaving", cause]);
        assert_eq!(strings(&result.json(), "code"), ["citation/pin-before-first-page"]);
        assert!(
            !result.stderr.contains("the client said") && !result.stderr.contains("about to panic")
        );
    };
    for (order, cause) in [
        ("allocate", "512 MiB"),
        ("recurse", "recursed"),
        ("panic", "panicked"),
        ("call the model", "more than 100 times"),
        ("a million", "64 MiB"),
        ("outside", "outside the text"),
        ("§ inside", "splits a character"),
    ] {
        assert_stands(order, cause);
    }
    fs::write(author.home.path().join("data/plugins/misbehaving/plugin.wasm"), &MISBEHAVING[..999])
        .unwrap();
    assert_stands("behave", "not a whole WebAssembly component");
}

#[test]
fn while_a_plugin_hangs_the_server_marks_and_answers() {
    let author = Author::new();
    author.irac("plugin add misbehaving.wasm").succeeded();
    let mut client = Client::start(&mut irac_in(author.home.path()), json!({}));
    client.open(URI, "markdown", &format!("loop\n\n{MEMO}"));
    let marks = client.published()["diagnostics"].take();
    assert_eq!(strings(&marks, "code"), ["answer/likely-correct", "answer/likely-incorrect"]);
    assert!(client.hover(URI, &marks[0]["range"]["start"]).is_object());
    assert!(
        client.message().contains("the plugin misbehaving was stopped: it ran for more than 10s")
    );
    client.finish();
}

#[test]
fn in_development_a_plugin_reloads_and_shows_its_logs_and_panics() {
    let author = Author::new();
    let mut client = Client::start(&mut irac_in(author.home.path()), json!({}));
    client.open(URI, "markdown", "panic");
    assert!(client.codes().is_empty());
    author.irac("plugin add --dev misbehaving.wasm").succeeded();
    assert_eq!(client.next("window/logMessage")["message"], "misbehaving: about to panic");
    assert!(client.message().contains("the client said panic"));

    let mut rebuilt = MISBEHAVING.to_vec();
    let at = rebuilt.windows(6).position(|word| word == b"client").unwrap();
    rebuilt[at..at + 6].copy_from_slice(b"lawyer");
    fs::write(author.work.path().join("draft"), rebuilt).unwrap();
    fs::rename(author.work.path().join("draft"), author.work.path().join("misbehaving.wasm"))
        .unwrap();
    client.next("window/logMessage");
    assert!(client.message().contains("the lawyer said panic"));
    client.finish();
}

#[test]
fn a_plugins_settings_are_checked_by_the_host() {
    let author = Author::new();
    for (setting, cause) in [
        ("word-limit = 'many'", "plugins.structure.word-limit: it must be a number"),
        ("court-rule = 'frap'", "must be one of none, frap-32"),
        ("limit = 3", "has no setting limit"),
    ] {
        author.write("irac.toml", &format!("[plugins.structure]\n{setting}"));
        author.check(BAD_PIN).assert_fails_with(&[cause]);
    }
}

#[test]
fn a_code_is_switched_off_or_given_a_severity_for_a_matter_or_a_passage() {
    let author = Author::new();
    let text = format!("First. {BAD_PIN}\n\nThe second\nparagraph. {BAD_PIN}");
    let passage = "[[passage]]\nwords = 'second paragraph'\ncodes = ";
    for (settings, severities, hidden) in [
        ("codes.'citation/pin-before-first-page' = 'error'".into(), &["error", "error"][..], ""),
        (format!("{passage}{{ citation = 'off' }}"), &["warning"], "hides 1 of"),
        (
            format!("codes.citation = 'off'\n{passage}{{ citation = 'hint' }}"),
            &["hint"],
            "hides 1 of",
        ),
        ("codes.'citation/pin' = 'off'".into(), &["warning", "warning"], "not one of the codes"),
    ] {
        author.write("irac.toml", &settings);
        let result = author.check(&text).succeeded();
        assert_eq!(strings(&result.json(), "severity"), severities, "{settings}");
        assert!(result.stderr.contains(hidden), "{}", result.stderr);
    }
}

#[test]
fn a_fixture_that_fails_says_where_and_why() {
    let author = Author::new();
    fs::create_dir(author.work.path().join("tests")).unwrap();
    author.write("tests/a.md", "behave\n[[test/mark: here]]");
    let result = author.irac("plugin test --component misbehaving.wasm");
    assert_eq!(result.status, 1);
    assert!(
        result.stdout.contains("line 1: unexpected test/mark on \"b\"")
            && result.stdout.contains("line 2: missing test/mark"),
        "{}",
        result.stdout
    );
}

/// Runs the commands of the tutorial in `docs/plugins.md`.
fn follow_tutorial(flags: &str) {
    let (author, mut folder) = (Author::new(), "");
    let page = fs::read_to_string(repository().join("docs/plugins.md")).unwrap();
    let mut printed = String::new();
    for line in page.split("```").nth(1).unwrap().lines().skip(1) {
        match line.split('#').next().unwrap().trim().split_once(' ').unwrap() {
            ("cd", name) => folder = name,
            (_, command) if command.starts_with("plugin new") => {
                drop(author.irac(&format!("{command}{flags}")).succeeded())
            }
            (_, command) => printed = author.irac_in(Path::new(folder), command).succeeded().stdout,
        }
    }
    assert!(printed.contains("[plain-words/wordy] “before” is plainer"), "{printed}");
    assert!(author.work.path().join("plain-words/plain-words.wasm").exists());
    let found = author.check("😀 Pay *prior\nto* June.").json();
    assert_eq!(strings(&found, "text"), ["prior\nto"]);
    author.write("irac.toml", "plugins.plain-words.allowed = ['prior to']");
    assert_eq!(author.check("Pay prior to June.").json(), json!([]));
}

#[test]
#[ignore = "needs a Rust with the wasm32-unknown-unknown target first on PATH"]
fn tutorial_in_rust() {
    follow_tutorial("");
}

#[test]
#[ignore = "needs componentize-py"]
fn tutorial_in_python() {
    follow_tutorial(" --language python");
}

#[test]
#[ignore = "needs a Rust with the wasm32-unknown-unknown target first on PATH"]
fn tutorial_example_calls_its_authors_model_on_the_small_bert() {
    let (author, example) = (Author::new(), repository().join("plugin/examples/clauses"));
    let built = author.irac_in(&example, "plugin build").succeeded();
    assert!(built.stdout.contains("clauses.wasm"));
    for file in ["clauses.wasm", "clauses.csv", "tests/contract.md"] {
        fs::copy(example.join(file), author.work.path().join(Path::new(file).file_name().unwrap()))
            .unwrap();
    }
    author.irac("plugin add clauses.wasm").succeeded();
    author.irac("check contract.md").assert_fails_with(&["needs a model called clauses"]);

    author
        .irac(&format!(
            "train roles clauses.csv --out models/clauses --epochs 40 --base {SMALL_BERT}"
        ))
        .succeeded();
    author.irac(&format!("plugin test {} --component clauses.wasm", example.display())).succeeded();
    author.irac("plugin add clauses.wasm").succeeded();
    fs::remove_dir_all(author.work.path().join("models")).unwrap();
    let found = author
        .check("Under this Agreement, Pell shall indemnify Harlow against all claims.")
        .json();
    assert_eq!(strings(&found, "code"), ["clause/indemnity"]);
}
