//! Notices changes to `irac.toml` files. Neovim on Linux does not offer to watch files for a server.

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
};

use crossbeam_channel::Sender;
use irac_engine::{Home, SETTINGS_FILE, matter_settings_file};
use notify::{RecommendedWatcher, RecursiveMode, Watcher};

use crate::server::Event;

pub struct SettingsFiles {
    /// None if the system has no watches to spare. Settings are then read at the next edit.
    watcher: Option<RecommendedWatcher>,
    folders: HashSet<PathBuf>,
}

impl SettingsFiles {
    pub fn new(events: Sender<Event>) -> Self {
        let watcher = notify::recommended_watcher(move |change: notify::Result<notify::Event>| {
            if change.is_ok_and(|change| {
                !change.kind.is_access()
                    && change.paths.iter().any(|path| path.ends_with(SETTINGS_FILE))
            }) {
                events.send(Event::SettingsFileChanged).ok();
            }
        });
        Self { watcher: watcher.ok(), folders: HashSet::new() }
    }

    /// Watches folders and not files, because editors save by replacing a file.
    pub fn watch<'a>(&mut self, home: &Home, documents: impl Iterator<Item = &'a Path>) {
        let Some(watcher) = &mut self.watcher else { return };
        let files = documents
            .flat_map(|document| [Some(document.into()), matter_settings_file(document)])
            .flatten();
        let wanted: HashSet<PathBuf> = files
            .chain([home.settings_file.clone()])
            .filter_map(|file| file.parent()?.canonicalize().ok())
            .collect();
        for folder in self.folders.difference(&wanted) {
            watcher.unwatch(folder).ok();
        }
        for folder in wanted.difference(&self.folders) {
            watcher.watch(folder, RecursiveMode::NonRecursive).ok();
        }
        self.folders = wanted;
    }
}
