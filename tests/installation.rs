//! A missing runtime and a broken download. The hub here is a server on loopback.

use std::{
    fs,
    io::{BufRead, BufReader, Write},
    net::TcpListener,
    path::Path,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    thread,
};

use tempfile::TempDir;

use crate::support::{MEMO, folder, irac, irac_in, repository, run, runtime};

fn home_with_runtime(library: &Path) -> TempDir {
    folder(&[("irac.toml", &format!("runtime = '{}'", library.display()))])
}

#[test]
fn a_bad_runtime_is_named_and_the_next_try_succeeds() {
    let home = home_with_runtime(Path::new("runtime.so"));
    let self_check =
        || run(irac_in(home.path()).args(["status", "--self-check", "--device", "cpu"]));
    self_check().assert_fails_with(&["runtime.so", "the file is missing", "`runtime` setting"]);
    let library = home.path().join("runtime.so");
    fs::write(&library, "").unwrap();
    self_check().assert_fails_with(&["runtime.so", "the file is empty"]);

    fs::copy(&runtime().library, &library).unwrap();
    let result = self_check();
    assert!(
        result.stdout.contains("The self-check passed") && result.status == 0,
        "{}{}",
        result.stdout,
        result.stderr
    );
    assert!(!home.path().join("cache/models").exists());
}

#[cfg(unix)]
#[test]
fn a_runtime_that_is_too_old_is_named() {
    let source = r#"static const char *version(void) { return "1.16.3"; }
        static const void *base[] = { 0, (void *)version };
        const void *OrtGetApiBase(void) { return base; }"#;
    let home = folder(&[("irac.toml", "runtime = 'old.so'"), ("old.c", source)]);
    let compiled = run(std::process::Command::new("cc")
        .args(["-shared", "-fPIC", "old.c", "-o", "old.so"])
        .current_dir(home.path()));
    assert_eq!(compiled.status, 0, "{}", compiled.stderr);
    run(irac_in(home.path()).arg("status")).assert_fails_with(&["old.so", "1.16.3 is too old"]);
}

/// Serves the tiny BERT of the references under any name.
fn hub(cuts_short: Arc<AtomicBool>) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}", listener.local_addr().unwrap());
    thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let request: Vec<String> = BufReader::new(&stream)
                .lines()
                .map_while(Result::ok)
                .take_while(|line| !line.is_empty())
                .collect();
            let Some(name) =
                request.first().and_then(|line| line.split(' ').nth(1)?.rsplit('/').next())
            else {
                continue;
            };
            let (status, body) =
                fs::read(repository().join("tests/reference/tiny-bert-zip").join(name))
                    .map_or((404, Vec::new()), |body| (200, body));
            let status = if request[0].contains("legal-bert") { 403 } else { status };
            write!(
                stream,
                "HTTP/1.1 {status} -\r\nContent-Length: {}\r\nConnection: close\r\n\r\n",
                body.len()
            )
            .ok();
            let is_cut = cuts_short.load(Ordering::Relaxed) && name.ends_with(".bin");
            let sent = if request[0].starts_with("HEAD") {
                0
            } else {
                body.len() / if is_cut { 2 } else { 1 }
            };
            stream.write_all(&body[..sent]).ok();
        }
    });
    address
}

#[test]
fn a_download_that_is_cut_short_or_altered_is_not_kept() {
    let (home, cuts_short) =
        (home_with_runtime(&runtime().library), Arc::new(AtomicBool::new(true)));
    let hub = hub(cuts_short.clone());
    let irac = |arguments: &[&str]| {
        run(irac_in(home.path())
            .env("HF_ENDPOINT", &hub)
            .env("NO_PROXY", "127.0.0.1")
            .args(arguments))
    };
    irac(&["setup"]).assert_fails_with(&["cross-encoder/nli-deberta-v3-base", "SHA-256"]);

    let setup = || irac(&["setup", "--model", "tests/tiny-bert"]);
    setup().assert_fails_with(&["tests/tiny-bert", "cut short", "irac setup"]);
    let weights = home.path().join("cache/models/tests/tiny-bert/main/pytorch_model.bin");
    assert!(!weights.exists());

    // This model is whole once it can be read far enough to find that it has no head.
    cuts_short.store(false, Ordering::Relaxed);
    setup().assert_fails_with(&["no head"]);
    fs::write(&weights, "damaged since").unwrap();
    setup().assert_fails_with(&["no head"]);
}

