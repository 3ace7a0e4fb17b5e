//! A trained role head and its folder. The encoder is frozen, so the folder only names it.

use std::{fs, path::Path};

use anyhow::{Context, Result, ensure};
use irac_encoder::{Checkpoint, Tensor, Weights};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::{
    Datastore, Encoding, Head, Mix, Scales, Tilt,
    algebra::{Matrix, Plain, matrix},
    cues::BUCKETS,
};
use crate::trained::{Task, read_manifest, write_manifest};

#[derive(Clone, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub struct Manifest {
    /// A name on the hub, or a folder.
    pub encoder: String,
    /// From [`Manifest::digest`].
    pub encoder_digest: String,
    pub encoding: Encoding,
    pub head: Head,
    pub labels: Vec<String>,
    pub tilt: Tilt,
    pub mix: Option<Mix>,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct LabelledText {
    pub label: String,
    pub text: String,
}

pub struct RoleModel {
    pub manifest: Manifest,
    pub scales: Scales,
    pub parameters: Plain,
    /// The training sentences.
    pub examples: Vec<LabelledText>,
    /// Their vectors with no context, by which the nearest are shown.
    pub lone_examples: Datastore,
    /// What the manifest's mix votes among.
    pub datastore: Datastore,
}

impl Manifest {
    /// None for a folder that holds no role model.
    pub fn read(folder: &Path) -> Result<Option<Self>> {
        read_manifest(folder, Task::Roles)
    }

    /// Tells one encoder's weights from another's, wherever and however they are saved.
    pub fn digest(checkpoint: &Checkpoint) -> Result<String> {
        let mut hash = Sha256::new();
        for layer in 0..checkpoint.config.num_hidden_layers {
            let bias =
                checkpoint.weights.get(&format!("encoder.layer.{layer}.output.dense.bias"))?;
            bias.values().iter().for_each(|value| hash.update(value.to_le_bytes()));
        }
        Ok(hex::encode(&hash.finalize()[..16]))
    }
}

impl RoleModel {
    pub const FILES: [&str; 2] = ["head.safetensors", "examples.json"];

    pub fn write(&self, folder: &Path) -> Result<()> {
        let row = |values: &[f32]| matrix(values.into(), values.len());
        let Scales { mean, precision, rarity } = &self.scales;
        let mut extras = vec![
            ("scales.mean", row(mean)),
            ("scales.precision", row(precision)),
            ("scales.rarity", row(rarity)),
            ("examples", self.lone_examples.vectors.clone()),
        ];
        if self.manifest.mix.is_some() {
            let labels = self.datastore.labels.iter().map(|&label| label as f32).collect_vec();
            extras.extend([
                ("datastore", self.datastore.vectors.clone()),
                ("datastore.labels", row(&labels)),
            ]);
        }
        let named = extras.into_iter().map(|(name, matrix)| (name.into(), matrix));
        let tensors = named.chain(self.parameters.0.clone()).map(|(name, matrix)| {
            (name, Tensor::new(matrix.shape().into(), &matrix.iter().copied().collect_vec()))
        });
        Weights::write(&folder.join(Self::FILES[0]), tensors, "")?;
        fs::write(folder.join(Self::FILES[1]), serde_json::to_vec(&self.examples)?)?;
        write_manifest(folder, Task::Roles, &self.manifest)
    }

    pub fn read(folder: &Path, manifest: Manifest) -> Result<Self> {
        Self::read_parts(folder, manifest).with_context(|| {
            format!("the model in {} is damaged: train it again", folder.display())
        })
    }

    fn read_parts(folder: &Path, manifest: Manifest) -> Result<Self> {
        let (weights, _) = Weights::read_safetensors(&folder.join(Self::FILES[0]))?;
        let examples: Vec<LabelledText> =
            serde_json::from_slice(&fs::read(folder.join(Self::FILES[1]))?)?;
        let shaped = |name: &str, shape: [usize; 2]| -> Result<Matrix> {
            let (tensor, found) = weights.matrix(name)?;
            ensure!(found == shape, "its {name} has the wrong shape");
            Ok(matrix(tensor.values(), shape[1]))
        };
        let row =
            |name: &str, width| Ok::<_, anyhow::Error>(shaped(name, [1, width])?.row(0).to_vec());
        let (width, labels) = (weights.matrix("scales.mean")?.1[1], manifest.labels.len());
        ensure!(
            labels > 0 && manifest.tilt.offsets.len() == labels,
            "its labels do not fit its head"
        );
        let scales = Scales {
            mean: row("scales.mean", width)?,
            precision: row("scales.precision", width)?,
            rarity: row("scales.rarity", BUCKETS)?,
        };
        let shapes = manifest.head.shapes(width, labels).into_iter();
        let parameters =
            shapes.map(|(name, shape)| shaped(&name, shape).map(|matrix| (name, matrix)));
        let vector_width = manifest.head.widths(width)[2];
        let lone_examples = Datastore {
            vectors: shaped("examples", [examples.len(), vector_width])?,
            labels: Vec::new(),
        };
        let mut datastore = Datastore::default();
        if manifest.mix.is_some() {
            let rows = weights.matrix("datastore")?.1[0];
            datastore.vectors = shaped("datastore", [rows, vector_width])?;
            datastore.labels =
                row("datastore.labels", rows)?.into_iter().map(|label| label as usize).collect();
            ensure!(
                datastore.labels.iter().all(|&label| label < labels),
                "its datastore has unknown labels"
            );
        }
        Ok(Self {
            parameters: Plain(parameters.try_collect()?),
            manifest,
            scales,
            examples,
            lone_examples,
            datastore,
        })
    }

    /// From what [`Head::alone`] gives for whole documents of these `lengths`.
    pub fn probabilities(
        &self,
        own: Matrix,
        word_scores: Option<Matrix>,
        lengths: &[usize],
    ) -> Vec<Vec<f32>> {
        let (Manifest { head, tilt, mix, .. }, ops) = (&self.manifest, &self.parameters);
        let places = lengths.iter().flat_map(|&length| (0..length).map(move |at| (at, length)));
        let vectors = head.in_context(ops, own, lengths, &places.collect_vec());
        let scores = head.scores(ops, vectors.clone(), word_scores);
        let head = tilt.probabilities(&scores, head.transitions(ops).as_ref(), lengths);
        mix.iter().fold(head, |head, mix| mix.apply(&self.datastore, &vectors, head))
    }

    /// Each sentence's vector as if it were a document of its own.
    pub fn lone_vectors(&self, own: &Matrix) -> Matrix {
        let (count, ops) = (own.nrows(), &self.parameters);
        self.manifest.head.in_context(ops, own.clone(), &vec![1; count], &vec![(0, 1); count])
    }
}
