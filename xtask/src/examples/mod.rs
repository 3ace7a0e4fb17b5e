//! The questions in `models/answers/train` and `dev`, whose format `models/README.md` gives.

mod variants;

use std::{fs, iter, path::Path};

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use serde::Deserialize;

use crate::root;

#[derive(Deserialize)]
struct File {
    background: Vec<Background>,
}

#[derive(Deserialize)]
struct Background {
    text: String,
    question: Vec<Question>,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Question {
    #[serde(skip)]
    pub law: String,
    pub kind: String,
    pub skill: String,
    pub text: String,
    pub evidence: Vec<String>,
    right: String,
    wrong: Vec<String>,
    amend: Option<(String, String)>,
    silent: Option<String>,
    reworded: Option<(String, String)>,
}

/// A question with the law that it is asked under, and its labelled candidates.
#[derive(Clone)]
pub struct Case {
    pub law: String,
    pub question: String,
    pub candidates: Vec<(String, bool)>,
}

/// Those in the folder `split`, by background.
pub fn read(split: &str) -> Result<Vec<Vec<Question>>> {
    let entries = fs::read_dir(root().join("models/answers").join(split))?;
    let paths: Vec<_> = entries.map_ok(|entry| entry.path()).try_collect()?;
    let backgrounds = |path: &Path| -> Result<Vec<Vec<Question>>> {
        let file: File = toml::from_str(&fs::read_to_string(path)?)?;
        let questions = |Background { text, question }: Background| {
            question.into_iter().map(|question| question.under(&text)).collect()
        };
        file.background.into_iter().map(questions).collect()
    };
    let named = |path: &std::path::PathBuf| {
        backgrounds(path).with_context(|| format!("cannot read {}", path.display()))
    };
    paths.iter().sorted().map(named).flatten_ok().collect()
}

impl Question {
    fn under(self, law: &str) -> Result<Self> {
        for words in self.evidence.iter().chain(self.amend.iter().map(|(old, _)| old)) {
            ensure!(law.matches(words).count() == 1, "{words:?} must be in its background once");
        }
        ensure!(!self.wrong.is_empty(), "{:?} has no wrong answer beside it", self.right);
        Ok(Self { law: law.into(), ..self })
    }

    pub fn as_written(&self) -> Case {
        let wrong = self.wrong.iter().map(|text| (text.as_str(), false));
        self.case(self.law.clone(), iter::once((self.right.as_str(), true)).chain(wrong))
    }

    /// The right answer is the one that keeps to the law's words.
    pub fn reworded(&self) -> Option<Case> {
        let (right, wrong) = self.reworded.as_ref()?;
        Some(self.case(self.law.clone(), [(right.as_str(), true), (wrong.as_str(), false)]))
    }

    fn case<'a>(&self, law: String, candidates: impl IntoIterator<Item = (&'a str, bool)>) -> Case {
        let candidates = candidates.into_iter().map(|(text, label)| (text.into(), label)).collect();
        Case { law, question: self.text.clone(), candidates }
    }
}

/// In SemEval's columns.
pub fn csv(cases: impl IntoIterator<Item = Case>) -> Result<String> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(["question", "answer", "label", "explanation"])?;
    for Case { law, question, candidates } in cases {
        for (answer, label) in candidates {
            writer.serialize((&question, answer, u8::from(label), &law))?;
        }
    }
    Ok(String::from_utf8(writer.into_inner()?)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_background_is_in_both_splits_and_length_gives_no_label_away() {
        let [train, dev] = ["train", "dev"].map(|split| read(split).unwrap().concat());
        assert!(train.iter().chain(&dev).map(|question| &question.law).dedup().all_unique());
        for questions in [train, dev] {
            let is_longer = questions.iter().flat_map(|question| {
                question.wrong.iter().map(|wrong| question.right.len().cmp(&wrong.len()))
            });
            let counts = is_longer.filter(|order| order.is_ne()).counts_by(|order| order.is_gt());
            let share = counts[&true] as f32 / (counts[&true] + counts[&false]) as f32;
            assert!((0.4..0.6).contains(&share), "{share}");
        }
    }
}
