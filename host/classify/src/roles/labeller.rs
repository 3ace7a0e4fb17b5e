//! Labels documents. What each sentence gives alone is cached by content, so an edit sends only
//! the changed sentence through the encoder.

use std::{mem, path::Path, sync::Arc};

use anyhow::{Result, ensure};
use irac_encoder::{Checkpoint, Device, Runtime};
use itertools::Itertools;
use quick_cache::{Weighter, sync::Cache};
use sha2::{Digest, Sha256};

use super::{
    Features, LabelledText, Manifest, RoleModel, SentenceEncoder,
    algebra::{Matrix, best_guess, matrix},
    corrections,
};
use crate::OnProgress;

const CACHE_BYTES: u64 = 256 << 20;
const EXAMPLES_SHOWN: usize = 3;
/// Enough for the head's products to be efficient, and few enough that a cancelled run keeps its work.
const SENTENCES_AT_ONCE: usize = 128;

#[derive(Clone, Debug, PartialEq)]
pub struct Role {
    pub label: String,
    pub probability: f32,
    /// The user gave this very text its label.
    pub is_corrected: bool,
    /// The nearest training sentences, the nearest first.
    pub examples: Vec<LabelledText>,
}

impl Role {
    /// With no examples.
    pub fn best(probabilities: &[f32], labels: &[String]) -> Self {
        let best = best_guess(probabilities);
        Self {
            label: labels[best].clone(),
            probability: probabilities[best].min(1.0),
            is_corrected: false,
            examples: Vec::new(),
        }
    }
}

/// What a sentence gives without its document.
struct Known {
    own: Vec<f32>,
    word_scores: Vec<f32>,
    gist: Vec<f32>,
    examples: Vec<usize>,
}

fn stacked(sentences: &[Arc<Known>], row: fn(&Known) -> &[f32]) -> Matrix {
    matrix(
        sentences.iter().map(|known| row(known)).collect_vec().concat(),
        row(&sentences[0]).len(),
    )
}

type Key = [u8; 32];

#[derive(Clone)]
struct BySize;

impl Weighter<Key, Arc<Known>> for BySize {
    fn weight(&self, _: &Key, known: &Arc<Known>) -> u64 {
        (size_of_val(&known.own[..]) + size_of_val(&known.gist[..]) + 256) as u64
    }
}

pub struct Labeller {
    pub model: RoleModel,
    encoder: SentenceEncoder,
    /// Keyed by a hash, so that it holds no text.
    cache: Cache<Key, Arc<Known>, BySize>,
}

impl Labeller {
    /// `encoder` is the folder of the checkpoint that the model names.
    pub fn load(
        runtime: &Runtime,
        device: Device,
        model: RoleModel,
        encoder: &Path,
    ) -> Result<Self> {
        let Manifest { encoder: name, encoder_digest, encoding, .. } = &model.manifest;
        ensure!(
            Manifest::digest(&Checkpoint::read(encoder)?)? == *encoder_digest,
            "its encoder, {name}, has changed since it was trained: train it again"
        );
        let encoder =
            SentenceEncoder::load(runtime, device, encoder, encoding, &[encoding.layers])?;
        Ok(Self { model, encoder, cache: Cache::with_weighter(10_000, CACHE_BYTES, BySize) })
    }

    /// By document, then by sentence.
    pub fn label(
        &self,
        documents: &[Vec<String>],
        corrections: &[LabelledText],
        on_progress: OnProgress,
    ) -> Result<Vec<Vec<Role>>> {
        let texts = documents.iter().flatten().map(String::as_str).collect_vec();
        if texts.is_empty() {
            return Ok(vec![Vec::new(); documents.len()]);
        }
        let corrected = corrections.iter().map(|correction| correction.text.as_str());
        let all = self.know(&texts.iter().copied().chain(corrected).collect_vec(), on_progress)?;
        let known = &all[..texts.len()];
        let word_scores =
            self.model.manifest.head.cues.then(|| stacked(known, |known| &known.word_scores));
        let lengths = documents.iter().map(Vec::len).filter(|&length| length > 0).collect_vec();
        let probabilities =
            self.model.probabilities(stacked(known, |known| &known.own), word_scores, &lengths);
        let labels = &self.model.manifest.labels;
        let roles = probabilities.iter().zip(known).map(|(probabilities, known)| Role {
            examples: known.examples.iter().map(|&at| self.model.examples[at].clone()).collect(),
            ..Role::best(probabilities, labels)
        });
        let mut roles = roles.collect_vec();
        if !corrections.is_empty() {
            let share = |at: usize, label: &str| {
                labels
                    .iter()
                    .position(|known| known == label)
                    .map_or(0.0, |label| probabilities[at][label])
            };
            corrections::apply(
                &mut roles,
                &texts,
                corrections,
                stacked(&all, |known| &known.gist).view(),
                share,
            );
        }
        let mut roles = roles.into_iter();
        Ok(documents.iter().map(|document| roles.by_ref().take(document.len()).collect()).collect())
    }

    fn know(&self, texts: &[&str], on_progress: OnProgress) -> Result<Vec<Arc<Known>>> {
        let keys = texts.iter().map(|text| Key::from(Sha256::digest(text))).collect_vec();
        let mut known = keys.iter().map(|key| self.cache.get(key)).collect_vec();
        let missing =
            (0..texts.len()).filter(|&at| known[at].is_none()).into_group_map_by(|&at| keys[at]);
        let missing = missing.into_values().sorted().collect_vec();
        let (mut waiting, mut done) = (Vec::new(), 0);
        self.encoder.encode(
            &missing.iter().map(|same| texts[same[0]]).collect_vec(),
            |at, mut taps| {
                waiting.push((&missing[at], taps.remove(0)));
                done += 1;
                let going_on = on_progress(done, missing.len());
                if waiting.len() == SENTENCES_AT_ONCE || done == missing.len() || going_on.is_err()
                {
                    let (owners, features): (Vec<_>, Vec<_>) =
                        mem::take(&mut waiting).into_iter().unzip();
                    for (same, learned) in owners.into_iter().zip(self.digest(&features)) {
                        self.cache.insert(keys[same[0]], learned.clone());
                        same.iter().for_each(|&at| known[at] = Some(learned.clone()));
                    }
                }
                going_on
            },
        )?;
        Ok(known.into_iter().flatten().collect())
    }

    fn digest(&self, sentences: &[Features]) -> Vec<Arc<Known>> {
        let RoleModel { manifest, scales, parameters, lone_examples, .. } = &self.model;
        let (own, word_scores) =
            manifest.head.alone(parameters, scales, &sentences.iter().collect_vec());
        let nearest = lone_examples.nearest(self.model.lone_vectors(&own).view(), EXAMPLES_SHOWN);
        let known = nearest.into_iter().enumerate().map(|(at, nearest)| Known {
            own: own.row(at).to_vec(),
            gist: scales.gist(&sentences[at], manifest.head.pooling),
            word_scores: word_scores.iter().flat_map(|scores| scores.row(at)).copied().collect(),
            examples: nearest.into_iter().map(|(row, _)| row).collect(),
        });
        known.map(Arc::new).collect()
    }
}
