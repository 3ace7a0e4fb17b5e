//! Tests that need a program besides irac. `.ci/run` installs them and runs these with `--ignored`.

use std::{env, fs, path::Path, process::Command};

use regex::Regex;

use crate::{
    authorities::Matter,
    support::{
        MEMO, MENDED, RIGHT, WRONG, folder, home, irac, own_home, repository, run, strings, uri_of,
    },
};

/// `program`, in the environment that the tests give to irac.
fn around_irac(program: &str, home: &Path) -> Command {
    let mut command = Command::new(program);
    command.env("IRAC_HOME", home).env_remove("ORT_DISABLE_TELEMETRY");
    command
}

fn neovim(model: Option<&Path>) {
    let (matter, home) = (folder(&[("memo.md", MEMO)]), own_home(""));
    let programs = Path::new(env!("CARGO_BIN_EXE_irac")).parent().unwrap().to_owned();
    let path = env::var_os("PATH").unwrap();
    let result = run(around_irac("nvim", home.path())
        .env(
            "PATH",
            env::join_paths([programs].into_iter().chain(env::split_paths(&path))).unwrap(),
        )
        .args(["--clean", "-n", "--headless", "-l"])
        .arg(repository().join("tests/neovim.lua"))
        .arg(repository().join("editor-extension/neovim"))
        .args(["memo.md", RIGHT, WRONG, MENDED])
        .args(model)
        .env("XDG_STATE_HOME", matter.path())
        .current_dir(matter.path()));
    assert_eq!(
        (result.status, result.stdout.trim()),
        (0, "Neovim saw the marks"),
        "{}",
        result.stderr
    );
}

#[test]
#[ignore = "needs Neovim 0.11 or later"]
fn neovim_shows_marks_and_roles_and_corrects_and_retrains() {
    neovim(None);
}

#[test]
#[ignore = "needs Neovim 0.11 or later"]
fn neovim_shows_the_marks_of_a_tiny_bert_trained_with_the_papers_recipe() {
    let work = folder(&[]);
    assert_eq!(crate::training::train_tiny_bert(work.path(), &[]).status, 0);
    neovim(Some(&work.path().join("model")));
}

#[test]
#[ignore = "needs code-server and chromium on PATH, and `cargo xtask release`"]
fn vs_code_installs_the_package_and_corrects_and_retrains() {
    let home = own_home("");
    let extension = repository().join("editor-extension/vscode");
    run(around_irac("npm", home.path()).arg("test").current_dir(extension)).succeeded();
}

#[test]
#[ignore = "needs `cargo xtask release`"]
fn the_archive_checks_its_memo_with_nothing_on_the_path() {
    let (work, home) = (folder(&[]), folder(&[]));
    let name =
        format!("irac-{}-{}-{}", env!("CARGO_PKG_VERSION"), env::consts::OS, env::consts::ARCH);
    let archive = repository().join(format!("target/dist/{name}.tar.gz"));
    run(Command::new("tar").arg("-xf").arg(archive).current_dir(work.path())).succeeded();
    let unpacked = work.path().join(name);
    for file in ["completions/_irac", "man/man1/irac-check.1", "licences/onnxruntime-LICENSE"] {
        assert!(unpacked.join(file).is_file(), "{file}");
    }
    // The models are lent, and the runtime is not.
    let cache = home.path().join("cache");
    fs::create_dir(&cache).unwrap();
    for part in ["models", "refusals", "role-heads"] {
        run(Command::new("ln").arg("-s").arg(self::home().join("cache").join(part)).arg(&cache))
            .succeeded();
    }
    let mut irac = around_irac(unpacked.join("irac").to_str().unwrap(), home.path());
    let result =
        run(irac.env("PATH", "").args(["check", "examples/memo.md"]).current_dir(&unpacked));
    assert!(result.succeeded().stdout.contains("1 answer/likely-incorrect"));
}

