//! The SQLite file. Each read or write opens it afresh and is one transaction, so any number of
//! editors and commands can share it, and erase it.

use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use rusqlite::{Connection, ErrorCode, OpenFlags, TransactionBehavior};

use crate::{Store, create_private};

const FORMAT: i64 = 1;
const BUSY_PATIENCE: Duration = Duration::from_secs(10);

const SCHEMA: &str = "
    CREATE TABLE matter (folder TEXT NOT NULL) STRICT;
    CREATE TABLE corrections (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        kind TEXT NOT NULL,
        context TEXT NOT NULL, -- an answer's question, or a dismissed finding's code
        text TEXT NOT NULL,
        label TEXT NOT NULL,
        law TEXT NOT NULL,
        UNIQUE (kind, context, text)
    ) STRICT;
    CREATE TABLE versions (
        number INTEGER PRIMARY KEY AUTOINCREMENT,
        task TEXT NOT NULL,
        description TEXT NOT NULL,
        created TEXT NOT NULL DEFAULT (datetime('now', 'localtime'))
    ) STRICT;
    -- A task's last row is in force. No version means the model that the settings name.
    CREATE TABLE switches (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        task TEXT NOT NULL,
        version INTEGER REFERENCES versions
    ) STRICT;";

/// False for a file that a first write has not got as far as filling.
fn is_filled(database: &Connection) -> Result<bool> {
    let format: i64 = database.pragma_query_value(None, "user_version", |row| row.get(0))?;
    ensure!(format <= FORMAT, "a newer irac wrote it: upgrade irac");
    Ok(format > 0)
}

const DAMAGED: &str = "it is damaged, and irac has left it as it is: restore it from a backup, or run `irac forget` to start again";

fn explained(error: anyhow::Error) -> anyhow::Error {
    match error.downcast_ref().and_then(rusqlite::Error::sqlite_error_code) {
        Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => anyhow!(DAMAGED),
        Some(ErrorCode::DiskFull | ErrorCode::SystemIoFailure) => {
            error.context("the disk may be full; nothing that was stored is lost")
        }
        _ => error,
    }
}

impl Store {
    fn connect(&self, flags: OpenFlags) -> Result<Connection> {
        // Even a reader may have to roll back what a killed writer left.
        let database = Connection::open_with_flags(
            self.folder.join(Self::DATABASE),
            flags | OpenFlags::SQLITE_OPEN_READ_WRITE,
        )?;
        database.busy_timeout(BUSY_PATIENCE)?;
        database.execute_batch(
            "PRAGMA secure_delete = ON; PRAGMA synchronous = EXTRA; PRAGMA temp_store = MEMORY",
        )?;
        Ok(database)
    }

    /// The default, where there is no store.
    pub(crate) fn read<T: Default>(
        &self,
        query: impl FnOnce(&Connection) -> Result<T>,
    ) -> Result<T> {
        let read = || {
            if !self.folder.join(Self::DATABASE).exists() {
                return Ok(T::default());
            }
            let mut database = self.connect(OpenFlags::empty())?;
            let snapshot = database.transaction()?;
            if is_filled(&snapshot)? { query(&snapshot) } else { Ok(T::default()) }
        };
        read()
            .map_err(explained)
            .with_context(|| format!("cannot read the store in {}", self.folder.display()))
    }

    /// When it returns, the change is on the disk.
    pub(crate) fn write<T>(&self, change: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
        let write = || {
            create_private(&self.folder)?;
            let mut database = self.connect(OpenFlags::SQLITE_OPEN_CREATE)?;
            let transaction = database.transaction_with_behavior(TransactionBehavior::Immediate)?;
            if is_filled(&transaction)? {
                let soundness: String =
                    transaction.pragma_query_value(None, "quick_check", |row| row.get(0))?;
                ensure!(soundness == "ok", DAMAGED);
            } else {
                transaction.execute_batch(SCHEMA)?;
                transaction
                    .execute("INSERT INTO matter VALUES (?)", [self.matter.to_string_lossy()])?;
                transaction.pragma_update(None, "user_version", FORMAT)?;
            }
            let result = change(&transaction)?;
            transaction.commit()?;
            Ok(result)
        };
        write()
            .map_err(explained)
            .with_context(|| format!("cannot write to the store in {}", self.folder.display()))
    }
}
