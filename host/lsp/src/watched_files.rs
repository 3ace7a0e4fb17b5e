//! Notices changes to `irac.toml` files, plugins and authorities, and to stores that another program has written.
//! Neovim on Linux does not offer to watch files for a server.

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
};

use crossbeam_channel::Sender;
use irac_engine::{Home, Matter, SETTINGS_FILE, Store, authorities, create_private, plugins};
use notify::{RecommendedWatcher, RecursiveMode, Watcher};

use crate::server::Event;

pub struct WatchedFiles {
    /// None if the system has no watches to spare. Changes are then seen at the next edit.
    watcher: Option<RecommendedWatcher>,
    folders: HashSet<PathBuf>,
}

impl WatchedFiles {
    pub fn new(home: &Home, events: Sender<Event>) -> Self {
        create_private(&home.stores()).ok();
        let stores = home.stores().canonicalize().unwrap_or_else(|_| home.stores());
        create_private(&home.plugins()).ok();
        let (root, added) = (stores.clone(), home.plugins().canonicalize().ok());
        let watcher = notify::recommended_watcher(move |change: notify::Result<notify::Event>| {
            for path in change
                .into_iter()
                .filter(|change| !change.kind.is_access())
                .flat_map(|change| change.paths)
            {
                let is_plugin = path.extension().is_some_and(|extension| extension == "wasm")
                    || path.parent() == added.as_deref();
                let is_authority =
                    !path.starts_with(&root) && path.iter().any(|part| part == authorities::FOLDER);
                if path.ends_with(SETTINGS_FILE) || is_plugin || is_authority {
                    events.send(Event::SettingsFileChanged).ok();
                // A new store may be written before its folder is watched.
                } else if path.ends_with(Store::DATABASE) || path.parent() == Some(&root) {
                    events.send(Event::StoreChanged).ok();
                }
            }
        });
        let mut watcher = watcher.ok();
        watcher.as_mut().map(|watcher| watcher.watch(&stores, RecursiveMode::Recursive));
        Self { watcher, folders: HashSet::new() }
    }

    /// Watches folders and not files, because editors save by replacing a file.
    pub fn watch_settings<'a>(&mut self, home: &Home, documents: impl Iterator<Item = &'a Path>) {
        let Some(watcher) = &mut self.watcher else { return };
        let files = documents
            .flat_map(|document| {
                [
                    Some(document.into()),
                    Matter::of_document(home, document)
                        .map(|matter| matter.store.matter.join(SETTINGS_FILE)),
                ]
            })
            .flatten();
        let components = plugins::installed(home)
            .into_iter()
            .filter_map(|(_, origin)| origin.file().map(PathBuf::from));
        let mut wanted: HashSet<PathBuf> = files
            .chain(components)
            .chain([home.settings_file.clone()])
            .filter_map(|file| file.parent()?.canonicalize().ok())
            .chain(home.plugins().canonicalize())
            .collect();
        let shelves: Vec<PathBuf> =
            wanted.iter().map(|folder| folder.join(authorities::FOLDER)).collect();
        wanted.extend(shelves.iter().flat_map(|shelf| authorities::folders(shelf)));
        for folder in self.folders.difference(&wanted) {
            watcher.unwatch(folder).ok();
        }
        for folder in wanted.difference(&self.folders) {
            watcher.watch(folder, RecursiveMode::NonRecursive).ok();
        }
        self.folders = wanted;
    }
}
