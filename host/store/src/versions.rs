//! A matter's models. A version's folder is whole before the database names it, and one row
//! switches it on, so a process that is killed leaves either the old model or the new.

use std::{
    fs::{self, File},
    path::PathBuf,
};

use anyhow::{Context, Result, ensure};
use rusqlite::{Connection, OptionalExtension};
use serde::Serialize;

use crate::{Store, create_private};

#[derive(Clone, Debug, Serialize)]
pub struct Version {
    pub number: i64,
    pub task: String,
    pub description: String,
    pub created: String,
    pub active: bool,
    pub folder: PathBuf,
}

/// The right to train in a matter, and the place for the result.
pub struct Draft {
    pub folder: PathBuf,
    _lock: File,
}

fn switch(database: &Connection, task: &str, version: Option<i64>) -> Result<()> {
    Ok(database
        .execute("INSERT INTO switches (task, version) VALUES (?, ?)", (task, version))
        .map(drop)?)
}

impl Store {
    fn version_folder(&self, number: i64) -> PathBuf {
        self.folder.join("versions").join(number.to_string())
    }

    pub fn versions(&self) -> Result<Vec<Version>> {
        self.read(|database| {
            let mut query = database.prepare(
                "SELECT number, task, description, created,
                    number IS (SELECT version FROM switches WHERE switches.task = versions.task ORDER BY id DESC LIMIT 1)
                FROM versions ORDER BY number",
            )?;
            let versions = query.query_and_then((), |row| {
                let number = row.get(0)?;
                Ok(Version { number, task: row.get(1)?, description: row.get(2)?, created: row.get(3)?, active: row.get(4)?, folder: self.version_folder(number) })
            })?;
            versions.collect()
        })
    }

    /// Its folder does not exist yet. Its parent does, until the store is erased.
    pub fn draft(&self) -> Result<Draft> {
        let parent = self.subfolder("training")?;
        let lock = File::create(parent.join("lock"))?;
        ensure!(
            lock.try_lock().is_ok(),
            "another irac is already training in {}",
            self.matter.display()
        );
        let folder = parent.join("model");
        if folder.exists() {
            fs::remove_dir_all(&folder)?;
        }
        Ok(Draft { folder, _lock: lock })
    }

    /// Returns the new version's number.
    pub fn add_version(
        &self,
        draft: &Draft,
        task: &str,
        description: &str,
        switch_on: bool,
    ) -> Result<i64> {
        for file in
            fs::read_dir(&draft.folder).context("the matter was forgotten during training")?
        {
            File::options().write(true).open(file?.path())?.sync_all()?;
        }
        self.write(|database| {
            database.execute(
                "INSERT INTO versions (task, description) VALUES (?, ?)",
                [task, description],
            )?;
            let number = database.last_insert_rowid();
            let folder = self.version_folder(number);
            // Only a run that was killed at just this point leaves one.
            fs::remove_dir_all(&folder).ok();
            create_private(&self.folder.join("versions"))?;
            fs::rename(&draft.folder, folder)?;
            if switch_on {
                switch(database, task, Some(number))?;
            }
            Ok(number)
        })
    }

    /// With no `version`, the task goes back to the model that the settings name.
    pub fn use_version(&self, task: &str, version: Option<i64>) -> Result<()> {
        self.write(|database| switch(database, task, version))
    }

    /// Takes back the last switch, and returns its task. None if there was none.
    pub fn undo_switch(&self) -> Result<Option<String>> {
        if self.versions()?.is_empty() {
            return Ok(None);
        }
        let sql = "DELETE FROM switches WHERE id = (SELECT max(id) FROM switches) RETURNING task";
        self.write(|database| Ok(database.query_row(sql, (), |row| row.get(0)).optional()?))
    }
}
