//! A checkpoint to start from, with the data made ready for it.

use std::{
    fmt::Debug,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use irac_classify::Labels;
use irac_encoder::{Checkpoint, Device, Runtime, Tensor, Tokenizer, transformer::head_modules};
use sha2::{Digest, Sha256};

use crate::{
    Example, Labelled, Network, Observer, Recipe,
    examples::{examples, run_frozen_layers},
    fit::{Fit, State},
};

/// Where the work is done.
pub struct Machine<'a> {
    pub runtime: &'a Runtime,
    /// For the frozen layers, and for calibration.
    pub inference: Device,
    pub training: burn::tensor::Device,
}

pub struct Base {
    pub name: String,
    pub folder: PathBuf,
    pub adapter: Option<&'static [u8]>,
}

/// Training, dev and test examples. They depend on a recipe's reading and depth, and not on its loss or seed.
pub struct Prepared {
    checkpoint: Checkpoint,
    pub sets: Vec<Vec<Example>>,
}

#[derive(Debug)]
pub struct Interrupted;

impl std::fmt::Display for Interrupted {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "interrupted")
    }
}

impl std::error::Error for Interrupted {}

impl Base {
    /// Changes with anything that would change a run's result.
    pub(crate) fn fingerprint(&self, recipe: &impl Debug, data: &impl Debug) -> Result<String> {
        let described = format!(
            "{} {} {recipe:?} {data:?} {}",
            env!("CARGO_PKG_VERSION"),
            self.name,
            Checkpoint::stamp(&self.folder)?
        );
        Ok(hex::encode(&Sha256::digest(described)[..16]))
    }

    pub(crate) fn prepare(
        &self,
        recipe: &Recipe,
        data: &[&Labelled],
        machine: &Machine,
        observer: &dyn Observer,
    ) -> Result<Prepared> {
        let read = |folder: &Path| {
            Ok::<_, anyhow::Error>((
                Checkpoint::adapted(folder, self.adapter)?,
                Tokenizer::read(folder)?,
            ))
        };
        let (checkpoint, tokenizer) =
            read(&self.folder).with_context(|| format!("cannot train from {}", self.name))?;
        let sets = data
            .iter()
            .map(|data| examples(data, recipe.reading, &tokenizer, checkpoint.config.max_tokens()));
        let mut sets: Vec<Vec<Example>> = sets.collect::<Result<_>>()?;
        ensure!(
            sets.iter().all(|set| !set.is_empty()),
            "every answer only refers to others, so there is nothing to learn from"
        );
        let on_progress = |done, total| observer.working("Running the frozen layers", done, total);
        let layers = recipe.first_layer(checkpoint.config.num_hidden_layers);
        // In the precision that they will be served in, so that the layers above learn from what they will get.
        run_frozen_layers(
            sets.iter_mut().flatten(),
            &checkpoint,
            layers,
            (machine.runtime, machine.inference, machine.inference.precision()),
            &on_progress,
        )?;
        Ok(Prepared { checkpoint, sets })
    }
}

impl Prepared {
    pub fn fit<'a>(&'a self, recipe: &'a Recipe, observer: &'a dyn Observer) -> Fit<'a, Network> {
        Fit { recipe, train: &self.sets[0], dev: &self.sets[1], observer }
    }

    /// The checkpoint with its head, and the network that trains it.
    pub fn network(&self, recipe: &Recipe, machine: &Machine) -> Result<(Checkpoint, Network)> {
        let mut checkpoint = self.checkpoint.clone();
        if Labels::of(&checkpoint).is_none() {
            add_head(&mut checkpoint, recipe.schedule.seed);
        }
        let network = Network::new(
            &checkpoint,
            recipe,
            self.sets.iter().flatten().flat_map(|example| &example.inputs),
            &machine.training,
        )?;
        Ok((checkpoint, network))
    }

    /// A base that can already judge is the one to beat. A new head is not, since it would only guess.
    pub fn start(&self, fit: &Fit<Network>, network: &mut Network) -> Result<State> {
        let mut state = State::default();
        if Labels::of(&self.checkpoint).is_some() {
            fit.evaluate(network, &mut state)?;
        }
        Ok(state)
    }
}

/// BERT's own pooler is kept, as in `transformers`.
pub fn add_head(checkpoint: &mut Checkpoint, seed: u32) {
    /// Gives the standard deviation that BERT starts from, 0.02.
    const SPREAD: f32 = 0.07;
    let (width, [pooler, classifier]) =
        (checkpoint.config.hidden_size, head_modules(checkpoint.config.architecture));
    let mut random = fastrand::Rng::with_seed(seed.into());
    let has_pooler = checkpoint.weights.contains(&format!("{pooler}.weight"));
    for (module, outputs) in [(classifier, Labels::NAMES.len())]
        .into_iter()
        .chain((!has_pooler).then_some((pooler, width)))
    {
        let weights: Vec<f32> =
            (0..outputs * width).map(|_| (random.f32() - 0.5) * SPREAD).collect();
        checkpoint
            .weights
            .set(&format!("{module}.weight"), Tensor::new(vec![outputs, width], &weights));
        checkpoint
            .weights
            .set(&format!("{module}.bias"), Tensor::new(vec![outputs], &vec![0.0; outputs]));
    }
    checkpoint.config.id2label = Labels::NAMES.map(String::from).into_iter().enumerate().collect();
}
