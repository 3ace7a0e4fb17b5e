use std::thread;

use tempfile::TempDir;

use super::*;

fn store() -> (TempDir, Store) {
    let root = TempDir::new().unwrap();
    let store = Store::of(&root.path().join("matters"), Path::new("/matters/ames"));
    (root, store)
}

fn role(text: &str, label: &str) -> Correction {
    Correction::Role { text: text.into(), label: label.into() }
}

fn listed(store: &Store) -> Vec<String> {
    store.corrections().unwrap().iter().map(|entry| entry.correction.to_string()).collect()
}

fn bytes(store: &Store) -> Vec<u8> {
    fs::read(store.folder.join(Store::DATABASE)).unwrap()
}

#[test]
fn reading_makes_nothing_and_a_later_correction_replaces_an_earlier() {
    let (_root, store) = store();
    assert!(
        listed(&store).is_empty()
            && store.undo_switch().unwrap().is_none()
            && !store.folder.exists()
    );
    store
        .correct(&[
            role("It's due'); --", "facts"),
            role("B.", "rule"),
            role("It's due'); --", "rule"),
        ])
        .unwrap();
    assert_eq!(listed(&store), ["role rule: B.", "role rule: It's due'); --"]);
    #[cfg(unix)]
    assert_eq!(
        std::os::unix::fs::MetadataExt::mode(&store.folder.metadata().unwrap()) & 0o777,
        0o700
    );
}

#[test]
fn a_removed_correction_is_not_left_in_free_pages() {
    let (_root, store) = store();
    store.correct(&[role(&"privileged ".repeat(2000), "facts"), role("Kept.", "rule")]).unwrap();
    assert!(store.remove(&[1, 9]).unwrap_err().to_string().contains("no correction 9"));
    store.remove(&[1]).unwrap();
    assert_eq!(listed(&store), ["role rule: Kept."]);
    assert!(!String::from_utf8_lossy(&bytes(&store)).contains("privileged"));
}

#[test]
fn writers_that_start_at_once_lose_nothing() {
    let (_root, store) = store();
    thread::scope(|scope| {
        for writer in 0..4 {
            let store = &store;
            scope.spawn(move || {
                (0..10).for_each(|at| {
                    store.correct(&[role(&format!("{writer} {at}"), "rule")]).unwrap()
                })
            });
        }
    });
    assert_eq!(listed(&store).len(), 40);
}

#[test]
fn a_damaged_or_newer_store_is_named_and_left_as_it_is() {
    let (_root, store) = store();
    store.correct(&[role("A.", "rule")]).unwrap();
    let whole = bytes(&store);
    let overwritten = |range: std::ops::Range<usize>, byte| {
        let mut bytes = whole.clone();
        bytes[range].fill(byte);
        bytes
    };
    for (content, cause) in [
        (b"not a database, but long enough to have a header".repeat(9), "damaged"),
        (whole[..whole.len() / 2].into(), "damaged"),
        (overwritten(8192..12288, 0xff), "damaged"),
        // The last byte of the header's user version.
        (overwritten(63..64, 2), "a newer irac wrote it"),
    ] {
        fs::write(store.folder.join(Store::DATABASE), &content).unwrap();
        for error in
            [store.corrections().unwrap_err(), store.correct(&[role("B.", "rule")]).unwrap_err()]
        {
            assert!(format!("{error:#}").contains(cause), "{error:#}");
        }
        assert!(bytes(&store) == content);
    }
    assert!(store.forget().unwrap() && listed(&store).is_empty());
}

#[test]
fn switches_are_undone_in_turn() {
    let (_root, store) = store();
    let active = || {
        store
            .versions()
            .unwrap()
            .iter()
            .filter(|version| version.active)
            .map(|version| version.number)
            .collect::<Vec<_>>()
    };
    for (task, switch_on) in [("roles", true), ("answers", true), ("roles", true), ("roles", false)]
    {
        let draft = store.draft().unwrap();
        assert!(store.draft().is_err());
        fs::create_dir(&draft.folder).unwrap();
        store.add_version(&draft, task, "", switch_on).unwrap();
    }
    store.use_version("answers", None).unwrap();
    for expected in [&[3][..], &[2, 3], &[1, 2], &[1], &[]] {
        assert_eq!(active(), expected);
        store.undo_switch().unwrap();
    }
}

#[test]
fn forgetting_during_training_keeps_the_result_out() {
    let (_root, store) = store();
    let draft = store.draft().unwrap();
    fs::create_dir(&draft.folder).unwrap();
    store.forget().unwrap();
    assert!(store.add_version(&draft, "roles", "", true).is_err() && !store.folder.exists());
}
