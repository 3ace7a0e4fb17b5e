//! The language server, over stdio.

use std::fs;

use serde_json::{Value, json};

use crate::{
    client::Client,
    support::{
        MEMO, MENDED, WRONG, folder, irac, irac_in, own_home, range, run, runtime, strings, uri_of,
    },
};

const URI: &str = "untitled:Untitled-1";
const AS_WRITTEN: [&str; 2] = ["answer/likely-correct", "answer/likely-incorrect"];

fn start() -> Client {
    Client::start(&mut irac(), json!({}))
}

/// Takes minutes, unless it is cancelled. It returns once the server is judging.
fn start_long_check() -> (Client, Value) {
    let question = |at| {
        format!(
            "\n\n{at}. Tenant {at} left. When must a landlord return the deposit?\n\na. Within {at} days.\nb. Never, to tenant {at}."
        )
    };
    let quiz = "A landlord must return a deposit within thirty days.".to_owned()
        + &(1..999).map(question).collect::<String>();
    let mut client = Client::start(&mut irac(), json!({ "window": { "workDoneProgress": true } }));
    client.notify(
        "workspace/didChangeConfiguration",
        json!({ "settings": { "irac": { "roles": { "show": false } } } }),
    );
    client.open(URI, "plaintext", &quiz);
    assert_eq!(client.next("$/progress")["value"]["kind"], "begin");
    loop {
        let progress = client.next("$/progress");
        if progress["value"]["message"] == "Checking answers" {
            return (client, progress["token"].clone());
        }
    }
}

#[test]
fn ranges_are_exact_in_each_encoding_both_ways() {
    let before = "Is the 😀 § 1332 “applies” deposit due? (A) ";
    let text = format!(
        "The statute says that a landlord must return the deposit.\r\n\r\n{before}It is due. (B) It is kept. (C) It is lost."
    );
    for (encoding, column) in [
        ("utf-8", before.len()),
        ("utf-16", before.encode_utf16().count()),
        ("utf-32", before.chars().count()),
    ] {
        let mut client =
            Client::start(&mut irac(), json!({ "general": { "positionEncodings": [encoding] } }));
        client.open(URI, "markdown", &text);
        let marked = range(2, column, column + "It is due.".len());
        assert_eq!(client.published()["diagnostics"][0]["range"], marked);
        assert_eq!(client.hover(URI, &marked["start"])["range"], marked);
        assert_ne!(client.hover(URI, &range(2, column - 1, 0)["start"])["range"], marked);
        client.edit(URI, 1, &marked, "Owed.");
        assert_eq!(
            client.published()["diagnostics"][0]["range"],
            range(2, column, column + "Owed.".len())
        );
        client.finish();
    }
}

#[test]
fn a_hover_quotes_the_passage_as_plain_text_and_follows_edits() {
    let mut client = start();
    client.open("file://", "markdown", MEMO);
    assert_eq!(client.codes(), AS_WRITTEN);
    client.edit("file://", 1, &range(0, 0, 0), "\n\n");
    let hover = client.hover("file://", &range(15, 10, 0)["start"]);
    assert_eq!(hover["contents"]["kind"], "plaintext");
    assert!(
        hover["contents"]["value"]
            .as_str()
            .unwrap()
            .contains("“A landlord may not deduct the cost of ordinary wear and tear"),
        "{hover}"
    );
    assert_eq!(client.codes(), AS_WRITTEN);
    client.finish();
}

#[test]
fn of_fifty_quick_edits_the_last_wins() {
    let mut client = start();
    client.open(URI, "markdown", MEMO);
    assert_eq!(client.codes(), AS_WRITTEN);
    for version in 1..=50 {
        client.edit(
            URI,
            version,
            &range(13, 3, 999),
            if version == 50 { MENDED } else { &WRONG[..version as usize] },
        );
    }
    let published = client.published();
    assert_eq!(published["version"], 50);
    assert_eq!(strings(&published["diagnostics"], "code"), ["answer/likely-correct"; 2]);
    client.finish();
}

