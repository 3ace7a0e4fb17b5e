//! An entailment checkpoint, with its results cached by content.

use std::path::Path;

use anyhow::{Context, Result};
use irac_encoder::{Checkpoint, Device, Encoder, Output, Runtime, Tokenizer};
use itertools::Itertools;
use quick_cache::sync::Cache;
use rayon::prelude::*;
use sha2::{Digest, Sha256};
use unicode_normalization::UnicodeNormalization;

use crate::OnProgress;

const CACHED_PAIRS: usize = 100_000;

/// One spelling for accents and quotation marks, which vary with the program that saved the text.
pub(crate) fn typed(text: &str) -> String {
    text.nfc().collect::<String>().replace(['‘', '’'], "'").replace(['“', '”'], "\"")
}

pub struct Entailment {
    pub(crate) tokenizer: Tokenizer,
    pub(crate) encoder: Encoder,
    entailment_label: usize,
    contradiction_label: usize,
    /// Keyed by a hash, so that it holds no text.
    cache: Cache<[u8; 32], f32>,
}

impl Entailment {
    pub fn load(runtime: &Runtime, folder: &Path, device: Device) -> Result<Self> {
        let checkpoint = Checkpoint::read(folder)?;
        let label = |names: &[&str]| {
            let mut labels = checkpoint.config.id2label.iter();
            let found = labels.find(|(_, name)| names.contains(&name.to_lowercase().as_str()));
            found.map(|(&id, _)| id).filter(|_| checkpoint.has_head()).context(
                "it has no head that is trained to judge answers: choose an entailment model, such as cross-encoder/nli-deberta-v3-base",
            )
        };
        let entailment_label = label(&["entailment"])?;
        let contradiction_label = label(&["contradiction", "not_entailment"])?;
        let (tokenizer, encoder) = rayon::join(
            || Tokenizer::read(folder),
            || Encoder::new(runtime, &checkpoint, Output::Logits, device, device.precision()),
        );
        Ok(Self {
            tokenizer: tokenizer?,
            encoder: encoder?,
            entailment_label,
            contradiction_label,
            cache: Cache::new(CACHED_PAIRS),
        })
    }

    /// For each premise and hypothesis, the log-odds of entailment against contradiction. Work that
    /// is done before `on_progress` cancels stays in the cache.
    pub(crate) fn margins(
        &self,
        pairs: &[(&str, &str)],
        on_progress: OnProgress,
    ) -> Result<Vec<f32>> {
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
            .map(|same| self.tokenizer.pair(&typed(pairs[same[0]].0), &typed(pairs[same[0]].1)));
        let sequences = sequences.collect::<Result<Vec<_>>>()?;
        let (mut done, total) = (0, sequences.iter().map(|sequence| sequence.tokens.len()).sum());
        self.encoder.run(&sequences, |at, logits| {
            let logit =
                |label: usize| logits.get(label).context("the model has fewer outputs than labels");
            let margin = logit(self.entailment_label)? - logit(self.contradiction_label)?;
            self.cache.insert(keys[missing[at][0]], margin);
            missing[at].iter().for_each(|&pair| results[pair] = Some(margin));
            done += sequences[at].tokens.len();
            on_progress(done, total)
        })?;
        Ok(results.into_iter().flatten().collect())
    }
}
