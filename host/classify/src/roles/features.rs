//! What is known of a sentence before the head, and without its document.

use std::{path::Path, sync::LazyLock};

use anyhow::Result;
use half::{f16, slice::HalfFloatSliceExt};
use irac_encoder::{Checkpoint, Device, Encoder, Output, Precision, Runtime, Sequence, Tokenizer};
use itertools::Itertools;
use rayon::prelude::*;
use regex::Regex;
use serde::{Deserialize, Serialize};

use super::{
    algebra::matrix,
    citation::is_citation,
    cues::{self, BUCKETS, SIGNS},
};
use crate::entailment::typed;

/// The main clause tends to start within this many tokens.
const OPENING_TOKENS: usize = 6;
/// No more of a sentence is read, so that text with no periods costs no more than any other.
const MOST_BYTES: usize = 4000;

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Pooling {
    /// The means of all tokens, of the two special ones, and of the opening ones.
    Means,
    /// The paper's: a BiLSTM over the tokens, then attention.
    Attention,
}

/// How sentences are put to the encoder.
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub struct Encoding {
    pub layers: usize,
    pub max_tokens: usize,
    pub pooling: Pooling,
    /// Bare citations are left out, and so are asides and digits.
    pub abridged: bool,
    /// False for an encoder whose int8 strays from its fp32.
    pub allows_int8: bool,
}

#[derive(Clone)]
pub struct Features {
    /// One row of pooled states, or a row for each token. Empty where the encoder was not needed.
    pub states: Vec<f16>,
    pub signs: [f32; SIGNS],
    pub buckets: Vec<u32>,
}

impl Features {
    /// With no states.
    pub fn of_spelling(text: &str) -> Self {
        let text = &normal(text);
        Self { states: Vec::new(), signs: cues::signs(text), buckets: cues::buckets(text) }
    }
}

pub struct SentenceEncoder {
    tokenizer: Tokenizer,
    encoder: Encoder,
    encoding: Encoding,
    /// The layers whose states are wanted, from 1.
    taps: Vec<usize>,
}

/// One spelling, one line, and a bounded length.
pub(super) fn normal(text: &str) -> String {
    typed(&text[..text.floor_char_boundary(MOST_BYTES)]).split_whitespace().join(" ")
}

/// A citation inside a sentence can take most of its tokens, and its numbers tell nothing.
fn abridge(text: &str) -> String {
    static CUTS: LazyLock<[(Regex, &str); 4]> = LazyLock::new(|| {
        [
            (r"\([^()]*\)|(\* ){3}|(\. ){3}", ""),
            (r"\[(\w*)\]", "$1"),
            (r"[0-9]([\w.,–-]*\w)?", "1"),
            (r"((?-u:\b)[A-Z])\.", "$1"),
        ]
        .map(|(pattern, with)| (Regex::new(pattern).expect("a valid pattern"), with))
    });
    CUTS.iter().fold(text.into(), |text, (cut, with)| cut.replace_all(&text, *with).into_owned())
}

impl SentenceEncoder {
    /// `taps` are layers up to the encoding's last.
    pub fn load(
        runtime: &Runtime,
        device: Device,
        folder: &Path,
        encoding: &Encoding,
        taps: &[usize],
    ) -> Result<Self> {
        let mut checkpoint = Checkpoint::read(folder)?;
        checkpoint.config.num_hidden_layers = encoding.layers;
        let output = if taps == [encoding.layers] { Output::Hidden } else { Output::EveryLayer };
        let precision = if encoding.allows_int8 { device.precision() } else { Precision::Float };
        let (tokenizer, encoder) = rayon::join(
            || Tokenizer::read(folder),
            || Encoder::new(runtime, &checkpoint, output, device, precision),
        );
        Ok(Self {
            tokenizer: tokenizer?,
            encoder: encoder?,
            encoding: *encoding,
            taps: taps.into(),
        })
    }

    /// Hands `deliver` each text's index and its features at each tap, as soon as they are ready.
    /// An error from it stops the rest.
    pub fn encode(
        &self,
        texts: &[&str],
        mut deliver: impl FnMut(usize, Vec<Features>) -> Result<()>,
    ) -> Result<()> {
        let read = texts
            .par_iter()
            .map(|text| Ok((Features::of_spelling(text), self.sequence(&normal(text))?)));
        let (bare, sequences): (Vec<Features>, Vec<_>) = read.collect::<Result<_>>()?;
        let (mut owners, mut encoded) = (Vec::new(), Vec::new());
        for (at, sequence) in sequences.into_iter().enumerate() {
            match sequence {
                Some(sequence) => {
                    owners.push(at);
                    encoded.push(sequence);
                }
                None => deliver(at, vec![bare[at].clone(); self.taps.len()])?,
            }
        }
        self.encoder.run(&encoded, |at, hidden| {
            let (width, stride) =
                (self.encoder.config.hidden_size, hidden.len() / encoded[at].tokens.len());
            let at_tap = |&tap: &usize| {
                let start = stride - (self.encoding.layers + 1 - tap) * width;
                let tokens =
                    hidden.chunks(stride).map(|token| &token[start..][..width]).collect_vec();
                Features { states: self.pool(&tokens), ..bare[owners[at]].clone() }
            };
            deliver(owners[at], self.taps.iter().map(at_tap).collect())
        })
    }

