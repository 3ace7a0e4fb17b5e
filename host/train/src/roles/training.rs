//! One run, from an encoder and labelled sentences to a folder that irac can serve.

use std::path::Path;

use anyhow::{Context, Result};
use irac_classify::roles::{
    Datastore, LabelledText, Manifest, Mix, Neighbourhood, Role, RoleModel,
};
use itertools::Itertools;

use super::{
    Corpus, Remembered, RoleRecipe, RoleSplit,
    network::{RoleNetwork, Sample, labels_of},
    prepared::{Documents, Prepared, Quiet, to_learn, to_read},
    tuning,
};
use crate::{Base, Fit, Interrupted, Machine, Observer, Summary, fit::State, workshop::Workshop};

pub struct RoleTraining<'a> {
    pub base: &'a Base,
    pub recipe: &'a RoleRecipe,
    pub split: &'a RoleSplit,
    pub machine: &'a Machine<'a>,
    pub observer: &'a dyn Observer,
    /// From an earlier run on the same encoder. It fixes the depth.
    pub remembered: Option<&'a Remembered>,
}

/// A trained head with what it learned from, from which a model is made.
pub(super) struct Fitted {
    pub network: RoleNetwork,
    learned: Datastore,
}

impl Fitted {
    pub fn new<'a>(
        network: RoleNetwork,
        documents: impl IntoIterator<Item = &'a Vec<Sample>>,
    ) -> Self {
        let read = to_read(documents);
        let learned = Datastore::new(
            network.read(&read).0.view(),
            labels_of(read.iter().flatten().flatten()),
        );
        Self { network, learned }
    }

    pub fn calibrate(&mut self, dev: &Documents) {
        let (_, probabilities) = self.network.read(&to_read(dev));
        self.network.tilt.temperature =
            tuning::temperature(&probabilities, &labels_of(dev.iter().flatten()));
    }

    pub fn tune(&self, method: Neighbourhood, dev: &Documents) -> Option<Mix> {
        tuning::mix(
            method,
            &self.learned,
            &self.network.read(&to_read(dev)),
            &labels_of(dev.iter().flatten()),
        )
    }

    pub fn probabilities(&self, mix: Option<Mix>, documents: &Documents) -> Vec<Vec<f32>> {
        let (vectors, head) = self.network.read(&to_read(documents));
        mix.iter().fold(head, |head, mix| mix.apply(&self.learned.for_mix(mix), &vectors, head))
    }
}

