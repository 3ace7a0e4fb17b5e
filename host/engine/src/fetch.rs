//! Fills a folder all at once or not at all.

use std::{
    fs::{self, File},
    path::Path,
};

use anyhow::{Context, Result};

/// Does nothing if `folder` is whole. Otherwise `fill` writes into an empty folder that then takes the
/// place of `folder`, so a download that is cut short is never taken for a whole one.
pub fn ensure_folder(folder: &Path, fill: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
    if is_whole(folder) {
        return Ok(());
    }
    let cannot_write = || {
        format!(
            "cannot write to {}: free some space, or set IRAC_HOME to another folder",
            folder.display()
        )
    };
    let lock = || {
        fs::create_dir_all(folder.parent().unwrap_or(folder))?;
        let lock = File::create(folder.with_added_extension("lock"))?;
        lock.lock().map(|()| lock)
    };
    // Another irac may be fetching the same thing, and may have finished by the time the lock is free.
    let _lock = lock().with_context(cannot_write)?;
    if is_whole(folder) {
        return Ok(());
    }
    let partial = folder.with_added_extension("partial");
    for stale in [&partial, folder].into_iter().filter(|stale| stale.exists()) {
        fs::remove_dir_all(stale).with_context(cannot_write)?;
    }
    fs::create_dir(&partial).with_context(cannot_write)?;
    let filled = fill(&partial)
        .and_then(|()| record_sizes(&partial))
        .and_then(|()| fs::rename(&partial, folder).with_context(cannot_write));
    if filled.is_err() {
        fs::remove_dir_all(&partial).ok();
    }
    filled
}

/// The sizes of a fetched folder's files, by which one that was since cut short or emptied is noticed.
const SIZES_FILE: &str = "sizes.json";

fn record_sizes(folder: &Path) -> Result<()> {
    let size = |entry: std::io::Result<fs::DirEntry>| -> Result<(String, u64)> {
        let entry = entry?;
        Ok((entry.file_name().to_string_lossy().into(), entry.metadata()?.len()))
    };
    let sizes: Vec<_> = fs::read_dir(folder)?.map(size).collect::<Result<_>>()?;
    Ok(fs::write(folder.join(SIZES_FILE), serde_json::to_vec(&sizes)?)?)
}

pub fn is_whole(folder: &Path) -> bool {
    let sizes = fs::read(folder.join(SIZES_FILE))
        .ok()
        .and_then(|json| serde_json::from_slice::<Vec<(String, u64)>>(&json).ok());
    sizes.is_some_and(|sizes| {
        sizes
            .iter()
            .all(|(name, size)| folder.join(name).metadata().is_ok_and(|file| file.len() == *size))
    })
}