#[test]
fn models_are_installed_from_a_folder_against_their_hashes() {
    let (work, home) = (folder(&[]), home_with_runtime(&runtime().library));
    let models = work.path().join("models");
    run(irac().args(["setup", "--save"]).arg(&models)).succeeded();
    let hub = hub(Arc::default());
    // This hub's files are not the pinned ones, so nothing can come from it.
    let setup = |more: &[&str]| {
        run(irac_in(home.path())
            .env("HF_ENDPOINT", &hub)
            .env("NO_PROXY", "127.0.0.1")
            .args(["setup", "--from"])
            .arg(&models)
            .args(more))
    };
    let config = models.join("cross-encoder/nli-deberta-v3-base/config.json");
    let sound = fs::read(&config).unwrap();
    fs::write(&config, "{}").unwrap();
    setup(&[]).assert_fails_with(&["cannot install", "config.json", "SHA-256"]);
    fs::write(&config, sound).unwrap();
    fs::remove_dir_all(models.join("google-bert")).unwrap();
    setup(&[]).assert_fails_with(&["the folder lacks nlpaueb", "cannot install google-bert"]);

    let answers =
        "question,answer,explanation\n,A deed needs two witnesses.,A deed needs two witnesses.";
    fs::write(work.path().join("answers.csv"), answers).unwrap();
    let predict = run(irac_in(home.path())
        .env("HF_ENDPOINT", &hub)
        .args(["predict", "answers", "answers.csv"])
        .current_dir(work.path()));
    assert!(predict.succeeded().stdout.contains("likely-correct"));
}

#[test]
fn two_first_runs_at_once_both_get_the_model() {
    let (home, hub) = (home_with_runtime(&runtime().library), hub(Arc::default()));
    let setup = || {
        run(irac_in(home.path()).env("HF_ENDPOINT", &hub).env("NO_PROXY", "127.0.0.1").args([
            "setup",
            "--model",
            "tests/tiny-bert",
        ]))
    };
    // The model is whole once it can be read far enough to find that it has no head.
    thread::scope(|scope| {
        for _ in 0..2 {
            scope.spawn(|| setup().assert_fails_with(&["no head"]));
        }
    });
}

#[test]
fn a_refusal_of_legal_bert_is_said_once_and_stands_until_setup() {
    let (home, hub) = (home_with_runtime(&runtime().library), hub(Arc::default()));
    let irac = |arguments: &[&str]| {
        run(irac_in(home.path())
            .env("HF_ENDPOINT", &hub)
            .env("NO_PROXY", "127.0.0.1")
            .args(arguments))
    };
    let data = repository().join("tests/reference/training/learnable.csv");
    let warns = || {
        let result = irac(&["train", "answers", data.to_str().unwrap(), "--recipe", "ynu"]);
        // This hub's files are not the pinned ones, so the run ends once it has turned to the substitute.
        result.assert_fails_with(&["cannot download google-bert/bert-base-uncased"]);
        result.stderr.contains("the hub refuses nlpaueb/legal-bert-base-uncased")
    };
    assert_eq!([warns(), warns()], [true, false]);
    irac(&["setup"]);
    assert!(warns());
}

#[test]
fn a_document_with_no_answers_needs_no_download() {
    let home = folder(&[
        ("notes.md", "# Notes\n\nBuy milk."),
        ("memo.md", MEMO),
        ("irac.toml", "runtime = 'missing.so'"),
    ]);
    let result =
        run(irac_in(home.path()).current_dir(home.path()).args(["check", "memo.md", "notes.md"]));
    result.assert_fails_with(&["cannot check all of memo.md", "missing.so"]);
    assert_eq!(result.stdout, "Checked 2 files: no findings.\n");
}
