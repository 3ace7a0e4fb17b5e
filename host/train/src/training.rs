//! One run, from a base and labelled answers to a folder that irac can serve.

use std::{
    fs,
    path::Path,
    time::{Duration, Instant},
};

use anyhow::{Context, Result};
use irac_classify::{Entailment, Judge, Reading, Trained};

use crate::{
    AnswerMetrics, Base, Event, History, Interrupted, Labelled, Machine, Observer, Recipe, Split,
    card, report, workshop::Workshop,
};

/// A run that is killed loses no more than this, and the epoch that it was in.
const SAVE_INTERVAL: Duration = Duration::from_secs(60);

pub struct Training<'a> {
    pub base: &'a Base,
    pub recipe: &'a Recipe,
    pub split: &'a Split,
    pub machine: &'a Machine<'a>,
    pub observer: &'a dyn Observer,
}

pub struct Outcome {
    pub history: History,
    pub planned_epochs: usize,
    pub is_finished: bool,
    pub reading: Reading,
    /// On dev, as the model is served: calibrated, on ONNX Runtime.
    pub dev: AnswerMetrics,
}

impl Training<'_> {
    /// Takes up the same run where it stopped. What `out` held stays until the new model is whole.
    pub fn run(&self, out: &Path) -> Result<Outcome> {
        let (recipe, data) = (self.recipe, [&self.split.train, &self.split.dev]);
        let workshop = Workshop::open(out, self.base.fingerprint(recipe, &data)?)?;
        let prepared = self.base.prepare(recipe, &data, self.machine, self.observer)?;
        let (mut checkpoint, mut network) = prepared.network(recipe, self.machine)?;
        let fit = prepared.fit(recipe, self.observer);
        let resumed = workshop.resume(&mut network)?;
        resumed.iter().for_each(|state| {
            self.observer.on(Event::Resumed { step: state.history.losses.len() })
        });
        let mut state = resumed.map_or_else(|| prepared.start(&fit, &network), Ok)?;

        let mut saved = Instant::now();
        let is_finished = fit.run(&mut network, &mut state, |network, state| {
            if saved.elapsed() >= SAVE_INTERVAL {
                workshop.save(network, state)?;
                saved = Instant::now();
            }
            Ok(())
        })?;
        if !is_finished {
            if state.history.losses.is_empty() {
                return Err(Interrupted.into());
            }
            workshop.save(&network, &state)?;
            if state
                .history
                .epochs
                .last()
                .is_none_or(|last| last.steps_done < state.history.losses.len())
            {
                fit.evaluate(&network, &mut state)?;
            }
        }

        network.trained = state.best;
        network.write_into(&mut checkpoint)?;
        drop((network, state.optimizer));
        let draft = workshop.draft()?;
        checkpoint
            .write(&self.base.folder, &draft)
            .with_context(|| format!("cannot write the model to {}", draft.display()))?;
        drop(checkpoint);
        let (trained, dev) = self.calibrate(&draft, &self.split.dev)?;
        trained.write(&draft)?;
        let outcome = Outcome {
            history: state.history,
            planned_epochs: recipe.epochs_for(fit.train.len()),
            is_finished,
            reading: trained.reading,
            dev,
        };
        fs::write(draft.join("README.md"), card::markdown(self, &outcome)?)?;
        fs::write(draft.join("report.html"), report::html(self, &outcome)?)?;
        workshop.install(&draft)?;
        if is_finished {
            workshop.forget_state()?;
        }
        Ok(outcome)
    }

    /// Training on the best passage uses one of its views. Whether the others still help is for dev to say.
    fn calibrate(&self, folder: &Path, dev: &Labelled) -> Result<(Trained, AnswerMetrics)> {
        let model = Entailment::load(self.machine.runtime, folder, self.machine.inference)?;
        let on_progress = |done, total| {
            self.observer.on(Event::Working("Calibrating", done, total));
            Ok(())
        };
        let calibrated = |reading| -> Result<(Trained, AnswerMetrics)> {
            let judge = Judge { model: &model, reading, is_trained: true };
            let calibration = judge.calibrate(&dev.docket, &dev.labels, &on_progress)?;
            let judgements = judge.judge(
                &dev.docket,
                &calibration,
                irac_classify::DEFAULT_THRESHOLD,
                &on_progress,
            )?;
            Ok((Trained::new(reading, calibration), AnswerMetrics::new(&judgements, &dev.labels)))
        };
        let asked = calibrated(self.recipe.reading)?;
        let as_trained = calibrated(self.recipe.reading.in_training())?;
        Ok(if asked.1.brier_score < as_trained.1.brier_score { asked } else { as_trained })
    }
}
