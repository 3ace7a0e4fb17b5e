//! A new role head, from the starter set's cached vectors and the corrections.

use anyhow::{Context, Result, ensure};
use irac_classify::{Task, roles::LabelledText};
use irac_store::{Correction, Draft};
use irac_train::roles::{Corpus, Remembered};

use super::{GROUPS, HeldOut, Retrained, Retraining, cannot_write, divided};
use crate::{RoleFiles, matter::corrected_roles, roles::Starter};

/// The starter set is far larger, and would otherwise outvote them.
const TIMES_EACH_IS_LEARNED: usize = 3;

impl Retraining<'_> {
    pub(super) fn roles(&self, corrections: &[Correction], draft: &Draft) -> Result<Retrained> {
        let (home, settings) = (&self.engine.home, self.in_use()?);
        let old = self.engine.labeller(&settings, self.watch)?;
        let (runtime, choice) = self.engine.device(&settings, self.watch)?;
        let encoder = RoleFiles::locate(home, &settings.roles_model)?.encoder;
        let starter = Starter { runtime, device: choice.device, encoder: &encoder };
        let (folder, manifest) = starter.head(home, self.watch)?;
        ensure!(
            manifest.labels.iter().all(|label| old.model.manifest.labels.contains(label)),
            "this matter's role model has labels of its own, so the starter set cannot be mixed in: \
             add `irac corrections export roles` to its training file, and train on that"
        );

        let remembered = Remembered::read(&folder, manifest.encoding)?;
        let fit = |corrections: &[LabelledText]| -> Result<Corpus> {
            let mut split = Starter::split()?;
            split.train.scatter(corrections, TIMES_EACH_IS_LEARNED);
            let (model, _) = starter.train(&split, Some(&remembered), self.observer)?;
            model.write(&draft.folder).with_context(|| cannot_write(&draft.folder))?;
            Ok(split.dev)
        };

        let (all, seen) = (corrected_roles(corrections), &old.model.examples);
        let (mut learned, held_out) = divided(all.clone(), |correction| correction.text.clone());
        // What the old version has learned is no fair test of it.
        let (familiar, held_out): (Vec<_>, Vec<_>) =
            held_out.into_iter().partition(|correction| seen.contains(correction));
        learned.extend(familiar);
        let starter_dev = fit(&learned)?;
        let held_out =
            Corpus { documents: held_out.into_iter().map(|sentence| vec![sentence]).collect() };
        let comparisons = self.compare(
            Task::Roles,
            draft,
            GROUPS.into_iter().zip([held_out, starter_dev].map(HeldOut::Roles)),
        )?;
        if learned.len() < all.len() {
            fit(&all)?;
        }
        Ok((all.len(), comparisons))
    }
}
