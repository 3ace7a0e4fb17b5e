//! What the user has said is right. Each is keyed by its words, so it survives edits elsewhere.

use std::fmt;

use anyhow::{Result, bail, ensure};
use serde::{Deserialize, Serialize};

use crate::Store;

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Correction {
    /// `law` is what the candidate was judged by, for retraining.
    Answer {
        question: String,
        text: String,
        law: String,
        correct: bool,
    },
    Role {
        text: String,
        label: String,
    },
    Dismissal {
        code: String,
        text: String,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Entry {
    pub id: i64,
    #[serde(flatten)]
    pub correction: Correction,
}

impl Correction {
    /// Kind, context, text, label and law.
    fn columns(&self) -> [&str; 5] {
        match self {
            Self::Answer { question, text, law, correct } => {
                ["answer", question, text, if *correct { "correct" } else { "incorrect" }, law]
            }
            Self::Role { text, label } => ["role", "", text, label, ""],
            Self::Dismissal { code, text } => ["dismissal", code, text, "", ""],
        }
    }

    fn from_columns([kind, context, text, label, law]: [String; 5]) -> Result<Self> {
        Ok(match kind.as_str() {
            "answer" => Self::Answer { question: context, text, law, correct: label == "correct" },
            "role" => Self::Role { text, label },
            "dismissal" => Self::Dismissal { code: context, text },
            _ => bail!("it has a correction of an unknown kind"),
        })
    }
}

impl fmt::Display for Correction {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match (self, self.columns()) {
            (Self::Dismissal { code, text }, _) => write!(formatter, "dismissed {code}: {text}"),
            (_, [kind, _, text, label, _]) => write!(formatter, "{kind} {label}: {text}"),
        }
    }
}

impl Store {
    /// The oldest first.
    pub fn corrections(&self) -> Result<Vec<Entry>> {
        self.read(|database| {
            let mut query = database.prepare(
                "SELECT id, kind, context, text, label, law FROM corrections ORDER BY id",
            )?;
            let entries = query.query_and_then((), |row| {
                let columns = [row.get(1)?, row.get(2)?, row.get(3)?, row.get(4)?, row.get(5)?];
                Ok(Entry { id: row.get(0)?, correction: Correction::from_columns(columns)? })
            })?;
            entries.collect()
        })
    }

    /// All or none. Each replaces an earlier one of the same text.
    pub fn correct(&self, corrections: &[Correction]) -> Result<()> {
        self.write(|database| {
            let mut insert = database.prepare("INSERT OR REPLACE INTO corrections (kind, context, text, label, law) VALUES (?, ?, ?, ?, ?)")?;
            Ok(corrections.iter().try_for_each(|correction| insert.execute(correction.columns()).map(drop))?)
        })
    }

    /// All or none.
    pub fn remove(&self, ids: &[i64]) -> Result<()> {
        let known = self.corrections()?;
        for id in ids {
            ensure!(
                known.iter().any(|entry| entry.id == *id),
                "{} has no correction {id}",
                self.matter.display()
            );
        }
        self.write(|database| {
            Ok(ids.iter().try_for_each(|id| {
                database.execute("DELETE FROM corrections WHERE id = ?", [id]).map(drop)
            })?)
        })
    }
}
