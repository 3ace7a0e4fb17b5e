//! The encoder's states for the starter set, kept beside its head so that retraining need not encode it again.

use std::{collections::HashMap, fs, path::Path, sync::Arc};

use anyhow::Result;
use half::f16;
use irac_classify::roles::{Encoding, Features};
use irac_encoder::{Tensor, Weights};
use rayon::prelude::*;

/// By text.
pub struct Remembered {
    pub encoding: Encoding,
    pub features: HashMap<String, Arc<Features>>,
}

impl Remembered {
    const FILES: [&str; 2] = ["states.safetensors", "states.json"];

    /// Only for pooled states, of which a sentence has one row or none.
    pub fn write(&self, folder: &Path) -> Result<()> {
        let encoded = self.features.iter().filter(|(_, features)| !features.states.is_empty());
        let (texts, rows): (Vec<_>, Vec<_>) =
            encoded.map(|(text, features)| (text, &features.states)).unzip();
        let values: Vec<f32> = rows.iter().copied().flatten().map(|value| value.to_f32()).collect();
        let states = Tensor::new(vec![rows.len(), rows[0].len()], &values);
        Weights::write(&folder.join(Self::FILES[0]), [("states".into(), states)], "")?;
        Ok(fs::write(folder.join(Self::FILES[1]), serde_json::to_vec(&texts)?)?)
    }

    pub fn read(folder: &Path, encoding: Encoding) -> Result<Self> {
        let (states, _) =
            Weights::read_safetensors(&folder.join(Self::FILES[0]))?.0.matrix("states")?;
        let texts: Vec<String> = serde_json::from_slice(&fs::read(folder.join(Self::FILES[1]))?)?;
        let features = texts.into_par_iter().enumerate().filter_map(|(row, text)| {
            let states = states.row(row)?.into_iter().map(f16::from_f32).collect();
            let features = Features { states, ..Features::of_spelling(&text) };
            Some((text, Arc::new(features)))
        });
        Ok(Self { encoding, features: features.collect() })
    }
}
