//! A new role head, from the starter set's cached vectors and the corrections.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use irac_classify::roles::LabelledText;
use irac_store::Correction;
use irac_train::roles::{Corpus, Remembered};

use super::{HeldOut, Retrained, Retraining, cannot_write, divided};
use crate::{RoleFiles, matter::corrected_roles, roles::Starter};

/// The starter set is far larger, and would otherwise outvote them.
const TIMES_EACH_IS_LEARNED: usize = 3;

impl Retraining<'_> {
    pub(super) fn roles(&self, corrections: &[Correction], out: &Path) -> Result<Retrained> {
        let (home, settings) = (&self.engine.home, self.in_use()?);
        let in_use = self.engine.label(&[], &settings, self.watch)?.labels;
        let (runtime, choice) = self.engine.device(&settings, self.watch)?;
        let encoder = RoleFiles::locate(home, &settings.roles_model)?.encoder;
        let starter = Starter { runtime, device: choice.device, encoder: &encoder };
        let (folder, manifest) = starter.head(home, self.watch)?;
        ensure!(
            manifest.labels.iter().all(|label| in_use.contains(label)),
            "this matter's role model has labels of its own, so the starter set cannot be mixed in: \
             add `irac corrections export roles` to its training file, and train on that"
        );

        let (learned, held_out) =
            divided(corrected_roles(corrections), |correction: &LabelledText| &correction.text);
        let alone =
            |sentences: Vec<LabelledText>| sentences.into_iter().map(|sentence| vec![sentence]);
        let (count, mut split) = (learned.len(), Starter::split()?);
        split
            .train
            .documents
            .extend(std::iter::repeat_n(learned, TIMES_EACH_IS_LEARNED).flat_map(alone));
        let remembered = Remembered::read(&folder, manifest.encoding)?;
        let (model, _) = starter.train(&split, Some(&remembered), self.observer)?;
        model.write(out).with_context(|| cannot_write(out))?;
        Ok((
            count,
            [Corpus { documents: alone(held_out).collect() }, split.dev].map(HeldOut::Roles),
        ))
    }
}
