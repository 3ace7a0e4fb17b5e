//! What the engine does for a plugin during one run.

use std::{
    collections::HashMap,
    iter,
    sync::{
        Arc, Mutex, PoisonError,
        atomic::{AtomicUsize, Ordering},
    },
};

use anyhow::{Context, Result, ensure};

use irac_classify::{Candidate, Docket, Judgement, Question, Verdict};
use irac_sandbox::{
    Host, answers as wit,
    authorities::{Hit, Paragraph, Source},
    models::Guess,
    roles,
    settings::Value,
};

use crate::{
    Cancelled, Engine, Settings, Watch,
    authorities::Authorities,
    plugins::{MODELS, Origin},
};

/// Of what a plugin asks about in one run, counted again for each finding or label that names it.
const MOST_SUBJECT_BYTES: usize = 256 << 20;

/// What a model was asked about, by which the user can correct it.
#[derive(Clone, Debug, PartialEq)]
pub enum Subject {
    Answer {
        question: String,
        candidate: String,
        /// The paragraphs that hold the deciding passage.
        law: String,
    },
    Sentence {
        text: String,
        /// All that the model can give.
        labels: Arc<[String]>,
    },
}

impl Subject {
    fn bytes(&self) -> usize {
        match self {
            Self::Answer { question, candidate, law } => {
                question.len() + candidate.len() + law.len()
            }
            Self::Sentence { text, .. } => text.len(),
        }
    }
}

pub struct PluginHost {
    pub engine: Arc<Engine>,
    pub plugin: String,
    pub origin: Origin,
    /// Of the plugin's own settings.
    pub values: HashMap<String, Value>,
    pub settings: Settings,
    pub watch: Arc<dyn Watch>,
    pub subjects: Mutex<Vec<Subject>>,
    pub subject_bytes: AtomicUsize,
    /// The answers that would be likely incorrect but for the matter's settings.
    pub hidden: AtomicUsize,
    /// Opened when the plugin first asks.
    pub authorities: Mutex<Option<Option<Authorities>>>,
}

impl PluginHost {
    /// None if the matter has none.
    pub fn with_authorities<T>(
        &self,
        work: impl FnOnce(&Authorities) -> Result<T>,
    ) -> Result<Option<T>> {
        let mut opened = self.authorities.lock().unwrap_or_else(PoisonError::into_inner);
        if opened.is_none() {
            let _turn = self.engine.indexing.lock().unwrap_or_else(PoisonError::into_inner);
            let open =
                |matter| Authorities::open(matter, self.settings.file.as_deref(), &*self.watch);
            *opened = Some(self.settings.matter.as_ref().map(open).transpose()?.flatten());
        }
        opened.iter().flatten().next().map(work).transpose()
    }

    /// `named` are the numbers of those that will be copied, once for each copy.
    pub fn take_subjects(&self, mut named: impl Iterator<Item = u32>) -> Result<Vec<Subject>> {
        let subjects =
            std::mem::take(&mut *self.subjects.lock().unwrap_or_else(PoisonError::into_inner));
        named.try_for_each(|at| self.make_room(&subjects[at as usize]))?;
        Ok(subjects)
    }

    fn make_room(&self, subject: &Subject) -> Result<()> {
        let before = self.subject_bytes.fetch_add(subject.bytes(), Ordering::Relaxed);
        ensure!(
            before <= MOST_SUBJECT_BYTES,
            "the plugin {} was stopped: it asked about more than {} MiB of text",
            self.plugin,
            MOST_SUBJECT_BYTES >> 20
        );
        Ok(())
    }

    fn number(&self, subject: Subject) -> Result<u32> {
        self.make_room(&subject)?;
        let mut subjects = self.subjects.lock().unwrap_or_else(PoisonError::into_inner);
        subjects.push(subject);
        Ok(subjects.len() as u32 - 1)
    }

