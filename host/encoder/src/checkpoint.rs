//! A checkpoint's folder, in the form that `transformers` reads and writes.

use std::{fs, path::Path};

use anyhow::Result;
use itertools::Itertools;
use serde_json::{Map, Value, json};

use crate::{Architecture, Config, Tokenizer, Weights, transformer::head_modules};

#[derive(Clone)]
pub struct Checkpoint {
    pub config: Config,
    pub weights: Weights,
}

impl Checkpoint {
    pub fn read(folder: &Path) -> Result<Self> {
        Ok(Self { config: Config::read(folder)?, weights: Weights::read(folder)? })
    }

    /// With an `adapter`, in safetensors, merged into it.
    pub fn adapted(folder: &Path, adapter: Option<&'static [u8]>) -> Result<Self> {
        let mut checkpoint = Self::read(folder)?;
        if let Some(adapter) = adapter {
            checkpoint.weights.change(&Weights::bundled(adapter)?)?;
        }
        Ok(checkpoint)
    }

    /// Changes when the weights in `folder` do, and costs no reading of them.
    pub fn stamp(folder: &Path) -> Result<String> {
        let files = Weights::FILES.iter().filter_map(|name| folder.join(name).metadata().ok());
        let versions: Vec<_> =
            files.map(|file| file.modified().map(|time| (file.len(), time))).try_collect()?;
        Ok(format!("{} {versions:?}", folder.canonicalize().unwrap_or(folder.into()).display()))
    }

    pub fn has_head(&self) -> bool {
        head_modules(self.config.architecture)
            .iter()
            .all(|name| self.weights.contains(&format!("{name}.weight")))
    }

    /// The tensors of the encoder and its head, in order. Heads for pre-training are left out.
    pub fn used_names(&self) -> Vec<String> {
        let [pooler, classifier] = head_modules(self.config.architecture);
        let is_used = |name: &&str| {
            ["embeddings.", "encoder.", pooler, classifier]
                .iter()
                .any(|part| name.starts_with(part))
                && !name.ends_with("_ids")
        };
        self.weights.names().filter(is_used).map(String::from).sorted().collect()
    }

    /// As a sequence classifier. The tokenizer and the rest of the configuration are `base`'s.
    pub fn write(&self, base: &Path, folder: &Path) -> Result<()> {
        let (prefix, model_type, class) = match self.config.architecture {
            Architecture::Bert => ("bert", "bert", "Bert"),
            Architecture::Roberta => ("roberta", "roberta", "Roberta"),
            Architecture::Deberta => ("deberta", "deberta-v2", "DebertaV2"),
        };
        let mut config: Map<String, Value> =
            serde_json::from_slice(&fs::read(base.join("config.json"))?)?;
        config.retain(|key, _| {
            !["num_labels", "_num_labels", "_name_or_path", "dtype", "torch_dtype", "problem_type"]
                .contains(&key.as_str())
        });
        config.insert("model_type".into(), json!(model_type));
        config.insert("architectures".into(), json!([format!("{class}ForSequenceClassification")]));
        config.insert("id2label".into(), json!(self.config.id2label));
        config.insert(
            "label2id".into(),
            self.config.id2label.iter().map(|(&id, label)| (label.clone(), json!(id))).collect(),
        );
        fs::write(folder.join("config.json"), serde_json::to_vec_pretty(&config)?)?;
        for file in Tokenizer::COPIED_FILES.iter().filter(|file| base.join(file).exists()) {
            fs::write(folder.join(file), fs::read(base.join(file))?)?;
        }
        let named = |name: String| {
            let is_head = name.starts_with("classifier")
                || name.starts_with("pooler") && self.config.architecture == Architecture::Deberta;
            let tensor = self.weights.get(&name)?;
            Ok((if is_head { name } else { format!("{prefix}.{name}") }, tensor))
        };
        let tensors: Vec<_> = self.used_names().into_iter().map(named).collect::<Result<_>>()?;
        Weights::write(&folder.join(Weights::FILES[0]), tensors, "")
    }
}
