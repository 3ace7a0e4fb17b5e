//! What a matter's folder, which may come from opposing counsel, cannot make irac do.
#![cfg(unix)]

use std::{
    fs,
    os::unix::fs::{PermissionsExt, symlink},
};

use crate::{
    plugins::BAD_PIN,
    support::{MEMO, folder, irac, irac_in, own_home, run},
};

#[test]
fn a_files_matter_is_the_nearest_folder_with_settings() {
    let work = folder(&[("irac.toml", "codes.citation = 'off'")]);
    fs::create_dir_all(work.path().join("a/b")).unwrap();
    fs::write(work.path().join("a/b/memo.md"), BAD_PIN).unwrap();
    let check = || run(irac().args(["check", "a/b/memo.md"]).current_dir(work.path()));
    assert!(check().stderr.contains("hides 1 of"));
    fs::write(work.path().join("a/irac.toml"), "").unwrap();
    assert!(check().stdout.contains("1 citation/"));
}

#[test]
fn no_link_is_followed_out_of_the_matter() {
    let (other, matter) = (folder(&[("secret", "# Privileged")]), folder(&[("a.md", BAD_PIN)]));
    let check =
        |file| run(irac().args(["check", "--format", "html", file]).current_dir(matter.path()));
    symlink("a.md", matter.path().join("alias.md")).unwrap();
    check("alias.md").succeeded();
    for (link, file, cause) in [
        ("exhibit.md", "exhibit.md", "leads out of"),
        ("irac.toml", "a.md", "must be a plain file"),
    ] {
        symlink(other.path().join("secret"), matter.path().join(link)).unwrap();
        let result = check(file);
        result.assert_fails_with(&[cause]);
        assert!(!(result.stdout + &result.stderr).contains("Privileged"));
    }
}

#[test]
fn pip_runs_isolated_and_outside_the_matter() {
    let (home, matter) = (folder(&[]), folder(&[("memo.md", MEMO), ("pip.py", "")]));
    let programs = folder(&[("python3", "#!/bin/sh\necho \"in $(pwd -P) with $*\" >&2; exit 1")]);
    fs::set_permissions(programs.path().join("python3"), fs::Permissions::from_mode(0o755))
        .unwrap();
    let result = run(irac_in(home.path())
        .env("PATH", programs.path())
        .args(["check", "memo.md"])
        .current_dir(matter.path()));
    let cache = home.path().canonicalize().unwrap().join("cache");
    result.assert_fails_with(&[&format!("in {}", cache.display()), "with -I "]);
}

#[test]
fn a_store_is_forgotten_after_its_folder_has_gone() {
    let (home, matter) = (own_home(""), folder(&[("roles.csv", "text,label\nHe left.,facts")]));
    let path = matter.path().canonicalize().unwrap();
    let irac = |arguments: &[&str]| {
        run(irac_in(home.path()).args(arguments).arg("--matter").arg(&path)).succeeded()
    };
    irac(&["corrections", "import", "roles", path.join("roles.csv").to_str().unwrap()]);
    drop(matter);
    assert!(irac(&["forget"]).stdout.contains("has forgotten"));
    assert_eq!(fs::read_dir(home.path().join("data/matters")).unwrap().count(), 0);
}
