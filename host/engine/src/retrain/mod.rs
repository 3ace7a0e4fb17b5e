//! Makes a matter's next model version from its corrections, and switches it on unless it is worse.

mod answers;
mod roles;

use std::{fmt, path::Path};

use anyhow::Result;
use irac_classify::Task;
use irac_store::{Correction, Draft};
use irac_train::{AnswerMetrics, Labelled, Observer, roles::Corpus};
use sha2::{Digest, Sha256};

use crate::{Engine, Matter, Settings, Watch};

/// One in this many is held out.
const HELD_OUT_STRIDE: u8 = 5;
/// With fewer corrections, all are learned.
const FEWEST_TO_HOLD_OUT: usize = 10;
/// The old model got the corrections wrong, so gains there are cheap. They may not cost more than this elsewhere.
const LARGEST_FALL: f64 = 0.03;
/// Over the root of the number of examples, it is how far two runs differ by chance.
const CHANCE: f64 = 0.35;

const GROUPS: [&str; 2] = ["held-out corrections", "starter examples"];

/// Examples that the new version has not learned from.
pub enum HeldOut {
    Answers(Labelled),
    Roles(Corpus),
}

pub struct Retraining<'a> {
    pub engine: &'a Engine,
    pub matter: &'a Matter,
    /// Before the matter's own versions and corrections.
    pub settings: &'a Settings,
    pub watch: &'a dyn Watch,
    pub observer: &'a dyn Observer,
}

struct Comparison {
    examples: String,
    count: usize,
    /// Macro-F1.
    old: f64,
    new: f64,
}

pub struct Outcome {
    task: Task,
    version: i64,
    comparisons: Vec<Comparison>,
}

fn is_worse(comparisons: &[Comparison]) -> bool {
    let gains = comparisons.iter().map(|Comparison { count, old, new, .. }| {
        let chance = CHANCE / (*count as f64).sqrt();
        new - old - (new - old).clamp(-chance, chance)
    });
    gains.clone().sum::<f64>() < 0.0 || gains.into_iter().any(|gain| gain < -LARGEST_FALL)
}

impl fmt::Display for Outcome {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Self { task, version, comparisons } = self;
        let fate = if is_worse(comparisons) {
            "is worse, so it was not switched on"
        } else if comparisons.iter().all(|comparison| comparison.new < comparison.old) {
            "is switched on, as it scores within chance of the old one"
        } else {
            "is switched on"
        };
        write!(formatter, "Version {version} of the {task} model {fate}. {}.", figures(comparisons))
    }
}

fn figures(comparisons: &[Comparison]) -> String {
    let each = comparisons.iter().map(|Comparison { examples, count, old, new }| {
        format!("from {old:.3} to {new:.3} on {count} {examples}")
    });
    format!("Macro-F1 went {}", each.collect::<Vec<_>>().join(", and "))
}

/// Those to learn, and those to hold out. A text stays on its side as more corrections come.
fn divided<T>(corrections: Vec<T>, text: impl Fn(&T) -> String) -> (Vec<T>, Vec<T>) {
    let is_small = corrections.len() < FEWEST_TO_HOLD_OUT;
    corrections
        .into_iter()
        .partition(|one| is_small || !Sha256::digest(text(one))[0].is_multiple_of(HELD_OUT_STRIDE))
}

impl Retraining<'_> {
    /// The tasks that have corrections.
    pub fn tasks(&self) -> Result<Vec<Task>> {
        let corrections = self.matter.corrections()?;
        let has = |task: &Task| {
            corrections.iter().any(|correction| {
                matches!(
                    (task, correction),
                    (Task::Answers, Correction::Answer { .. })
                        | (Task::Roles, Correction::Role { .. })
                )
            })
        };
        Ok(Task::ALL.into_iter().filter(has).collect())
    }

    pub fn run(&self, task: Task) -> Result<Outcome> {
        let draft = self.matter.store.draft()?;
        std::fs::create_dir(&draft.folder)?;
        let corrections = self.matter.corrections()?;
        let (learned, comparisons) = match task {
            Task::Answers => self.answers(&corrections, &draft)?,
            Task::Roles => self.roles(&corrections, &draft)?,
        };
        self.add_version(
            task,
            &draft,
            &format!("Retrained on {learned} of the corrections"),
            comparisons,
        )
    }

    /// Makes a version of a model that was trained on a file.
    pub fn adopt(&self, task: Task, draft: &Draft, origin: &str, dev: HeldOut) -> Result<Outcome> {
        self.add_version(task, draft, origin, self.compare(task, draft, [("dev rows", dev)])?)
    }

    /// The model in `draft` with the one in use.
    fn compare<'a>(
        &self,
        task: Task,
        draft: &Draft,
        groups: impl IntoIterator<Item = (&'a str, HeldOut)>,
    ) -> Result<Vec<Comparison>> {
        let old = self.in_use()?;
        let mut new = old.clone();
        *new.model_for(task) = draft.folder.to_string_lossy().into();
        let mut comparisons = Vec::new();
        for (name, examples) in groups {
            let count = match &examples {
                HeldOut::Answers(set) => set.rows(),
                HeldOut::Roles(corpus) => corpus.sentences().count(),
            };
            if count > 0 {
                comparisons.push(Comparison {
                    examples: name.into(),
                    count,
                    old: self.score(&examples, &old)?,
                    new: self.score(&examples, &new)?,
                });
            }
        }
        Ok(comparisons)
    }

    fn add_version(
        &self,
        task: Task,
        draft: &Draft,
        origin: &str,
        comparisons: Vec<Comparison>,
    ) -> Result<Outcome> {
        let description = format!("{origin}. {}", figures(&comparisons));
        let version = self.matter.store.add_version(
            draft,
            &task.to_string(),
            &description,
            !is_worse(&comparisons),
        )?;
        Ok(Outcome { task, version, comparisons })
    }

    /// The matter's versions without its corrections, which would give the held-out labels away.
    fn in_use(&self) -> Result<Settings> {
        let mut settings = self.settings.clone();
        settings.learn(self.matter, &[])?;
        settings.corrections = [].into();
        Ok(settings)
    }

    fn score(&self, examples: &HeldOut, settings: &Settings) -> Result<f64> {
        Ok(match examples {
            HeldOut::Answers(set) => {
                AnswerMetrics::new(
                    &self.engine.judge(&set.docket, settings, self.watch)?,
                    &set.labels,
                )
                .scores
                .macro_f1
            }
            HeldOut::Roles(corpus) => {
                let labelled = self.engine.label(&corpus.texts(), settings, self.watch)?;
                irac_train::roles::scores(
                    &labelled.labels,
                    &labelled.roles.concat(),
                    corpus.sentences(),
                )
                .macro_f1
            }
        })
    }
}

/// With how many corrections were learned.
type Retrained = (usize, Vec<Comparison>);

fn cannot_write(folder: &Path) -> String {
    format!("cannot write the model to {}: the disk may be full", folder.display())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_version_is_worse_if_it_loses_overall_or_badly_anywhere() {
        let worse = |gains: &[f64]| {
            let comparison = |gain: &f64| Comparison {
                examples: String::new(),
                count: 600,
                old: 0.5,
                new: 0.5 + gain,
            };
            is_worse(&gains.iter().map(comparison).collect::<Vec<_>>())
        };
        assert!(!worse(&[-0.01]) && !worse(&[0.3, -0.04]));
        assert!(worse(&[-0.02]) && worse(&[0.01, -0.04]) && worse(&[0.3, -0.06]));
    }
}
