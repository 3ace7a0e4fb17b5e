//! An entailment checkpoint, or one that is trained on answers, with its results cached by content.

use std::{path::Path, sync::Arc};

use anyhow::{Context, Result};
use irac_encoder::{Checkpoint, Device, Encoder, Output, Runtime, Sequence, Tokenizer};
use itertools::Itertools;
use quick_cache::sync::Cache;
use rayon::prelude::*;
use sha2::{Digest, Sha256};
use unicode_normalization::UnicodeNormalization;

use crate::OnProgress;

const CACHED_PAIRS: usize = 25_000;

/// One spelling for accents and quotation marks, which vary with the program that saved the text.
pub(crate) fn typed(text: &str) -> String {
    text.nfc().collect::<String>().replace(['‘', '’'], "'").replace(['“', '”'], "\"")
}

pub(crate) fn tokenize(tokenizer: &Tokenizer, premise: &str, hypothesis: &str) -> Result<Sequence> {
    tokenizer.pair(&typed(premise), &typed(hypothesis))
}

/// The two outputs of a head whose difference is the log-odds that an answer is correct.
#[derive(Clone, Copy)]
pub struct Labels {
    pub correct: usize,
    pub incorrect: usize,
}

impl Labels {
    /// Of a head that irac adds, in order.
    pub const NAMES: [&str; 2] = ["incorrect", "correct"];

    /// None if the checkpoint has no head, or one for another task.
    pub fn of(checkpoint: &Checkpoint) -> Option<Self> {
        let label = |names: &[&str]| {
            let mut labels = checkpoint.config.id2label.iter();
            labels
                .find(|(_, name)| names.contains(&name.to_lowercase().as_str()))
                .map(|(&id, _)| id)
        };
        let correct = label(&["entailment", Self::NAMES[1]])?;
        let incorrect = label(&["contradiction", "not_entailment", Self::NAMES[0]])?;
        checkpoint.has_head().then_some(Self { correct, incorrect })
    }
}

/// What the model makes of a premise and a hypothesis.
pub(crate) struct Margin {
    /// Of entailment against contradiction.
    pub log_odds: f32,
    /// The last layer's input, and a 1 for its bias.
    pub vector: Vec<f32>,
}

pub struct Entailment {
    pub(crate) tokenizer: Tokenizer,
    pub(crate) encoder: Encoder,
    labels: Labels,
    /// Keyed by a hash, so that it holds no text.
    cache: Cache<[u8; 32], Arc<Margin>>,
}

impl Entailment {
    pub fn load(
        runtime: &Runtime,
        folder: &Path,
        adapter: Option<&'static [u8]>,
        device: Device,
    ) -> Result<Self> {
        let checkpoint = Checkpoint::adapted(folder, adapter)?;
        let labels = Labels::of(&checkpoint).context(
            "it has no head that is trained to judge answers: choose an entailment model, or train one on it with `irac train answers FILE --base MODEL`",
        )?;
        let (tokenizer, encoder) = rayon::join(
            || Tokenizer::read(folder),
            || Encoder::new(runtime, &checkpoint, Output::Logits, device, device.precision()),
        );
        Ok(Self {
            tokenizer: tokenizer?,
            encoder: encoder?,
            labels,
            cache: Cache::new(CACHED_PAIRS),
        })
    }

    /// Work that is done before `on_progress` cancels stays in the cache.
    pub(crate) fn margins(
        &self,
        pairs: &[(&str, &str)],
        on_progress: OnProgress,
    ) -> Result<Vec<Arc<Margin>>> {
        let keys = pairs.iter().map(|(premise, hypothesis)| -> [u8; 32] {
            Sha256::new()
                .chain_update(premise.len().to_le_bytes())
                .chain_update(premise)
                .chain_update(hypothesis)
                .finalize()
                .into()
        });
        let keys = keys.collect_vec();
        let mut results = keys.iter().map(|key| self.cache.get(key)).collect_vec();
        let missing =
            (0..pairs.len()).filter(|&at| results[at].is_none()).into_group_map_by(|&at| keys[at]);
        let missing = missing.into_values().sorted().collect_vec();
        let sequences = missing
            .par_iter()
            .map(|same| tokenize(&self.tokenizer, pairs[same[0]].0, pairs[same[0]].1));
        let sequences = sequences.collect::<Result<Vec<_>>>()?;
        let (mut done, total) = (0, sequences.iter().map(|sequence| sequence.tokens.len()).sum());
        self.encoder.run(&sequences, |at, output| {
            let (logits, vector) =
                output.split_at(output.len().saturating_sub(self.encoder.config.hidden_size));
            let logit =
                |label: usize| logits.get(label).context("the model has fewer outputs than labels");
            let log_odds = logit(self.labels.correct)? - logit(self.labels.incorrect)?;
            let margin = Arc::new(Margin { log_odds, vector: [vector, &[1.0]].concat() });
            self.cache.insert(keys[missing[at][0]], margin.clone());
            missing[at].iter().for_each(|&pair| results[pair] = Some(margin.clone()));
            done += sequences[at].tokens.len();
            on_progress(done, total)
        })?;
        Ok(results.into_iter().flatten().collect())
    }
}
