//! Labelled candidates, and their split into training and dev rows.

use std::collections::HashSet;

use anyhow::{Context, Result, ensure};
use irac_classify::Docket;
use itertools::Itertools;

use crate::AnswerSet;

const FEWEST_TRAINING_ROWS: usize = 8;
const FEWEST_DEV_ROWS: usize = 2;
/// One question in this many is held out.
const DEV_STRIDE: usize = 5;

#[derive(Clone, Debug, Default)]
pub struct Labelled {
    pub docket: Docket,
    /// By question, then by candidate.
    pub labels: Vec<Vec<bool>>,
}

#[derive(Debug)]
pub struct Split {
    pub train: Labelled,
    pub dev: Labelled,
}

impl Labelled {
    pub fn new(set: AnswerSet) -> Result<Self> {
        Ok(Self { labels: set.labels()?, docket: set.docket })
    }

    pub fn rows(&self) -> usize {
        self.labels.iter().map(Vec::len).sum()
    }

    fn require(&self, fewest: usize) -> Result<()> {
        let (rows, correct) =
            (self.rows(), self.labels.iter().flatten().filter(|&&label| label).count());
        ensure!(rows >= fewest, "too few rows: there are {rows}, and at least {fewest} are needed");
        ensure!(
            correct > 0 && correct < rows,
            "one class only: all {rows} rows are labelled {}",
            u8::from(correct > 0)
        );
        Ok(())
    }

    pub fn only(&self, questions: &[usize]) -> Self {
        let mut docket = Docket::default();
        let mut kept = std::collections::HashMap::new();
        for mut question in questions.iter().map(|&at| self.docket.questions[at].clone()) {
            question.background = *kept.entry(question.background).or_insert_with(|| {
                docket.backgrounds.push(self.docket.backgrounds[question.background].clone());
                docket.backgrounds.len() - 1
            });
            docket.questions.push(question);
        }
        Self { docket, labels: questions.iter().map(|&at| self.labels[at].clone()).collect() }
    }

    /// What a question is known by, whatever its background: its words, or a lone statement's.
    fn key(&self, at: usize) -> String {
        let question = &self.docket.questions[at];
        if question.text.is_empty() { &question.candidates[0].text } else { &question.text }
            .to_lowercase()
    }
}

impl Split {
    /// With no `dev`, whole questions are held out, and the same ones for every seed.
    pub fn new(data: Labelled, dev: Option<Labelled>) -> Result<Self> {
        data.require(FEWEST_TRAINING_ROWS).context("cannot train")?;
        let Some(dev) = dev else { return Self::by_question(&data) };
        dev.require(FEWEST_DEV_ROWS).context("cannot use the dev file")?;
        Ok(Self { train: data, dev })
    }

    fn by_question(data: &Labelled) -> Result<Self> {
        let mut groups = (0..data.labels.len())
            .into_group_map_by(|&at| data.key(at))
            .into_values()
            .sorted()
            .collect_vec();
        let questions = groups.len();
        fastrand::Rng::with_seed(0).shuffle(&mut groups);
        // Each kind of question (all wrong, mixed, all right) gives its share, so dev has both classes.
        let kind = |group: &Vec<usize>| {
            [true, false].map(|label| group.iter().any(|&at| data.labels[at].contains(&label)))
        };
        let kinds = groups.into_iter().into_group_map_by(kind);
        let held_out: HashSet<usize> = kinds
            .values()
            .flat_map(|groups| groups.iter().skip(1).step_by(DEV_STRIDE))
            .flatten()
            .copied()
            .collect();
        let (dev, train): (Vec<usize>, Vec<usize>) =
            (0..data.labels.len()).partition(|at| held_out.contains(at));
        let split = Self { train: data.only(&train), dev: data.only(&dev) };
        let sides = split
            .train
            .require(FEWEST_TRAINING_ROWS)
            .and_then(|()| split.dev.require(FEWEST_DEV_ROWS));
        sides.with_context(|| format!("cannot hold out a fifth of only {questions} questions (add more, or give a --dev file)"))?;
        Ok(split)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn split(rows: impl Iterator<Item = String>) -> Result<Split> {
        Split::new(
            Labelled::new(AnswerSet::parse(&format!(
                "question,answer,label,explanation\n{}",
                rows.format("\n")
            ))?)?,
            None,
        )
    }

    #[test]
    fn no_question_is_on_both_sides_even_with_another_background() {
        let split =
            split((0..80).map(|row| {
                format!("Q{},A{row},{},Law {}", row % 20, u8::from(row < 20), row / 40)
            }))
            .unwrap();
        let keys =
            |data: &Labelled| (0..data.labels.len()).map(|at| data.key(at)).collect::<HashSet<_>>();
        assert!(keys(&split.train).is_disjoint(&keys(&split.dev)));
        assert_eq!((split.train.rows(), split.dev.rows()), (64, 16));
    }

    #[test]
    fn too_little_to_learn_from_is_refused_with_the_cause() {
        let refusal = |rows: usize, questions: usize, classes: usize| {
            format!(
                "{:#}",
                split((0..rows).map(|row| format!(
                    "Q{},A{row},{},Law",
                    row % questions,
                    row % classes
                )))
                .unwrap_err()
            )
        };
        assert!(refusal(3, 3, 2).contains("too few rows"));
        assert!(refusal(30, 30, 1).contains("one class only"));
        assert!(refusal(30, 1, 2).contains("only 1 questions"));
    }
}
