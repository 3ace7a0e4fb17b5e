//! A matter's store under kills, a full disk and later releases. The role models here are on the
//! tiny BERT of random weights, so that a run of training is short.

use std::{
    fs,
    io::{BufReader, Write},
    process::{Command, Stdio},
    thread,
    time::{Duration, Instant},
};

use lsp_server::{Message, Request};
use serde_json::json;
use tempfile::TempDir;

use crate::{
    roles::clauses,
    support::{
        MEMO, RIGHT, WRONG, folder, irac_in, own_home, repository, run, strings, tiny_bert, uri_of,
    },
};

const SWITCH: [&str; 6] = ["train", "roles", "clauses.jsonl", "--switch", "--epochs", "2"];

struct Matter {
    home: TempDir,
    folder: TempDir,
}

impl Matter {
    fn new() -> Self {
        let matter = Self {
            home: own_home(""),
            folder: folder(&[("clauses.jsonl", &clauses(0..8)), ("memo.md", MEMO)]),
        };
        let base = matter.home.path().join("base");
        run(matter
            .irac(&["train", "roles", "clauses.jsonl", "--epochs", "1", "--base"])
            .arg(tiny_bert())
            .arg("--out")
            .arg(base))
        .succeeded();
        fs::write(matter.home.path().join("irac.toml"), "roles.model = 'base'").unwrap();
        matter
    }

    fn irac(&self, arguments: &[&str]) -> Command {
        let mut command = irac_in(self.home.path());
        command.current_dir(self.folder.path()).args(arguments);
        command
    }

    fn corrected(&self) -> Vec<String> {
        let listed = run(&mut self.irac(&["corrections", "list", "--format", "json"])).json();
        strings(&listed, "text").into_iter().map(String::from).collect()
    }

    fn assert_model_works(&self) {
        let predicted = run(&mut self.irac(&["predict", "roles", "clauses.jsonl"])).succeeded();
        assert_eq!(predicted.stdout.lines().count(), 48);
    }

