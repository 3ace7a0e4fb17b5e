//! The words of a matter's authorities, searchable. All of it can be made again from the files, so an
//! index that is damaged or of another format is thrown away.

use std::{
    fs,
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Context, Result};
use rusqlite::{Connection, ErrorCode};

use crate::Store;

pub(crate) const FOLDER: &str = "authorities";
/// Its file's name. It changes with the tables, and with how files are read.
const FORMAT: &str = "index-1.sqlite";
/// Another editor may be indexing.
const BUSY_PATIENCE: Duration = Duration::from_secs(60);
/// A paragraph's row is its file's id and then this many bits of its own number.
const PARAGRAPH_BITS: u32 = 24;

/// Ranking takes time for each, and the commonest words add the most of them and tell the least.
const MOST_MATCHES: u32 = 10_000;

const SCHEMA: &str = "
    PRAGMA secure_delete = ON;
    PRAGMA temp_store = MEMORY;
    CREATE TABLE IF NOT EXISTS files (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL UNIQUE, stamp TEXT NOT NULL, problem TEXT, opening TEXT NOT NULL) STRICT;
    CREATE VIRTUAL TABLE IF NOT EXISTS paragraphs USING fts5(text, layout UNINDEXED, tokenize = 'porter unicode61');";

#[derive(Clone)]
pub struct IndexedFile {
    pub id: u32,
    /// Its path within the folder.
    pub name: String,
    /// Changes when the file does.
    pub stamp: String,
    /// Why all or part of it could not be read.
    pub problem: Option<String>,
    /// Empty if none of it could.
    pub opening: String,
}

pub struct IndexedParagraph {
    pub text: String,
    /// The store does not look inside it.
    pub layout: String,
}

pub struct Index {
    database: Connection,
    /// Private, and erased with the store.
    pub folder: PathBuf,
}

fn row(file: u32, paragraph: u32) -> i64 {
    (i64::from(file) << PARAGRAPH_BITS) + i64::from(paragraph.min((1 << PARAGRAPH_BITS) - 1))
}

fn connect(file: &Path) -> rusqlite::Result<Connection> {
    let database = Connection::open(file)?;
    database.busy_timeout(BUSY_PATIENCE)?;
    database.execute_batch(SCHEMA)?;
    Ok(database)
}

impl Store {
    pub fn index(&self) -> Result<Index> {
        let folder = self.folder.join(FOLDER);
        if !folder.exists() {
            self.subfolder(FOLDER)?;
        }
        let file = folder.join(FORMAT);
        let database = match connect(&file) {
            Err(error)
                if matches!(
                    error.sqlite_error_code(),
                    Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase)
                ) =>
            {
                fs::remove_file(&file)?;
                connect(&file)
            }
            connected => connected,
        };
        Ok(Index {
            database: database.with_context(|| format!("cannot open {}", file.display()))?,
            folder,
        })
    }
}

impl Index {
    pub fn files(&self) -> Result<Vec<IndexedFile>> {
        let mut query = self
            .database
            .prepare("SELECT id, name, stamp, problem, opening FROM files ORDER BY name")?;
        let files = query.query_map((), |row| {
            Ok(IndexedFile {
                id: row.get(0)?,
                name: row.get(1)?,
                stamp: row.get(2)?,
                problem: row.get(3)?,
                opening: row.get(4)?,
            })
        })?;
        Ok(files.collect::<Result<_, _>>()?)
    }

    /// All or none. Each added file gets a new id, and takes the place of any of its name.
    pub fn change(
        &mut self,
        removed: &[&str],
        added: &[(IndexedFile, Vec<IndexedParagraph>)],
    ) -> Result<()> {
        let database =
            self.database.transaction_with_behavior(rusqlite::TransactionBehavior::Immediate)?;
        // Otherwise a removed file's words would stay in the search tree.
        database
            .execute("INSERT INTO paragraphs (paragraphs, rank) VALUES ('secure-delete', 1)", ())?;
        for name in removed.iter().copied().chain(added.iter().map(|(file, _)| file.name.as_str()))
        {
            let ids = database
                .prepare("DELETE FROM files WHERE name = ? RETURNING id")?
                .query_map([name], |row| row.get(0))?
                .collect::<Result<Vec<u32>, _>>()?;
            for id in ids {
                database.execute(
                    "DELETE FROM paragraphs WHERE rowid BETWEEN ? AND ?",
                    [row(id, 0), row(id, u32::MAX)],
                )?;
            }
        }
        for (IndexedFile { name, stamp, problem, opening, .. }, paragraphs) in added {
            database.execute(
                "INSERT INTO files (name, stamp, problem, opening) VALUES (?, ?, ?, ?)",
                (name, stamp, problem, opening),
            )?;
            let (id, mut insert) = (
                database.last_insert_rowid() as u32,
                database
                    .prepare("INSERT INTO paragraphs (rowid, text, layout) VALUES (?, ?, ?)")?,
            );
            paragraphs.iter().zip(0..).try_for_each(|(paragraph, at)| {
                insert.execute((row(id, at), &paragraph.text, &paragraph.layout)).map(drop)
            })?;
        }
        Ok(database.commit()?)
    }

    pub fn paragraphs(&self, file: u32, first: u32, count: u32) -> Result<Vec<IndexedParagraph>> {
        let mut query = self.database.prepare(
            "SELECT text, layout FROM paragraphs WHERE rowid >= ? AND rowid < ? ORDER BY rowid",
        )?;
        let range = [row(file, first), row(file, first.saturating_add(count))];
        Ok(query
            .query_map(range, |row| {
                Ok(IndexedParagraph { text: row.get(0)?, layout: row.get(1)? })
            })?
            .collect::<Result<_, _>>()?)
    }

    /// The files and paragraphs that BM25 ranks highest for any of the words.
    pub fn search(&self, words: &[String], limit: u32) -> Result<Vec<(u32, u32)>> {
        let mut count =
            self.database.prepare("SELECT count(*) FROM paragraphs WHERE paragraphs MATCH ?")?;
        let counted = |word: &String| {
            // In quotation marks, no word is an operator.
            let phrase = format!("\"{}\"", word.replace('"', "\"\""));
            Ok((count.query_one([&phrase], |row| row.get(0))?, phrase))
        };
        let mut phrases = words.iter().map(counted).collect::<Result<Vec<(u32, String)>>>()?;
        phrases.retain(|(count, _)| *count > 0);
        phrases.sort();
        let mut matches = 0;
        let rarest = phrases.into_iter().take_while(|(count, _)| {
            matches += count;
            matches == *count || matches <= MOST_MATCHES
        });
        let any = rarest.map(|(_, phrase)| phrase).collect::<Vec<_>>().join(" OR ");
        if any.is_empty() {
            return Ok(Vec::new());
        }
        let mut query = self.database.prepare("SELECT rowid FROM paragraphs WHERE paragraphs MATCH ? ORDER BY bm25(paragraphs) LIMIT ?")?;
        let place =
            |row: i64| ((row >> PARAGRAPH_BITS) as u32, (row & ((1 << PARAGRAPH_BITS) - 1)) as u32);
        Ok(query.query_map((any, limit), |row| row.get(0).map(place))?.collect::<Result<_, _>>()?)
    }
}
