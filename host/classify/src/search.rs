//! BM25 over stemmed words.

use std::{
    collections::{BTreeSet, HashMap, HashSet},
    sync::LazyLock,
};

use itertools::Itertools;
use rust_stemmers::{Algorithm, Stemmer};

use crate::entailment::typed;

const SATURATION: f32 = 1.2;
const LENGTH_PENALTY: f32 = 0.5;

static STOP_WORDS: LazyLock<HashSet<&str>> = LazyLock::new(|| {
    "a about all also an and any are as at be because been being both but by can cannot could did do does each either following \
     for from had has have he her him his how i if in into is it its likely may might must no nor not of on one only or other \
     probably s shall she should so such t than that the their them then there these they this those to under upon was were what \
     when where whether which while who whom whose why will with would yes"
        .split(' ')
        .collect()
});

/// Ordered, so that sums over terms come out the same in every run.
pub type Terms = BTreeSet<String>;

/// In lower case, without those that every text has.
pub fn telling_words(text: &str) -> Vec<String> {
    let text = typed(text);
    let words = text.split(|c: char| !c.is_alphanumeric()).map(str::to_lowercase);
    words.filter(|word| !word.is_empty() && !STOP_WORDS.contains(word.as_str())).collect()
}

fn stems(text: &str) -> impl Iterator<Item = String> {
    let stemmer = Stemmer::create(Algorithm::English);
    telling_words(text).into_iter().map(move |word| stemmer.stem(&word).into_owned())
}

pub fn terms(text: &str) -> Terms {
    stems(text).collect()
}

pub struct Index {
    /// For each term, the texts that hold it and what it adds to their scores.
    postings: HashMap<String, Vec<(usize, f32)>>,
    len: usize,
}

impl Index {
    pub fn new<T: AsRef<str>>(texts: impl IntoIterator<Item = T>) -> Self {
        let mut postings = HashMap::<String, Vec<(usize, f32)>>::new();
        let mut lengths = Vec::new();
        for (at, text) in texts.into_iter().enumerate() {
            let counts = stems(text.as_ref()).counts();
            lengths.push(counts.values().sum::<usize>() as f32);
            for (term, count) in counts {
                postings.entry(term).or_default().push((at, count as f32));
            }
        }
        let total = lengths.len() as f32;
        let mean_length = lengths.iter().sum::<f32>() / total;
        for holders in postings.values_mut() {
            let rarity = ((total + 1.0) / (holders.len() as f32 + 0.5)).ln();
            for (at, count) in holders {
                let length = 1.0 - LENGTH_PENALTY + LENGTH_PENALTY * lengths[*at] / mean_length;
                *count = rarity * *count * (SATURATION + 1.0) / (*count + SATURATION * length);
            }
        }
        Self { postings, len: lengths.len() }
    }

    pub fn scores(&self, query: &Terms) -> Vec<f32> {
        let mut scores = vec![0.0; self.len];
        for &(at, score) in query.iter().filter_map(|term| self.postings.get(term)).flatten() {
            scores[at] += score;
        }
        scores
    }
}
