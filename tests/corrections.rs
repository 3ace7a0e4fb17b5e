//! Correcting, retraining and forgetting, as an editor with no plugin does them.

use std::{fs, path::Path};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{
    client::Client,
    roles::clauses,
    support::{
        MEMO, Run, WRONG, folder, irac_in, own_home, range, run, strings, tiny_bert, uri_of,
    },
};

const AS_WRITTEN: [&str; 2] = ["answer/likely-correct", "answer/likely-incorrect"];
const WRONG_LINE: usize = 13;
const MOVED_OUT: &str = "She moved out on March 31.";
const MOVED_OUT_LINE: usize = 18;

struct Desk {
    home: TempDir,
    matter: TempDir,
    uri: String,
}

impl Desk {
    fn new(settings: &str) -> Self {
        let matter = folder(&[("memo.md", MEMO)]);
        Self { home: own_home(settings), uri: uri_of(&matter.path().join("memo.md")), matter }
    }

    fn start(&self) -> Client {
        Client::start(
            &mut irac_in(self.home.path()),
            json!({ "window": { "workDoneProgress": true } }),
        )
    }

    fn open(&self) -> Client {
        let mut client = self.start();
        client.open(&self.uri, "markdown", MEMO);
        assert_eq!(client.codes(), AS_WRITTEN);
        client
    }

    fn irac(&self, arguments: &[&str]) -> Run {
        run(irac_in(self.home.path()).current_dir(self.matter.path()).args(arguments))
    }

    fn about(&self) -> Value {
        json!({ "uri": self.uri })
    }
}

/// Once the labels are fresh.
fn role(client: &mut Client, uri: &str, line: usize) -> String {
    client.request("textDocument/documentSymbol", json!({ "textDocument": { "uri": uri } }));
    let hover = client.hover(uri, &range(line, 3, 3)["start"]);
    hover["contents"]["value"].as_str().unwrap().lines().next().unwrap().into()
}

fn change_role(client: &mut Client, uri: &str) {
    assert!(role(client, uri, MOVED_OUT_LINE).starts_with("Role: facts"));
    client.act(uri, &range(MOVED_OUT_LINE, 3, 3), "Change this sentence's role to analysis");
}

/// The files under `root` that hold these words. The link to the shared cache is followed.
fn holding(root: &Path, words: &str) -> Vec<String> {
    let files = walkdir::WalkDir::new(root).follow_links(true).into_iter().flatten();
    // Checkpoints and the runtime are pinned, and other tests' files come and go.
    let holds = |file: &walkdir::DirEntry| {
        !["cache/models", "cache/runtimes"]
            .iter()
            .any(|pinned| file.path().starts_with(root.join(pinned)))
            && fs::read(file.path())
                .is_ok_and(|bytes| bytes.windows(words.len()).any(|part| part == words.as_bytes()))
    };
    files.filter(holds).map(|file| file.file_name().display().to_string()).collect()
}

#[test]
fn corrections_show_at_once_and_survive_an_edit_above_and_a_restart() {
    let desk = Desk::new("");
    let mut client = desk.open();
    client.act(&desk.uri, &range(WRONG_LINE, 9, 9), "Mark this answer correct");
    assert_eq!(client.codes(), ["answer/likely-correct"; 2]);
    client.act(&desk.uri, &range(WRONG_LINE - 1, 9, 9), "Dismiss this finding");
    assert_eq!(client.codes(), ["answer/likely-correct"]);
    change_role(&mut client, &desk.uri);
    assert_eq!(role(&mut client, &desk.uri, MOVED_OUT_LINE), "Role: analysis, by your correction.");
    client.finish();

    let mut client = desk.start();
    client.open(&desk.uri, "markdown", &format!("Privileged.\n\n{MEMO}"));
    let marks = client.published()["diagnostics"].take();
    assert_eq!(strings(&marks, "code"), ["answer/likely-correct"]);
    assert_eq!(marks[0]["range"], range(WRONG_LINE + 2, 3, 3 + WRONG.len()));
    assert_eq!(
        role(&mut client, &desk.uri, MOVED_OUT_LINE + 2),
        "Role: analysis, by your correction."
    );
    client.finish();
}