    fn count_hidden(&self, docket: &Docket, shown: &[Vec<Judgement>]) -> Result<()> {
        let (reading, threshold) = self.settings.trusted_judging;
        if (reading, threshold) != (self.settings.reading, self.settings.threshold) {
            let trusted = Settings { reading, threshold, ..self.settings.clone() };
            let own = self.engine.judge(docket, &trusted, &*self.watch)?;
            let warns = |judgement: &Judgement| judgement.verdict == Verdict::LikelyIncorrect;
            let pairs = iter::zip(own.iter().flatten(), shown.iter().flatten());
            self.hidden.fetch_add(
                pairs.filter(|(own, shown)| warns(own) && !warns(shown)).count(),
                Ordering::Relaxed,
            );
        }
        Ok(())
    }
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
        self.count_hidden(&docket, &judgements)?;
        let rivals = |(question, judgements): (&Question, Vec<Judgement>)| {
            let judged = question.candidates.iter().zip(judgements).map(|(candidate, judged)| {
                let law = judged.paragraphs(&docket.backgrounds[question.background]);
                let subject = Subject::Answer {
                    question: question.text.clone(),
                    candidate: candidate.text.clone(),
                    law,
                };
                Ok(judgement(judged, self.number(subject)?))
            });
            judged.collect()
        };
        docket.questions.iter().zip(judgements).map(rivals).collect()
    }

    fn label(&self, documents: Vec<Vec<String>>) -> Result<Vec<Vec<roles::Role>>> {
        let labelled = self.engine.label(&documents, &self.settings, &*self.watch)?;
        let labels: Arc<[String]> = labelled.labels.into();
        let role = |(text, role): (String, irac_classify::roles::Role)| {
            Ok(roles::Role {
                label: role.label,
                probability: role.probability,
                is_corrected: role.is_corrected,
                examples: role
                    .examples
                    .into_iter()
                    .map(|example| roles::Example { label: example.label, text: example.text })
                    .collect(),
                subject: self.number(Subject::Sentence { text, labels: labels.clone() })?,
            })
        };
        let documents = documents.into_iter().zip(labelled.roles);
        documents.map(|(texts, roles)| texts.into_iter().zip(roles).map(role).collect()).collect()
    }

    fn classify(&self, model: &str, documents: Vec<Vec<String>>) -> Result<Vec<Vec<Guess>>> {
        let own = self.origin.file().map(|file| file.with_file_name(MODELS).join(model));
        let folder = self.settings.models.get(model).cloned().or(own).filter(|folder| {
            irac_classify::Task::of(folder)
                .is_ok_and(|task| task == Some(irac_classify::Task::Roles))
        });
        let folder = folder.with_context(|| {
            format!(
                "the plugin {} needs a model called {model}: make one with `irac train roles`, and give its folder under [models] in {}",
                self.plugin,
                self.engine.home.settings_file.display()
            )
        })?;
        let labelled = self.engine.classify(
            &folder.to_string_lossy(),
            &documents,
            &self.settings,
            &*self.watch,
        )?;
        let guess = |role: irac_classify::roles::Role| Guess {
            label: role.label,
            probability: role.probability,
        };
        Ok(labelled.into_iter().map(|roles| roles.into_iter().map(guess).collect()).collect())
    }

    fn sources(&self) -> Result<Option<Vec<Source>>> {
        self.with_authorities(|all| Ok(all.sources()))
    }

    fn read(&self, source: u32, first: u32, count: u32) -> Result<Vec<Paragraph>> {
        Ok(self.with_authorities(|all| all.read(source, first, count))?.unwrap_or_default())
    }

    fn search(&self, query: &str, limit: u32) -> Result<Vec<Hit>> {
        Ok(self.with_authorities(|all| all.search(query, limit))?.unwrap_or_default())
    }

    fn setting(&self, name: &str) -> Option<Value> {
        self.values.get(name).cloned()
    }

    fn log(&self, message: &str) {
        if matches!(self.origin, Origin::Developed(_)) {
            self.watch.log(&format!("{}: {message}", self.plugin));
        }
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

fn judgement(judgement: Judgement, subject: u32) -> wit::Judgement {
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
        is_corrected: judgement.is_corrected,
        subject,
    }
}