#[test]
#[ignore = "needs strace"]
fn a_check_opens_no_socket_and_writes_only_in_its_home() {
    let matter = folder(&[("memo.md", MEMO)]);
    let result = run(around_irac("strace", home())
        .args(["--follow-forks", "--output=trace", "--trace=%network,%file", "--string-limit=4096"])
        .args([env!("CARGO_BIN_EXE_irac"), "check", "memo.md"])
        .current_dir(matter.path()));
    assert!(result.stdout.contains("1 answer/likely-incorrect"), "{}", result.stderr);

    let trace = fs::read_to_string(matter.path().join("trace")).unwrap();
    assert!(trace.contains("model.safetensors"));
    let writes = [
        "O_WRONLY",
        "O_RDWR",
        "O_CREAT",
        "creat(",
        "mkdir",
        "rename",
        "unlink",
        "link(",
        "linkat(",
        "truncate(",
        "utime",
    ];
    for call in trace.lines() {
        assert!(!call.contains("socket(") && !call.contains("connect("), "{call}");
        // Where another thread cuts into a call, its paths are on the line before the resumed one.
        let is_write = writes.iter().any(|write| call.contains(write))
            && !call.contains("readlink")
            && !call.contains(" resumed>");
        assert!(!is_write || call.contains(home().to_str().unwrap()), "{call}");
    }
}

#[test]
#[ignore = "needs VK_ICD_FILENAMES to name a software Vulkan driver, such as Mesa 26's lavapipe"]
fn webgpu_agrees_with_the_cpu_and_auto_passes_over_a_software_driver() {
    let named = run(irac().args(["status", "--self-check", "--device", "webgpu"]));
    assert!(
        named.status == 0 && named.stdout.contains("on webgpu fp32"),
        "{}{}",
        named.stdout,
        named.stderr
    );
    let auto = run(irac().arg("status"));
    assert!(auto.stdout.contains("device    cpu, int8"), "{}", auto.stdout);
}

/// Converts `file` into `to/`, beside it.
fn libreoffice(file: &Path, format: &str, to: &str) {
    let profile = folder(&[]);
    run(Command::new("soffice")
        .arg(format!("-env:UserInstallation={}", uri_of(profile.path())))
        .args(["--headless", "--convert-to", format, "--outdir", to])
        .arg(file)
        .current_dir(file.parent().unwrap()))
    .succeeded();
}

#[test]
#[ignore = "needs LibreOffice and pandoc"]
fn a_memo_gets_the_same_findings_in_every_format() {
    let matter = Matter::new();
    let work = matter.folder.path();
    fs::write(work.join("irac.toml"), "").unwrap();
    for (format, file) in [("docx", "pandoc.docx"), ("odt", "memo.odt"), ("plain", "memo.txt")] {
        run(Command::new("pandoc")
            .args(["memo.md", "--to", format, "--output", file])
            .current_dir(work))
        .succeeded();
    }
    ["docx", "pdf"].iter().for_each(|format| libreoffice(&work.join("memo.odt"), format, "."));
    let findings = |file| {
        let found = matter.run(&["check", file, "--format", "json"]).json();
        // Each program wraps lines and curls apostrophes in its own way.
        let plain =
            |text: &str| text.replace('’', "'").split_whitespace().collect::<Vec<_>>().join(" ");
        let pairs = strings(&found, "code").into_iter().zip(strings(&found, "text"));
        pairs.map(|(code, text)| format!("{code}: {}", plain(text))).collect::<Vec<_>>()
    };
    let expected = findings("memo.md");
    assert_eq!(expected.len(), 7);
    for file in ["memo.txt", "pandoc.docx", "memo.docx", "memo.pdf"] {
        assert_eq!(findings(file), expected, "{file}");
    }
}

#[test]
#[ignore = "needs LibreOffice"]
fn libreoffice_finds_each_comment_on_its_words() {
    let work = folder(&[]);
    fs::write(work.path().join("brief.docx"), crate::files::revised_brief()).unwrap();
    run(irac().current_dir(work.path()).args(["check", "brief.docx", "--annotate", "copy.docx"]))
        .succeeded();
    libreoffice(&work.path().join("copy.docx"), "fodt", ".");
    let xml = fs::read_to_string(work.path().join("copy.fodt")).unwrap();
    let comment = Regex::new(r"(?s)<office:annotation [^>]*>\s*<dc:creator>irac.*?</office:annotation>(.*?)<office:annotation-end").unwrap();
    let tag = Regex::new("<[^>]*>").unwrap();
    let marked: Vec<_> = comment
        .captures_iter(&xml)
        .map(|found| tag.replace_all(&found[1], "").into_owned())
        .collect();
    assert_eq!(marked, ["Cole v. Dunn, 350 U.S. 483, 400 (1956)", "F3d"]);
    assert!(xml.contains("Is this still good?") && xml.contains("<text:deletion>"));
}
