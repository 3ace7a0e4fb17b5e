//! Labelled sentences in their documents, and their split into training and dev.

use anyhow::{Context, Result, ensure};
use irac_classify::roles::LabelledText;
use itertools::Itertools;

use super::SentenceSet;

macro_rules! starter_files {
    ($($name:literal),+) => {
        [$(include_str!(concat!("../../../../models/roles/starter-", $name, ".csv"))),+]
    };
}

const FEWEST_SENTENCES: usize = 10;
const MOST_LABELS: usize = 200;
/// With fewer documents than a dev set needs, runs of sentences are held out.
const HELD_OUT_RUNS: usize = 25;

/// A sentence with no context is a document of its own.
#[derive(Clone, Debug, Default)]
pub struct Corpus {
    pub documents: Vec<Vec<LabelledText>>,
}

#[derive(Debug)]
pub struct RoleSplit {
    pub train: Corpus,
    pub dev: Corpus,
    /// Dev came out of the training file, so the final head may learn from it too.
    pub is_held_out: bool,
}

impl Corpus {
    pub const STARTER_FILES: &[&str] = &starter_files!(
        "brief-openings-and-endings",
        "commercial-appeals",
        "constitutional-opinions",
        "district-opinions",
        "government-briefs",
        "memos",
        "motions",
        "plain-memos",
        "state-opinions",
        "opinion-openings-and-endings",
        "private-briefs",
        "public-law-briefs",
        "statutory-opinions"
    );

    pub fn new(set: &SentenceSet) -> Result<Self> {
        let labels = set.labels()?;
        // "Facts" and "facts" are one label, spelled as it first was.
        let spellings: std::collections::HashMap<String, &str> =
            labels.iter().rev().map(|&label| (label.to_lowercase(), label)).collect();
        let sentence = |&row: &usize| LabelledText {
            label: spellings[&labels[row].to_lowercase()].into(),
            text: set.text(row).into(),
        };
        Ok(Self {
            documents: set
                .documents
                .iter()
                .map(|rows| rows.iter().map(sentence).collect())
                .collect(),
        })
    }

    /// The project's own examples, which are model-written and model-labelled.
    pub fn starter() -> Result<Self> {
        let files = Self::STARTER_FILES
            .iter()
            .map(|text| Ok(Self::new(&SentenceSet::parse(text)?)?.documents));
        Ok(Self { documents: files.flatten_ok().collect::<Result<_>>()? })
    }

    pub fn sentences(&self) -> impl Iterator<Item = &LabelledText> {
        self.documents.iter().flatten()
    }

    /// Puts each sentence into `times` documents at random, so that a head learns its label whatever surrounds it.
    pub fn scatter(&mut self, sentences: &[LabelledText], times: usize) {
        let mut random = fastrand::Rng::with_seed(0);
        for sentence in std::iter::repeat_n(sentences, times).flatten() {
            let at = random.usize(..self.documents.len());
            let document = &mut self.documents[at];
            document.insert(random.usize(..=document.len()), sentence.clone());
        }
    }

    pub fn texts(&self) -> Vec<Vec<String>> {
        self.documents
            .iter()
            .map(|document| document.iter().map(|sentence| sentence.text.clone()).collect())
            .collect()
    }

    fn require_enough(&self) -> Result<()> {
        let (rows, labels) = (self.sentences().count(), label_names([self]));
        ensure!(
            rows >= FEWEST_SENTENCES,
            "too few rows: there are {rows}, and at least {FEWEST_SENTENCES} are needed"
        );
        ensure!(labels.len() > 1, "one class only: all {rows} rows are labelled {}", labels[0]);
        ensure!(
            labels.len() <= MOST_LABELS,
            "it has {} labels, and irac takes {MOST_LABELS}: is the label column the right one?",
            labels.len()
        );
        Ok(())
    }
}

/// Sorted, and whatever their letter case.
pub fn label_names<'a>(corpora: impl IntoIterator<Item = &'a Corpus>) -> Vec<String> {
    let labels = corpora.into_iter().flat_map(Corpus::sentences).map(|sentence| &sentence.label);
    labels.unique_by(|label| label.to_lowercase()).sorted().cloned().collect()
}

pub fn label_index(names: &[String], label: &str) -> Option<usize> {
    let label = label.to_lowercase();
    names.iter().position(|name| name.to_lowercase() == label)
}

impl RoleSplit {
    /// With no `dev`, one document in `stride` is held out, and the same ones for every seed.
    pub fn new(data: Corpus, dev: Option<Corpus>, stride: usize) -> Result<Self> {
        data.require_enough().context("cannot train")?;
        if let Some(dev) = dev {
            return Ok(Self { train: data, dev, is_held_out: false });
        }
        let run = data.sentences().count().div_ceil(HELD_OUT_RUNS);
        let mut documents = data.documents;
        if documents.iter().any(|document| document.len() > stride * run) {
            documents =
                documents.iter().flat_map(|document| document.chunks(run).map(Vec::from)).collect();
        }
        // A sentence that stands alone twice must not be on both sides.
        let mut groups = documents
            .into_iter()
            .into_group_map_by(|document| document.iter().map(|sentence| &sentence.text).join("\n"))
            .into_iter()
            .collect_vec();
        groups.sort_by(|a, b| a.0.cmp(&b.0));
        fastrand::Rng::with_seed(0).shuffle(&mut groups);
        ensure!(groups.len() > 1, "cannot train: every row has the same text");
        let (mut train, mut dev) = (Corpus::default(), Corpus::default());
        for (at, (_, group)) in groups.into_iter().enumerate() {
            if at % stride == 1 { &mut dev } else { &mut train }.documents.extend(group);
        }
        Ok(Self { train, dev, is_held_out: true })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn corpus(documents: usize, length: usize) -> Corpus {
        let sentence = |document, at| LabelledText {
            label: format!("L{}", at % 2),
            text: format!("{document} {at}"),
        };
        Corpus {
            documents: (0..documents)
                .map(|document| (0..length).map(|at| sentence(document, at)).collect())
                .collect(),
        }
    }

    #[test]
    fn whole_documents_are_held_out_unless_there_are_too_few() {
        let lengths = |corpus: &Corpus| corpus.documents.iter().map(Vec::len).collect_vec();
        assert_eq!(lengths(&RoleSplit::new(corpus(10, 30), None, 5).unwrap().dev), [30; 2]);
        assert_eq!(lengths(&RoleSplit::new(corpus(1, 100), None, 5).unwrap().dev), [4; 5]);
    }

    #[test]
    fn the_starter_set_has_the_default_roles() {
        let starter = Corpus::starter().unwrap();
        assert!(starter.sentences().count() >= 3000);
        assert_eq!(
            label_names([&starter]).join(" "),
            "analysis citation conclusion facts issue other rule"
        );
    }
}