#[test]
fn requests_are_answered_during_a_check_and_closing_clears_its_marks() {
    let (mut client, _) = start_long_check();
    let actions = json!({ "textDocument": { "uri": URI }, "range": range(0, 0, 1), "context": { "diagnostics": [] } });
    assert_eq!(client.request("textDocument/codeAction", actions), json!([]));
    client.notify("textDocument/didClose", json!({ "textDocument": { "uri": URI } }));
    assert_eq!(client.published(), json!({ "uri": URI, "diagnostics": [] }));

    // Checks run in turn, so by now anything more about the closed file would have come.
    client.open("untitled:Untitled-2", "markdown", MEMO);
    assert_eq!(client.codes(), AS_WRITTEN);
    client.finish();
}

#[test]
fn the_user_can_cancel_a_check() {
    let (mut client, token) = start_long_check();
    client.notify("window/workDoneProgress/cancel", json!({ "token": token }));
    assert!(client.codes().is_empty());
    while client.next("$/progress") != json!({ "token": token, "value": { "kind": "end" } }) {}
    client.finish();
}

#[test]
fn a_file_with_brackets_in_its_name_gets_marks() {
    let (matter, mut client) = (folder(&[]), start());
    client.open(&format!("{}/memo%20[draft].md", uri_of(matter.path())), "markdown", MEMO);
    assert_eq!(client.codes(), AS_WRITTEN);
    client.finish();
}

#[test]
fn a_message_that_cannot_be_read_is_not_quoted() {
    let messages = [
        r#"{"id":1,"method":"initialize","params":{"capabilities":{},"rootUri":"file:///[2024]"}}"#,
        r#"{"method":"textDocument/didOpen","params":{"text":"Privileged \ud83d"}}"#,
    ];
    let framed = messages.map(|body| format!("Content-Length: {}\r\n\r\n{body}", body.len()));
    let work = folder(&[("input", &framed.concat())]);
    let result = run(irac().arg("lsp").stdin(fs::File::open(work.path().join("input")).unwrap()));
    result.assert_fails_with(&["cannot go on talking to the editor"]);
    assert!(!result.stderr.contains("Privileged"), "{}", result.stderr);
}

#[test]
fn closing_stdin_during_a_check_or_shutting_down_twice_exits_cleanly() {
    start_long_check().0.finish();

    let mut client = start();
    assert_eq!(
        [client.request("shutdown", Value::Null), client.request("shutdown", Value::Null)],
        [Value::Null, Value::Null]
    );
    client.notify("exit", Value::Null);
    client.finish();
}

#[test]
fn settings_change_the_marks_without_a_keystroke() {
    let matter = folder(&[]);
    let uri = uri_of(&matter.path().join("my memo.md"));
    let mut client = start();
    client.open(&uri, "markdown", MEMO);
    assert_eq!(client.codes(), AS_WRITTEN);

    fs::write(matter.path().join("irac.toml"), "[answers]\nthreshold = 1.0").unwrap();
    assert_eq!(client.codes(), ["answer/unclear"; 2]);
    assert!(client.message().contains("hides 1 of the findings"));

    let mut configure = |answers| {
        client.notify(
            "workspace/didChangeConfiguration",
            json!({ "settings": { "irac": { "answers": answers } } }),
        )
    };
    configure(json!({ "threshold": "high" }));
    configure(json!({ "model": "evil/model" }));
    configure(json!({ "threshold": 0.6 }));
    for cause in ["answers.threshold: invalid type", "can set the model"] {
        let message = client.next("window/showMessage");
        assert!(
            message["type"] == 1 && message["message"].as_str().unwrap().contains(cause),
            "{message}"
        );
    }
    assert_eq!(client.codes(), AS_WRITTEN);
    client.finish();
}

#[test]
fn a_missing_runtime_is_said_once_and_the_next_try_succeeds() {
    let own_home = own_home("runtime = 'runtime.so'");
    let mut client = Client::start(&mut irac_in(own_home.path()), json!({}));
    client.open(URI, "markdown", MEMO);
    assert!(client.message().contains("the file is missing"));
    assert!(client.codes().is_empty());
    client.edit(URI, 1, &range(0, 0, 0), "\n");
    assert!(client.codes().is_empty());

    // The labels may be trying again just now, and must not find half a file.
    fs::copy(&runtime().library, own_home.path().join("copy")).unwrap();
    fs::rename(own_home.path().join("copy"), own_home.path().join("runtime.so")).unwrap();
    client.edit(URI, 2, &range(0, 0, 0), "\n");
    assert_eq!(client.codes(), AS_WRITTEN);
    client.finish();
}