impl RoleTraining<'_> {
    /// Takes up the same run where it stopped. What `out` held stays until the new model is whole.
    pub fn run(&self, out: &Path) -> Result<Summary> {
        let (recipe, split) = (self.recipe, self.split);
        let workshop = Workshop::open(out, self.base.fingerprint(recipe, split)?)?;
        let prepared = self.prepare(None)?;
        let (model, summary) = self.train(&prepared, |fit, network| {
            workshop.fit(fit, network, |_| Ok(State::default()))
        })?;
        let draft = workshop.draft()?;
        model
            .write(&draft)
            .with_context(|| format!("cannot write the model to {}", draft.display()))?;
        workshop.install(&draft, &summary)?;
        Ok(summary)
    }

    /// Runs to the end or fails, and writes nothing.
    pub fn model(&self) -> Result<(RoleModel, Remembered)> {
        let prepared = self.prepare(None)?;
        let (model, _) = self.train(&prepared, |fit, network| {
            Ok((fit.complete(network, State::default())?, true))
        })?;
        let texts = self
            .split
            .train
            .sentences()
            .chain(self.split.dev.sentences())
            .map(|sentence| sentence.text.clone());
        let features =
            prepared.sets.iter().flatten().flatten().map(|sample| sample.features.clone());
        Ok((
            model,
            Remembered { encoding: prepared.encoding, features: texts.zip(features).collect() },
        ))
    }

    fn train(
        &self,
        prepared: &Prepared,
        run: impl FnOnce(&Fit<RoleNetwork>, &mut RoleNetwork) -> Result<(crate::History, bool)>,
    ) -> Result<(RoleModel, Summary)> {
        let (recipe, split, observer) = (self.recipe, self.split, self.observer);
        let (train, dev) = (&to_learn(&prepared.sets[0], recipe), &prepared.sets[1]);
        let mut network = prepared.network(recipe, train, self.machine);
        let (history, mut is_finished) =
            run(&Fit { recipe, train, dev: &to_read(dev), observer }, &mut network)?;
        let mut fitted = Fitted::new(network, &prepared.sets[0]);
        fitted.calibrate(dev);
        let mix = fitted.tune(recipe.neighbours, dev);
        let roles = fitted
            .probabilities(mix, dev)
            .iter()
            .map(|row| Role::best(row, &prepared.labels))
            .collect_vec();
        let dev_scores = tuning::scores(&prepared.labels, &roles, split.dev.sentences());

        let mut sets = 1;
        if is_finished && recipe.refit && split.is_held_out {
            match self.refit(prepared, &fitted) {
                Ok(refitted) => (fitted, sets) = (refitted, 2),
                Err(error) if error.is::<Interrupted>() => is_finished = false,
                Err(error) => return Err(error),
            }
        }
        let size = |corpus: &Corpus| format!("{} sentences", corpus.sentences().count());
        let layers = prepared.encoding.layers;
        let mut particulars = vec![
            ("Base", self.base.name.clone()),
            (
                "Layers",
                format!(
                    "{layers}{}",
                    if prepared.encoding.allows_int8 {
                        ""
                    } else {
                        ", in fp32: its int8 does not agree"
                    }
                ),
            ),
            ("Labels", prepared.labels.join(", ")),
            ("Training data", size(&split.train)),
            (
                "Dev data",
                size(&split.dev)
                    + if sets == 2 { ", which the final head then learned too" } else { "" },
            ),
        ];
        particulars.extend(mix.map(|Mix { method, lambda, k, temperature }| {
            ("Neighbours", format!("{method}, λ {lambda}, k {k}, temperature {temperature}"))
        }));
        let summary = Summary {
            title: "A sentence labeller for irac",
            description: "Gives each sentence one of its labels. `examples.json` holds its training sentences, word for word.",
            particulars,
            recipe: toml::to_string(&RoleRecipe {
                base: Some(self.base.name.clone()),
                layers: vec![layers],
                ..recipe.clone()
            })?,
            history,
            is_finished,
            dev: dev_scores,
        };
        Ok((self.assemble(prepared, fitted, mix, sets), summary))
    }

    /// The same run on training and dev together, with the calibration that dev gave.
    fn refit(&self, prepared: &Prepared, first: &Fitted) -> Result<Fitted> {
        let (recipe, documents) = (self.recipe, prepared.sets[..2].iter().flatten());
        let (train, observer) = (
            &to_learn(documents.clone(), recipe),
            &Quiet(self.observer, "Training again, with dev"),
        );
        let mut network = prepared.network(recipe, train, self.machine);
        Fit { recipe, train, dev: &[], observer }.complete(&mut network, State::default())?;
        network.tilt.temperature = first.network.tilt.temperature;
        Ok(Fitted::new(network, documents))
    }

    fn assemble(
        &self,
        prepared: &Prepared,
        Fitted { network, learned }: Fitted,
        mix: Option<Mix>,
        sets: usize,
    ) -> RoleModel {
        let corpora = [&self.split.train, &self.split.dev];
        let examples = corpora[..sets]
            .iter()
            .flat_map(|corpus| corpus.sentences())
            .zip(prepared.sets.iter().flatten().flatten());
        let alone = |(example, sample): (&LabelledText, &Sample)| {
            (example.clone(), vec![Sample { place: (0, 1), ..sample.clone() }])
        };
        let (examples, lone): (Vec<_>, Vec<_>) =
            examples.unique_by(|(example, _)| &example.text).map(alone).unzip();
        RoleModel {
            lone_examples: Datastore::new(network.read(&to_read(&lone)).0.view(), Vec::new()),
            examples,
            datastore: mix.map(|mix| learned.for_mix(&mix)).unwrap_or_default(),
            parameters: network.plain(),
            scales: network.scales,
            manifest: Manifest {
                encoder: self.base.name.clone(),
                encoder_digest: prepared.encoder_digest.clone(),
                encoding: prepared.encoding,
                head: self.recipe.head.clone(),
                labels: prepared.labels.clone(),
                tilt: network.tilt,
                mix,
            },
        }
    }
}
