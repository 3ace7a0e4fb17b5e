use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
    sync::LazyLock,
};

use irac_encoder::Runtime;
use irac_engine::{Home, RuntimeFiles, Settings, Unwatched};
use serde_json::{Value, json};
use tempfile::TempDir;

pub const SMALL_BERT: &str = "sentence-transformers/all-MiniLM-L6-v2";
pub const MEMO: &str = include_str!("../examples/memo.md");
pub const RIGHT: &str =
    "Yes. The deposit must be returned within thirty days after the tenancy has ended.";
pub const WRONG: &str = "Yes, because a landlord may deduct for ordinary wear and tear.";
pub const MENDED: &str = "No, because a landlord may not deduct for ordinary wear and tear.";

pub fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// Kept between runs, so that the models are fetched once.
pub fn home() -> &'static Path {
    static HOME: LazyLock<PathBuf> = LazyLock::new(|| {
        let home = Path::new(env!("CARGO_TARGET_TMPDIR")).join("irac-home");
        let setup = run(irac_in(&home).arg("setup"));
        assert_eq!(setup.status, 0, "{}", setup.stderr);
        home
    });
    &HOME
}

/// With its own settings and stores, and the shared cache.
pub fn own_home(settings: &str) -> TempDir {
    let own = folder(&[("irac.toml", settings)]);
    #[cfg(unix)]
    std::os::unix::fs::symlink(home().join("cache"), own.path().join("cache")).unwrap();
    #[cfg(windows)]
    std::os::windows::fs::symlink_dir(home().join("cache"), own.path().join("cache")).unwrap();
    own
}

pub fn tiny_bert() -> PathBuf {
    repository().join("tests/reference/tiny-bert-legacy")
}

pub fn uri_of(file: &Path) -> String {
    url::Url::from_file_path(file).unwrap().into()
}

pub fn range(line: usize, start: usize, end: usize) -> Value {
    json!({ "start": { "line": line, "character": start }, "end": { "line": line, "character": end } })
}

pub fn runtime() -> &'static Runtime {
    let home = Home::at(home().into());
    RuntimeFiles::locate(&home, &Settings::default()).unwrap().load(&home, &Unwatched).unwrap()
}

pub fn irac_in(home: &Path) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_irac"));
    // irac has to turn the telemetry off by itself.
    command.env("IRAC_HOME", home).env_remove("ORT_DISABLE_TELEMETRY");
    command
}

pub fn irac() -> Command {
    irac_in(home())
}

pub struct Run {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    #[track_caller]
    pub fn succeeded(self) -> Self {
        assert_eq!(self.status, 0, "{}{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|_| panic!("{}{}", self.stdout, self.stderr))
    }

    #[track_caller]
    pub fn assert_fails_with(&self, words: &[&str]) {
        assert_eq!(self.status, 2, "{}", self.stderr);
        assert!(words.iter().all(|words| self.stderr.contains(words)), "{}", self.stderr);
    }
}

#[track_caller]
pub fn run(command: &mut Command) -> Run {
    let output = command
        .output()
        .unwrap_or_else(|error| panic!("cannot run {:?}: {error}", command.get_program()));
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    Run { status: output.status.code().expect("no signal"), stdout, stderr }
}

pub fn folder(files: &[(&str, &str)]) -> TempDir {
    let folder = TempDir::new().unwrap();
    files.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
    folder
}

pub fn run_among(files: &[(&str, &str)], arguments: &[&str]) -> Run {
    run(irac().current_dir(folder(files).path()).args(arguments))
}

pub fn strings<'a>(values: &'a Value, field: &str) -> Vec<&'a str> {
    values.as_array().unwrap().iter().map(|value| value[field].as_str().unwrap()).collect()
}
