//! A host that notes what a plugin asks, for tests that are about the asking and not the answers.

use std::sync::{Arc, Mutex};

use irac_sandbox::{
    Host, Span, answers,
    authorities::{Hit, Paragraph, Source},
    models::Guess,
    roles::Role,
    settings::Value,
};

pub struct Asked {
    pub question: String,
    pub exactly_one: bool,
    pub background: String,
}

#[derive(Default)]
pub struct Recorder {
    pub asked: Mutex<Vec<Asked>>,
    pub is_cancelled: bool,
}

impl Host for Recorder {
    fn judge(
        &self,
        backgrounds: Vec<Vec<String>>,
        questions: Vec<answers::Question>,
    ) -> anyhow::Result<Vec<Vec<answers::Judgement>>> {
        let record = |question: answers::Question| {
            let background = &backgrounds[question.background as usize];
            let quoted = background.iter().zip(0..).map(|(text, paragraph)| answers::Excerpt {
                paragraph,
                span: Span { start: 0, end: text.len() as u32 },
            });
            let judgement = answers::Judgement {
                is_corrected: false,
                subject: 0,
                probability: 0.5,
                verdict: answers::Verdict::Unclear,
                passage: quoted.collect(),
            };
            self.asked.lock().unwrap().push(Asked {
                question: question.text,
                exactly_one: question.exactly_one,
                background: background.join(" "),
            });
            vec![judgement; question.candidates.len()]
        };
        Ok(questions.into_iter().map(record).collect())
    }

    fn label(&self, _: Vec<Vec<String>>) -> anyhow::Result<Vec<Vec<Role>>> {
        anyhow::bail!("there is no model here")
    }

    fn classify(&self, _: &str, _: Vec<Vec<String>>) -> anyhow::Result<Vec<Vec<Guess>>> {
        anyhow::bail!("there is no model here")
    }

    fn sources(&self) -> anyhow::Result<Option<Vec<Source>>> {
        Ok(None)
    }

    fn read(&self, _: u32, _: u32, _: u32) -> anyhow::Result<Vec<Paragraph>> {
        Ok(Vec::new())
    }

    fn search(&self, _: &str, _: u32) -> anyhow::Result<Vec<Hit>> {
        Ok(Vec::new())
    }

    fn setting(&self, _: &str) -> Option<Value> {
        None
    }

    fn log(&self, _: &str) {}

    fn still_wanted(&self) -> anyhow::Result<()> {
        anyhow::ensure!(!self.is_cancelled, "cancelled");
        Ok(())
    }
}

pub fn no_model() -> Arc<Recorder> {
    Arc::default()
}
