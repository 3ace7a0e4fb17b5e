//! What the engine does for a plugin during one check.

use std::sync::Arc;

use anyhow::Result;
use irac_classify::{Candidate, Docket, Judgement, Question, Verdict};
use irac_sandbox::{Host, answers as wit};

use crate::{Cancelled, Engine, Settings, Watch};

pub struct PluginHost {
    pub engine: Arc<Engine>,
    pub settings: Settings,
    pub watch: Arc<dyn Watch>,
}

impl Host for PluginHost {
    fn judge(
        &self,
        backgrounds: Vec<Vec<String>>,
        questions: Vec<wit::Question>,
    ) -> Result<Vec<Vec<wit::Judgement>>> {
        let docket =
            Docket { backgrounds, questions: questions.into_iter().map(question).collect() };
        let judgements = self.engine.judge(&docket, &self.settings, &*self.watch)?;
        Ok(judgements
            .into_iter()
            .map(|rivals| rivals.into_iter().map(judgement).collect())
            .collect())
    }

    fn still_wanted(&self) -> Result<()> {
        if self.watch.is_cancelled(None) { Err(Cancelled.into()) } else { Ok(()) }
    }
}

fn question(question: wit::Question) -> Question {
    let candidates = question
        .candidates
        .into_iter()
        .map(|wit::Candidate { label, text }| Candidate { label, text });
    Question {
        background: question.background as usize,
        text: question.text,
        candidates: candidates.collect(),
        exactly_one: question.exactly_one,
    }
}

fn judgement(judgement: Judgement) -> wit::Judgement {
    let passage = judgement.passage.iter().map(|excerpt| wit::Excerpt {
        paragraph: excerpt.paragraph as u32,
        span: (&excerpt.span).into(),
    });
    wit::Judgement {
        probability: judgement.probability,
        verdict: match judgement.verdict {
            Verdict::LikelyCorrect => wit::Verdict::LikelyCorrect,
            Verdict::LikelyIncorrect => wit::Verdict::LikelyIncorrect,
            Verdict::Unclear => wit::Verdict::Unclear,
        },
        passage: passage.collect(),
    }
}