#[test]
fn two_editors_and_the_command_line_share_a_matter() {
    let desk = Desk::new("roles.show = false");
    let (mut one, mut other) = (desk.open(), desk.open());
    one.act(&desk.uri, &range(WRONG_LINE, 9, 9), "Mark this answer correct");
    assert_eq!([one.codes(), other.codes()], [["answer/likely-correct"; 2]; 2]);
    let checked = desk.irac(&["check", "memo.md", "--format", "json"]).json();
    assert_eq!(strings(&checked, "code"), ["answer/likely-correct"; 2]);

    let exported = desk.irac(&["corrections", "export", "answers"]).stdout;
    let listed = desk.irac(&["corrections", "list", "--format", "json"]).json();
    assert_eq!(strings(&listed, "text"), [WRONG]);
    desk.irac(&["corrections", "remove", &listed[0]["id"].to_string()]).succeeded();
    assert_eq!([one.codes(), other.codes()], [AS_WRITTEN; 2]);

    fs::write(desk.matter.path().join("saved.jsonl"), exported).unwrap();
    desk.irac(&["corrections", "import", "answers", "saved.jsonl"]).succeeded();
    assert_eq!([one.codes(), other.codes()], [["answer/likely-correct"; 2]; 2]);
    one.finish();
    other.finish();
}

#[test]
fn retraining_stays_in_its_matter_and_forgetting_leaves_no_text() {
    let desk = Desk::new("");
    let (mut client, other) = (desk.open(), folder(&[]));
    let other_uri = uri_of(&other.path().join("memo.md"));
    client.open(&other_uri, "markdown", MEMO);
    assert_eq!(client.codes(), AS_WRITTEN);
    let untaught = role(&mut client, &other_uri, MOVED_OUT_LINE);

    change_role(&mut client, &desk.uri);
    client.command("irac.retrain", desk.about());
    assert!(role(&mut client, &desk.uri, MOVED_OUT_LINE).starts_with("Role: analysis"));
    let outcome = client.message();
    assert!(
        outcome.contains("Version 1 of the roles model is switched on")
            && outcome.contains("Macro-F1 went from"),
        "{outcome}"
    );
    let version = |client: &mut Client, uri: &str| {
        client.command("irac.status", json!({ "uri": uri }))["roles"]["version"].take()
    };
    assert_eq!(
        [version(&mut client, &desk.uri), version(&mut client, &other_uri)],
        [json!(1), Value::Null]
    );
    assert_eq!(role(&mut client, &other_uri, MOVED_OUT_LINE), untaught);

    client.command("irac.undoModel", desk.about());
    assert!(client.message().contains("The base model is in use again"));
    client.command("irac.useModel", json!({ "uri": desk.uri, "version": "1" }));
    assert!(client.message().contains("Version 1 is in use"));

    assert!(!holding(desk.home.path(), MOVED_OUT).is_empty());
    client.command("irac.forget", desk.about());
    assert!(client.message().contains("has forgotten"));
    assert_eq!(role(&mut client, &desk.uri, MOVED_OUT_LINE), untaught);
    assert_eq!(holding(desk.home.path(), MOVED_OUT), [""; 0]);
    assert_eq!(holding(desk.matter.path(), MOVED_OUT), ["memo.md"]);
    client.finish();
}

#[test]
fn fine_tuning_the_tiny_bert_says_how_long_it_takes_and_waits_for_a_yes() {
    let desk = Desk::new("");
    let file = desk.matter.path().join("clauses.jsonl");
    fs::write(&file, clauses(0..8)).unwrap();
    let train = ["train", "roles", "clauses.jsonl", "--out", "base", "--base"];
    desk.irac(&[&train[..], &[tiny_bert().to_str().unwrap()]].concat()).succeeded();
    fs::write(
        desk.home.path().join("irac.toml"),
        format!("roles.model = '{}'", desk.matter.path().join("base").display()),
    )
    .unwrap();

    let mut client = desk.start();
    for (choice, outcome) in
        [("Cancel", "Training was cancelled"), ("Start", "Version 1 of the roles model")]
    {
        client.choice = Some(choice);
        client.command("irac.fineTune", json!({ "uri": desk.uri, "task": "roles", "file": file }));
        assert!(
            client.next("window/showMessageRequest")["message"]
                .to_string()
                .contains("this run takes up to")
        );
        let message = client.message();
        assert!(message.contains(outcome), "{message}");
    }
    client.finish();
}

#[test]
fn closing_stdin_during_training_exits_cleanly_and_keeps_the_store() {
    let desk = Desk::new("roles.show = false");
    let mut client = desk.open();
    let refusal = client.attempt(
        "workspace/executeCommand",
        json!({ "command": "irac.retrain", "arguments": [{ "uri": "untitled:1" }] }),
    );
    assert!(refusal.unwrap_err().contains("save it first"));
    client.act(&desk.uri, &range(WRONG_LINE, 9, 9), "Mark this answer correct");
    client.published();
    client.command("irac.retrain", desk.about());
    while client.next("$/progress")["value"]["message"] != "Starting to train" {}
    client.finish();
    assert_eq!(
        strings(&desk.irac(&["corrections", "list", "--format", "json"]).json(), "text"),
        [WRONG]
    );
    assert_eq!(desk.irac(&["model", "list", "--format", "json"]).json(), json!([]));
}