    /// Returns the corrections that the server acknowledged before it was killed.
    fn correct_until_killed(&self, round: usize, delay: Duration) -> Vec<String> {
        let mut server =
            self.irac(&["lsp"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (mut stdin, mut stdout) =
            (server.stdin.take().unwrap(), BufReader::new(server.stdout.take().unwrap()));
        let uri = uri_of(&self.folder.path().join("memo.md"));
        let mut ask = |method: &str, parameters| {
            let request = Message::from(Request::new(0.into(), method.into(), parameters));
            request.write(&mut stdin).and_then(|()| stdin.flush()).is_ok()
                && matches!(Message::read(&mut stdout), Ok(Some(Message::Response(response))) if response.response_result.is_ok())
        };
        assert!(ask("initialize", json!({ "capabilities": {} })));
        let killer = thread::spawn(move || {
            thread::sleep(delay);
            server.kill().and_then(|()| server.wait()).unwrap();
        });
        let acknowledged = (0..).map(|at| format!("Clause {at} of round {round}.")).take_while(|text| {
            let correction = json!({ "kind": "role", "text": text, "label": "payment" });
            ask("workspace/executeCommand", json!({ "command": "irac.correct", "arguments": [{ "uri": uri, "correction": correction }] }))
        });
        let acknowledged = acknowledged.collect();
        killer.join().unwrap();
        acknowledged
    }
}

#[test]
fn a_hundred_kills_lose_no_acknowledged_correction_and_leave_a_working_model() {
    let (matter, mut random) = (Matter::new(), fastrand::Rng::with_seed(5));
    let start = Instant::now();
    run(&mut matter.irac(&SWITCH)).succeeded();
    let (whole_run, mut acknowledged) = (start.elapsed(), Vec::new());
    for round in 0..100 {
        if round % 3 == 0 {
            acknowledged.extend(
                matter.correct_until_killed(round, Duration::from_micros(random.u64(..40_000))),
            );
        } else {
            let mut training =
                matter.irac(&SWITCH).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
            // The swap is at the end of a run, so every other kill falls near there.
            let share = if round % 3 == 1 { random.f64() } else { 0.7 + 0.4 * random.f64() };
            thread::sleep(whole_run.mul_f64(share));
            training.kill().and_then(|()| training.wait()).unwrap();
        }
        let kept = matter.corrected();
        assert!(acknowledged.iter().all(|text| kept.contains(text)), "round {round}");
        matter.assert_model_works();
    }
    assert!(!acknowledged.is_empty());
    run(&mut matter.irac(&SWITCH)).succeeded();
}

/// A limit on the size of files fails a write part-way, as a full disk does, and needs no root.
#[cfg(unix)]
#[test]
fn a_write_that_finds_no_room_says_so_and_loses_nothing() {
    let matter = Matter::new();
    fs::write(matter.folder.path().join("many.jsonl"), clauses(0..400)).unwrap();
    run(&mut matter.irac(&["corrections", "import", "roles", "clauses.jsonl"])).succeeded();
    let before = matter.corrected();
    for (arguments, cause) in [
        (&["corrections", "import", "roles", "many.jsonl"][..], "the disk may be full"),
        (&SWITCH, "File too large"),
    ] {
        run(Command::new("sh")
            .args([
                "-c",
                "trap '' XFSZ; ulimit -f 128; exec \"$0\" \"$@\"",
                env!("CARGO_BIN_EXE_irac"),
            ])
            .args(arguments)
            .env("IRAC_HOME", matter.home.path())
            .current_dir(matter.folder.path()))
        .assert_fails_with(&["cannot write", cause]);
        assert_eq!(matter.corrected(), before);
        matter.assert_model_works();
    }
}

/// Its role model is on sentence-transformers/all-MiniLM-L6-v2.
#[test]
fn a_store_of_format_1_opens_whole_once_its_moved_folder_is_attached() {
    let dismissed =
        "Yes. The landlord has thirty days after the tenancy ends to return the deposit.";
    let memo = MEMO.replace(RIGHT, dismissed);
    let matter = Matter {
        home: own_home(""),
        folder: folder(&[("clauses.jsonl", &clauses(20..24)), ("memo.md", &memo)]),
    };
    let fixture = repository().join("tests/reference/store-format-1");
    for file in
        walkdir::WalkDir::new(&fixture).into_iter().flatten().filter(|entry| entry.path().is_file())
    {
        let copy = matter
            .home
            .path()
            .join("data/matters")
            .join(file.path().strip_prefix(&fixture).unwrap());
        fs::create_dir_all(copy.parent().unwrap())
            .and_then(|()| fs::copy(file.path(), copy))
            .unwrap();
    }
    assert!(run(&mut matter.irac(&["status"])).stdout.contains("/matters/okafor"));
    run(&mut matter.irac(&["attach", "/matters/okafor"])).succeeded();

    let json = |arguments: &[&str]| run(matter.irac(arguments).args(["--format", "json"])).json();
    assert_eq!(strings(&json(&["corrections", "list"]), "kind"), ["answer", "dismissal", "role"]);
    let versions = json(&["model", "list"]);
    assert_eq!(strings(&versions, "task"), ["roles", "answers"]);
    assert!(versions[0]["active"] == true && versions[1]["active"] == true);
    assert_eq!(json(&["eval", "roles", "clauses.jsonl"])["macro_f1"], 1.0);
    assert!(run(&mut matter.irac(&["status"])).stdout.contains("retrained in this matter"));
    assert_eq!(strings(&json(&["check", "memo.md"]), "text").last(), Some(&WRONG));
    // One answer's mark is dismissed, and the other's is corrected.
    let findings = json(&["check", "memo.md", "--model", "cross-encoder/nli-deberta-v3-base"]);
    assert_eq!(strings(&findings, "code"), ["answer/likely-correct"]);
    assert_eq!(strings(&findings, "text"), [WRONG]);
}
