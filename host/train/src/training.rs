//! One run, from a base and labelled answers to a folder that irac can serve.

use std::path::Path;

use anyhow::{Context, Result};
use irac_classify::{Entailment, Judge, Trained};
use irac_encoder::{ADAPTER_FILE, Weights};

use crate::{
    AnswerMetrics, Base, Depth, Event, Labelled, Machine, Observer, Recipe, Split, Summary,
    workshop::Workshop,
};

pub struct Training<'a> {
    pub base: &'a Base,
    pub recipe: &'a Recipe,
    pub split: &'a Split,
    pub machine: &'a Machine<'a>,
    pub observer: &'a dyn Observer,
}

impl Training<'_> {
    /// Takes up the same run where it stopped. What `out` held stays until the new model is whole.
    pub fn run(&self, out: &Path) -> Result<Summary> {
        let (recipe, data) = (self.recipe, [&self.split.train, &self.split.dev]);
        let workshop = Workshop::open(out, self.base.fingerprint(recipe, &data)?)?;
        let prepared = self.base.prepare(recipe, &data, self.machine, self.observer)?;
        let (mut checkpoint, mut network) = prepared.network(recipe, self.machine)?;
        let fit = prepared.fit(recipe, self.observer);
        let (history, is_finished) =
            workshop.fit(&fit, &mut network, |network| prepared.start(&fit, network))?;
        let changes = network.changes(&checkpoint)?;
        drop(network);
        let draft = workshop.draft()?;
        checkpoint.weights.change(&changes)?;
        let write = || {
            if recipe.depth == Depth::Adapters {
                let tensors = changes.names().map(|name| Ok((name.into(), changes.get(name)?)));
                let tensors = tensors.collect::<Result<Vec<_>>>()?;
                Weights::write(&draft.join(ADAPTER_FILE), tensors, &self.base.name)?;
            }
            checkpoint.write(&self.base.folder, &draft)
        };
        write().with_context(|| format!("cannot write the model to {}", draft.display()))?;
        drop((checkpoint, changes));
        let (trained, dev) = self.calibrate(&draft, &self.split.dev)?;
        trained.write(&draft)?;

        let size = |data: &Labelled| {
            format!("{} candidates for {} questions", data.rows(), data.labels.len())
        };
        let mut whole = Recipe { base: Some(self.base.name.clone()), ..recipe.clone() };
        whole.schedule.epochs = Some(recipe.schedule.epochs_for(fit.train.len()));
        let summary = Summary {
            title: "An answer checker for irac",
            description: "Says whether the law in a document supports a candidate answer. Its weights may retain words of its training data.",
            particulars: vec![
                ("Base", self.base.name.clone()),
                ("Training data", size(&self.split.train)),
                ("Dev data", size(&self.split.dev)),
                ("Reading", trained.reading.to_string()),
            ],
            recipe: toml::to_string(&whole)?,
            history,
            is_finished,
            dev: dev.scores,
        };
        workshop.install(&draft, &summary)?;
        Ok(summary)
    }

    /// Training on the best passage uses one of its views. Whether the others still help is for dev to say.
    fn calibrate(&self, folder: &Path, dev: &Labelled) -> Result<(Trained, AnswerMetrics)> {
        let model = Entailment::load(self.machine.runtime, folder, None, self.machine.inference)?;
        let on_progress = |done, total| {
            self.observer.on(Event::Working("Calibrating", done, total));
            Ok(())
        };
        let calibrated = |reading| -> Result<(Trained, AnswerMetrics)> {
            let judge = Judge { model: &model, reading, is_trained: true, adjustment: &[] };
            let calibration = judge.calibrate(&dev.docket, &dev.labels, &on_progress)?;
            let judgements = judge.judge(
                &dev.docket,
                &calibration,
                irac_classify::DEFAULT_THRESHOLD,
                &on_progress,
            )?;
            Ok((Trained { reading, calibration }, AnswerMetrics::new(&judgements, &dev.labels)))
        };
        let asked = calibrated(self.recipe.reading)?;
        let as_trained = calibrated(self.recipe.reading.in_training())?;
        Ok(if asked.1.brier_score < as_trained.1.brier_score { asked } else { as_trained })
    }
}
