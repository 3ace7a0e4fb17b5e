//! What the user does with a matter's store, from an editor or a terminal.

use std::path::{self, Path, PathBuf};

use anyhow::{Context, Result, ensure};
use irac_classify::{CorrectedAnswer, Task, roles::LabelledText};
use irac_store::{Correction, Store};
use irac_train::{
    AnswerSet,
    roles::{Corpus, SentenceSet},
};
use serde_json::json;

use crate::{Home, SETTINGS_FILE, read_data};

/// Every sentence is compared with every correction, so a whole data set belongs in training.
const MOST_IMPORTED: usize = 5000;

#[derive(Clone, Debug)]
pub struct Matter {
    pub store: Store,
}

/// The nearest `irac.toml` in or above a folder that has no links in it.
fn settings_file_above(folder: &Path) -> Option<PathBuf> {
    folder
        .ancestors()
        .map(|folder| folder.join(SETTINGS_FILE))
        .find(|path| path.symlink_metadata().is_ok())
}

/// Resolved, so that the folders above "../other/memo.md" do not include this one.
pub(crate) fn folder_of(document: &Path) -> Option<PathBuf> {
    path::absolute(document).ok()?.parent()?.canonicalize().ok()
}

pub(crate) fn corrected_roles(corrections: &[Correction]) -> Vec<LabelledText> {
    let roles = corrections.iter().filter_map(|correction| match correction {
        Correction::Role { text, label } => {
            Some(LabelledText { label: label.clone(), text: text.clone() })
        }
        _ => None,
    });
    roles.collect()
}

pub(crate) fn corrected_answers(corrections: &[Correction]) -> Vec<CorrectedAnswer<'_>> {
    let answers = corrections.iter().filter_map(|correction| match correction {
        Correction::Answer { question, text, law, correct } => {
            Some(CorrectedAnswer { question, text, law, correct: *correct })
        }
        _ => None,
    });
    answers.collect()
}

impl Matter {
    /// The nearest folder, from this one up, that holds an `irac.toml`. Failing that, this one.
    pub fn around(home: &Home, folder: &Path) -> Result<Self> {
        let folder = folder
            .canonicalize()
            .ok()
            .filter(|folder| folder.is_dir())
            .with_context(|| format!("there is no folder {}", folder.display()))?;
        // The user's own settings do not make one matter of all that lies beneath them.
        let marked = settings_file_above(&folder).filter(|file| !home.is_settings_file(file));
        Ok(Self {
            store: Store::of(
                &home.stores(),
                marked.as_deref().and_then(Path::parent).unwrap_or(&folder),
            ),
        })
    }

    pub fn of_document(home: &Home, document: &Path) -> Option<Self> {
        Self::around(home, &folder_of(document)?).ok()
    }

    pub fn corrections(&self) -> Result<Vec<Correction>> {
        Ok(self.store.corrections()?.into_iter().map(|entry| entry.correction).collect())
    }

    /// JSON Lines that `irac train` and [`Self::import`] read.
    pub fn export(&self, task: Task) -> Result<String> {
        let line = |correction| match (task, correction) {
            (Task::Roles, Correction::Role { text, label }) => {
                Some(json!({ "text": text, "label": label }))
            }
            (Task::Answers, Correction::Answer { question, text, law, correct }) => Some(
                json!({ "question": question, "answer": text, "label": u8::from(correct), "explanation": law }),
            ),
            _ => None,
        };
        Ok(self
            .corrections()?
            .into_iter()
            .filter_map(line)
            .map(|line| format!("{line}\n"))
            .collect())
    }

    /// Takes each row of a training file as a correction: all, or none if any is bad. Returns a message.
    pub fn import(&self, task: Task, file: &Path) -> Result<String> {
        let corrections: Vec<Correction> = read_data(file, |text| match task {
            Task::Roles => {
                let sentences =
                    Corpus::new(&SentenceSet::parse(text)?)?.documents.into_iter().flatten();
                Ok(sentences
                    .map(|sentence| Correction::Role { text: sentence.text, label: sentence.label })
                    .collect())
            }
            Task::Answers => {
                let set = AnswerSet::parse(text)?;
                let labels = set.labels()?;
                let correction = |row: &irac_train::Row| {
                    let question = &set.docket.questions[row.question];
                    Correction::Answer {
                        question: question.text.clone(),
                        text: question.candidates[row.candidate].text.clone(),
                        law: set.docket.backgrounds[question.background].join("\n\n"),
                        correct: labels[row.question][row.candidate],
                    }
                };
                Ok(set.rows.iter().map(correction).collect())
            }
        })?;
        ensure!(
            corrections.len() <= MOST_IMPORTED,
            "{} has more than {MOST_IMPORTED} rows: train on it with `irac train {task} FILE --switch`",
            file.display()
        );
        self.store.correct(&corrections)?;
        Ok(format!("Imported {} corrections.", corrections.len()))
    }

    /// `choice` is a version's number, or "base" for the models that the settings name. Returns a message.
    pub fn use_model(&self, choice: &str, only: Option<Task>) -> Result<String> {
        let versions = self.store.versions()?;
        if choice == "base" {
            let active = versions.iter().filter(|version| {
                version.active && only.is_none_or(|task| task.to_string() == version.task)
            });
            active
                .into_iter()
                .try_for_each(|version| self.store.use_version(&version.task, None))?;
            return Ok("The base model is in use.".into());
        }
        let version = versions.iter().find(|version| version.number.to_string() == choice);
        let version = version.with_context(|| {
            format!("this matter has no model version {choice}: see `irac model list`")
        })?;
        self.store.use_version(&version.task, Some(version.number))?;
        Ok(format!("Version {choice} is in use for {}.", version.task))
    }

    /// Returns a message.
    pub fn undo_model(&self) -> Result<String> {
        let task = self.store.undo_switch()?.context("there is no change of model to undo")?;
        let active = self
            .store
            .versions()?
            .into_iter()
            .find(|version| version.active && version.task == task);
        let name =
            active.map_or("The base model".into(), |version| format!("Version {}", version.number));
        Ok(format!("{name} is in use again for {task}."))
    }

    /// Returns a message.
    pub fn forget(&self) -> Result<String> {
        let matter = self.store.matter.display();
        Ok(if self.store.forget()? {
            format!("irac has forgotten all that it learned in {matter}.")
        } else {
            format!("irac has learned nothing in {matter}.")
        })
    }
}
