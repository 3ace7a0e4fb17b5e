//! What irac has learned in one matter: corrections and model versions, in a folder of the user's
//! data that only they can read. Knows nothing of models or LSP.

mod corrections;
mod database;
mod index;
mod versions;

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use sha2::{Digest, Sha256};

pub use corrections::{Correction, Entry};
pub use index::{Index, IndexedFile, IndexedParagraph};
pub use versions::{Draft, Version};

#[derive(Clone, Debug)]
pub struct Store {
    /// The matter's folder.
    pub matter: PathBuf,
    /// Made on the first write.
    pub folder: PathBuf,
}

impl Store {
    pub const DATABASE: &str = "store.sqlite";

    /// `root` holds every matter's store. `matter` has no links in it.
    pub fn of(root: &Path, matter: &Path) -> Self {
        let name = hex::encode(&Sha256::digest(matter.as_os_str().as_encoded_bytes())[..12]);
        Self { matter: matter.into(), folder: root.join(name) }
    }

    /// Those under `root`, or why each cannot be read.
    pub fn all(root: &Path) -> Vec<Result<Self>> {
        let mut folders: Vec<PathBuf> =
            fs::read_dir(root).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
        folders.sort();
        let read = |folder: PathBuf| {
            let unnamed = Self { matter: PathBuf::new(), folder };
            let matter =
                unnamed.read(|database| {
                    Ok(Some(database.query_row("SELECT folder FROM matter", (), |row| {
                        row.get::<_, String>(0)
                    })?))
                });
            matter
                .map(|matter| matter.map(|matter| Self { matter: matter.into(), ..unnamed }))
                .transpose()
        };
        folders.into_iter().filter_map(read).collect()
    }

    /// A folder inside the store, which `forget` erases with the rest.
    pub fn subfolder(&self, name: &str) -> Result<PathBuf> {
        self.write(|_| Ok(()))?;
        create_private(&self.folder.join(name))?;
        Ok(self.folder.join(name))
    }

    /// Erases the store, even a damaged one. Returns whether there was one.
    pub fn forget(&self) -> Result<bool> {
        let existed = self.folder.exists();
        if existed {
            // The database goes first, so that it never names a model that is half gone.
            fs::remove_file(self.folder.join(Self::DATABASE)).ok();
            fs::remove_dir_all(&self.folder)
                .with_context(|| format!("cannot erase {}", self.folder.display()))?;
        }
        Ok(existed)
    }

    fn has_models(&self) -> bool {
        let mut entries = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        entries.any(|entry| entry.path().is_dir() && entry.file_name() != index::FOLDER)
    }

    /// Takes over the store of a matter whose folder has moved here.
    pub fn attach(&self, old: &Self) -> Result<()> {
        ensure!(
            old.folder.exists(),
            "there is no store for {}: `irac status` lists the stores",
            old.matter.display()
        );
        ensure!(
            !old.matter.exists(),
            "{} is still there, and its store stays with it",
            old.matter.display()
        );
        ensure!(
            self.corrections()?.is_empty() && !self.has_models(),
            "{} has a store of its own: export its corrections, and run `irac forget` first",
            self.matter.display()
        );
        // It may hold an index of the authorities, which any check makes.
        self.forget()?;
        fs::rename(&old.folder, &self.folder)?;
        self.write(|database| {
            Ok(database
                .execute("UPDATE matter SET folder = ?", [self.matter.to_string_lossy()])
                .map(drop)?)
        })
    }
}

/// With its parents, for the user alone.
pub fn create_private(folder: &Path) -> Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder
        .recursive(true)
        .create(folder)
        .with_context(|| format!("cannot write to {}", folder.display()))
}

#[cfg(test)]
mod tests;
