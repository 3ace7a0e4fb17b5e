//! A new last layer for the answer model, from the corrections and some of the starter set.

use anyhow::{Context, Result, ensure};
use irac_classify::{Adjusted, Candidate, CorrectedAnswer, Question, Task};
use irac_store::{Correction, Draft};
use irac_train::{AnswerSet, Labelled};

use super::{GROUPS, HeldOut, Retrained, Retraining, cannot_write, divided};
use crate::matter::corrected_answers;

/// Of the starter's questions, one in this many is held out, and twice as many are mixed in. Each costs
/// a pass through the encoder, and all of them would take a minute more.
const STRIDE: usize = 6;

fn labelled(corrections: Vec<CorrectedAnswer>) -> Labelled {
    let mut set = Labelled::default();
    for CorrectedAnswer { question, text, law, correct } in corrections {
        set.docket.questions.push(Question {
            background: set.docket.backgrounds.len(),
            text: question.into(),
            candidates: vec![Candidate { label: None, text: text.into() }],
            exactly_one: false,
        });
        set.docket.backgrounds.push(law.split("\n\n").map(String::from).collect());
        set.labels.push(vec![correct]);
    }
    set
}

impl Retraining<'_> {
    pub(super) fn answers(&self, corrections: &[Correction], draft: &Draft) -> Result<Retrained> {
        let usable =
            corrected_answers(corrections).into_iter().filter(|answer| !answer.law.is_empty());
        let [learned, held_out] = <[_; 2]>::from(divided(usable.collect(), |answer| {
            [answer.question, answer.text].concat()
        }))
        .map(labelled);
        ensure!(
            learned.rows() > 0,
            "irac found no law for any corrected answer, so there is nothing to learn from"
        );
        let starter = Labelled::new(AnswerSet::starter()?)?;
        let every = |first: usize, stride| {
            starter.only(&(first..starter.labels.len()).step_by(stride).collect::<Vec<_>>())
        };

        let settings = self.in_use()?;
        let (model, _) = self.engine.answer_model(&settings, self.watch)?;
        let judge = model.judge_for(&settings, &[]);
        let calibration = model.calibration(&judge, self.watch)?;
        let weights = irac_train::fit_adjustment(
            &judge,
            &calibration,
            &learned,
            &every(0, STRIDE / 2),
            self.observer,
        )?;
        Adjusted { base: model.name().into(), weights }
            .write(&draft.folder)
            .with_context(|| cannot_write(&draft.folder))?;
        let held_out = [held_out, every(1, STRIDE)].map(HeldOut::Answers);
        Ok((learned.rows(), self.compare(Task::Answers, draft, GROUPS.into_iter().zip(held_out))?))
    }
}
