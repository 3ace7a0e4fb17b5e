//! A checkpoint's `config.json`.

use std::{collections::BTreeMap, fs, path::Path};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use crate::transformer::Side;

#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, strum::Display)]
pub enum Architecture {
    // The oldest BERT checkpoints have no `model_type`.
    #[default]
    #[serde(rename = "bert")]
    #[strum(to_string = "BERT")]
    Bert,
    #[serde(rename = "roberta")]
    #[strum(to_string = "RoBERTa")]
    Roberta,
    #[serde(rename = "deberta-v2")]
    #[strum(to_string = "DeBERTa-v3")]
    Deberta,
}

impl Architecture {
    pub const ALL: [Self; 3] = [Self::Bert, Self::Roberta, Self::Deberta];
}

/// Missing fields take the defaults of `transformers`, which are bert-base's.
#[derive(Clone, Debug, Deserialize)]
#[serde(default)]
pub struct Config {
    #[serde(rename = "model_type")]
    pub architecture: Architecture,
    pub hidden_size: usize,
    pub intermediate_size: usize,
    pub num_attention_heads: usize,
    pub num_hidden_layers: usize,
    pub max_position_embeddings: usize,
    pub layer_norm_eps: f32,
    pub hidden_dropout_prob: f32,
    pub attention_probs_dropout_prob: f32,
    pub id2label: BTreeMap<usize, String>,
    pub position_buckets: i64,
    pub max_relative_positions: i64,
    pub hidden_act: String,
    pub position_embedding_type: String,
    pub position_biased_input: bool,
    pub share_att_key: bool,
    pub conv_kernel_size: usize,
}

/// RoBERTa numbers positions from just after its padding token.
const ROBERTA_FIRST_POSITION: usize = 2;

impl Default for Config {
    fn default() -> Self {
        Self {
            architecture: Architecture::Bert,
            hidden_size: 768,
            intermediate_size: 3072,
            num_attention_heads: 12,
            num_hidden_layers: 12,
            max_position_embeddings: 512,
            layer_norm_eps: 1e-12,
            hidden_dropout_prob: 0.1,
            attention_probs_dropout_prob: 0.1,
            id2label: BTreeMap::new(),
            position_buckets: -1,
            max_relative_positions: -1,
            hidden_act: "gelu".into(),
            position_embedding_type: "absolute".into(),
            position_biased_input: true,
            share_att_key: false,
            conv_kernel_size: 0,
        }
    }
}

impl Config {
    pub fn read(folder: &Path) -> Result<Self> {
        let path = folder.join("config.json");
        let read = || -> Result<Self> {
            let config: Self = serde_json::from_slice(&fs::read(&path)?)?;
            config.refuse_unsupported()?;
            Ok(config)
        };
        read().with_context(|| {
            format!("cannot use {} (irac runs BERT, RoBERTa and DeBERTa-v3)", path.display())
        })
    }

    /// Variants that would load and then compute something else without a word.
    fn refuse_unsupported(&self) -> Result<()> {
        ensure!(self.hidden_act == "gelu", "its activation is {}, not gelu", self.hidden_act);
        ensure!(
            self.position_embedding_type == "absolute",
            "its position embeddings are not absolute"
        );
        ensure!(
            self.num_hidden_layers > 0
                && self.num_attention_heads > 0
                && self.hidden_size.is_multiple_of(self.num_attention_heads),
            "its numbers of layers and heads do not make a transformer"
        );
        ensure!(self.max_position_embeddings >= 64, "it reads fewer than 64 tokens");
        let is_v3 = self.position_buckets > 1
            && self.share_att_key
            && !self.position_biased_input
            && self.conv_kernel_size == 0;
        ensure!(self.architecture != Architecture::Deberta || is_v3, "it is an earlier DeBERTa");
        Ok(())
    }

    pub fn first_position(&self) -> usize {
        if self.architecture == Architecture::Roberta { ROBERTA_FIRST_POSITION } else { 0 }
    }

    /// The longest input, special tokens included.
    pub fn max_tokens(&self) -> usize {
        self.max_position_embeddings - self.first_position()
    }

    pub fn head_size(&self) -> usize {
        self.hidden_size / self.num_attention_heads
    }

    /// The rows of DeBERTa's relative embeddings for a token on this `side`, and one on the other
    /// that lies from `-length` to `length - 1` tokens after it.
    pub fn distance_rows(&self, side: Side, length: usize) -> Vec<i64> {
        let sign = if side == Side::Query { -1 } else { 1 };
        (-(length as i64)..length as i64).map(|offset| self.distance_row(sign * offset)).collect()
    }

    /// The row of DeBERTa's relative embeddings for a query that lies `distance` tokens after its
    /// key. Near distances have a row each; far ones share rows on a logarithmic scale.
    fn distance_row(&self, distance: i64) -> i64 {
        let exact = self.position_buckets / 2;
        let bucket = if distance.abs() <= exact {
            distance
        } else {
            let farthest = match self.max_relative_positions {
                ..1 => self.max_position_embeddings as i64,
                stated => stated,
            };
            let log = |distance: i64| (distance as f32 / exact as f32).ln();
            let far = (log(distance.abs()) / log(farthest - 1) * (exact - 1) as f32).ceil();
            distance.signum() * (far as i64 + exact)
        };
        (bucket + self.position_buckets).clamp(0, 2 * self.position_buckets - 1)
    }
}