    fn sequence(&self, text: &str) -> Result<Option<Sequence>> {
        let mut sequence = match self.encoding.abridged {
            true if is_citation(text) => return Ok(None),
            true => self.tokenizer.single(&abridge(text))?,
            false => self.tokenizer.single(text)?,
        };
        let (length, limit) =
            (sequence.tokens.len(), self.encoding.max_tokens.min(self.encoder.config.max_tokens()));
        if length > limit {
            sequence.tokens.drain(limit - 1..length - 1);
            sequence.segments.truncate(limit);
        }
        Ok(Some(sequence))
    }

    fn pool(&self, tokens: &[&[f32]]) -> Vec<f16> {
        let mean = |tokens: &[&[f32]]| {
            let mut sum = vec![0.0; tokens[0].len()];
            for token in tokens {
                sum.iter_mut()
                    .zip(*token)
                    .for_each(|(sum, value)| *sum += value / tokens.len() as f32);
            }
            sum
        };
        let last = tokens.len() - 1;
        let values = match self.encoding.pooling {
            Pooling::Means => {
                let opening = &tokens[last.min(1)..=last.min(OPENING_TOKENS)];
                [tokens, &[tokens[0], tokens[last]], opening].map(mean).concat()
            }
            Pooling::Attention => tokens.concat(),
        };
        values.into_iter().map(f16::from_f32).collect()
    }
}

impl Pooling {
    /// Of a row of states.
    pub fn width(self, hidden_size: usize) -> usize {
        if self == Self::Means { 3 * hidden_size } else { hidden_size }
    }
}

/// From the training data. They put every encoder's states, and common and rare words, on one footing.
#[derive(Clone)]
pub struct Scales {
    pub(super) mean: Vec<f32>,
    /// One over the standard deviation.
    pub(super) precision: Vec<f32>,
    /// Of each bucket: its inverse document frequency.
    pub(super) rarity: Vec<f32>,
}

impl Scales {
    pub fn fit(sentences: &[&Features], width: usize) -> Self {
        let (mut sums, mut rows) = (vec![(0.0, 0.0); width], 0.0_f64);
        for row in sentences.iter().flat_map(|sentence| sentence.states.chunks(width)) {
            for ((sum, squares), value) in sums.iter_mut().zip(row.to_f64_vec()) {
                (*sum, *squares) = (*sum + value, *squares + value * value);
            }
            rows += 1.0;
        }
        let moments = sums.into_iter().map(|(sum, squares)| {
            let mean = sum / rows.max(1.0);
            (mean as f32, (squares / rows.max(1.0) - mean * mean + 1e-4).sqrt().recip() as f32)
        });
        let (mean, precision) = moments.unzip();
        let mut counts = vec![0.0_f32; BUCKETS];
        sentences
            .iter()
            .flat_map(|sentence| &sentence.buckets)
            .for_each(|&at| counts[at as usize] += 1.0);
        // A word that is seen once can only be memorised.
        let rarity = |count: f32| {
            f32::from(count > 1.0) * (((sentences.len() + 1) as f32 / (count + 1.0)).ln() + 1.0)
        };
        Self { mean, precision, rarity: counts.into_iter().map(rarity).collect() }
    }

    pub fn width(&self) -> usize {
        self.mean.len()
    }

    /// Standard scores. A sentence that skipped the encoder has one row of zeros.
    pub(super) fn states(&self, sentence: &Features) -> Vec<f32> {
        let mut states = sentence.states.to_f32_vec();
        for row in states.chunks_mut(self.width()) {
            for (value, (mean, precision)) in
                row.iter_mut().zip(self.mean.iter().zip(&self.precision))
            {
                *value = (*value - mean) * precision;
            }
        }
        states.resize(states.len().max(self.width()), 0.0);
        states
    }

    /// The mean of its tokens' standard scores, by which sentences that say the same are found.
    pub(super) fn gist(&self, sentence: &Features, pooling: Pooling) -> Vec<f32> {
        let states = matrix(self.states(sentence), self.width());
        states
            .sum_axis(ndarray::Axis(0))
            .into_iter()
            .take(self.width() / pooling.width(1))
            .collect()
    }

    /// Of its buckets, with unit length.
    pub(super) fn weights(&self, sentence: &Features) -> Vec<f32> {
        let rarities = sentence.buckets.iter().map(|&at| self.rarity[at as usize]);
        let length = rarities.clone().map(|rarity| rarity * rarity).sum::<f32>().sqrt().max(1e-6);
        rarities.map(|rarity| rarity / length).collect()
    }
}
