//! Labelled sentences after the frozen encoder, at the depth that serves them.

use std::{collections::HashMap, sync::Arc};

use anyhow::{Context, Result};
use irac_classify::roles::{Encoding, Features, Manifest, Pooling, SentenceEncoder};
use irac_encoder::{Checkpoint, Precision, cosine};
use itertools::Itertools;

use super::{
    Corpus, RoleRecipe, RoleTraining,
    corpus::{label_index, label_names},
    network::{Passages, RoleNetwork, Sample},
};
use crate::{Event, Fit, Learner, Observer, fit::State};

/// More layers have to cut the dev loss by this share to be worth their time.
const WORTHWHILE_GAIN: f64 = 0.02;
const INT8_CHECK_SENTENCES: usize = 16;
const INT8_COSINE: f32 = 0.98;
/// Sentences with no context are read this many at a time.
const READ_AT_ONCE: usize = 256;

/// Each document's samples.
pub type Documents = Vec<Vec<Sample>>;

pub struct Prepared {
    pub encoding: Encoding,
    pub encoder_digest: String,
    pub labels: Vec<String>,
    /// Of a row of states.
    pub width: usize,
    /// Training, dev and any more.
    pub sets: Vec<Documents>,
}

/// Cuts documents into passages of at most `longest`, and gathers short ones up to `size`.
fn gathered<'a>(
    documents: impl Iterator<Item = &'a Vec<Sample>>,
    longest: usize,
    size: usize,
) -> Vec<Passages> {
    let mut examples: Vec<Passages> = Vec::new();
    for passage in
        documents.flat_map(|all| all.chunks(all.len().div_ceil(all.len().div_ceil(longest))))
    {
        match examples.last_mut().filter(|last| RoleNetwork::work(last) + passage.len() <= size) {
            Some(last) => last.push(passage.into()),
            None => examples.push(vec![passage.into()]),
        }
    }
    examples
}

/// Whole documents, in order.
pub fn to_read<'a>(documents: impl IntoIterator<Item = &'a Vec<Sample>>) -> Vec<Passages> {
    gathered(documents.into_iter(), usize::MAX, READ_AT_ONCE)
}

/// Shuffled first, because a file of lone sentences may be sorted by label.
pub fn to_learn<'a>(
    documents: impl IntoIterator<Item = &'a Vec<Sample>>,
    recipe: &RoleRecipe,
) -> Vec<Passages> {
    let mut documents = documents.into_iter().collect_vec();
    fastrand::Rng::with_seed(recipe.schedule.seed.into()).shuffle(&mut documents);
    // A small set gets small batches, and so enough steps.
    let sentences: usize = documents.iter().map(|document| document.len()).sum();
    gathered(documents.into_iter(), recipe.passage, recipe.passage.min(sentences / 64))
}

/// Passes on only interruptions, for fits that the user need not follow.
pub struct Quiet<'a>(pub &'a dyn Observer, pub &'static str);

impl Observer for Quiet<'_> {
    fn on(&self, event: Event) {
        if let Event::Step { step, steps, .. } = event {
            self.0.on(Event::Working(self.1, step, steps));
        }
    }

    fn is_interrupted(&self) -> bool {
        self.0.is_interrupted()
    }
}

impl RoleTraining<'_> {
    pub(super) fn prepare(&self, test: Option<&Corpus>) -> Result<Prepared> {
        let (recipe, corpora) = (
            self.recipe,
            [&self.split.train, &self.split.dev].into_iter().chain(test).collect_vec(),
        );
        let checkpoint = Checkpoint::read(&self.base.folder)
            .with_context(|| format!("cannot train from {}", self.base.name))?;
        let depths =
            recipe.layers.iter().map(|&layers| layers.min(checkpoint.config.num_hidden_layers));
        let mut depths = depths.sorted().dedup().collect_vec();
        if recipe.head.pooling == Pooling::Attention {
            // Every token's states at several depths would not fit in memory.
            depths.drain(..depths.len() - 1);
        }
        let texts = corpora
            .iter()
            .flat_map(|corpus| corpus.sentences())
            .map(|sentence| sentence.text.as_str())
            .collect_vec();
        let mut encoding = Encoding {
            layers: depths[depths.len() - 1],
            max_tokens: recipe.max_tokens,
            pooling: recipe.head.pooling,
            abridged: recipe.head.cues,
            allows_int8: true,
        };
        if let Some(remembered) = self.remembered {
            (encoding, depths) = (remembered.encoding, vec![remembered.encoding.layers]);
        }
        let mut encoder = self.encoder(&encoding, &depths)?;
        if self.machine.inference.precision() == Precision::Int8 && self.remembered.is_none() {
            let float = Encoding { allows_int8: false, ..encoding };
            let exact = self.encoder(&float, &depths)?;
            if !self.agree([&encoder, &exact], &texts)? {
                (encoder, encoding) = (exact, float);
            }
        }
        let known =
            |text: &str| self.remembered.and_then(|remembered| remembered.features.get(text));
        let new = texts.iter().copied().filter(|text| known(text).is_none()).unique().collect_vec();
        let new: HashMap<_, _> =
            new.iter().copied().zip(self.encode(&encoder, &new, "Running the encoder")?).collect();
        let features = texts
            .iter()
            .map(|text| known(text).map_or_else(|| &new[text][..], std::slice::from_ref))
            .collect_vec();
        drop(encoder);

        let (labels, width) = (
            label_names(corpora[..2].iter().copied()),
            encoding.pooling.width(checkpoint.config.hidden_size),
        );
        let encoder_digest = Manifest::digest(&checkpoint)?;
        let at_depth = |(tap, &layers): (usize, &usize)| -> Result<Prepared> {
            let (mut features, mut numbers) = (features.iter().map(|taps| taps[tap].clone()), 0..);
            let mut set = |corpus: &&Corpus| -> Result<Documents> {
                let documents =
                    corpus.documents.iter().zip(&mut numbers).map(|(sentences, document)| {
                        let samples = sentences.iter().zip(&mut features).enumerate().map(
                            |(at, (sentence, features))| {
                                let label =
                                    label_index(&labels, &sentence.label).with_context(|| {
                                        format!("the training data has no label {}", sentence.label)
                                    })?;
                                Ok(Sample {
                                    features,
                                    label,
                                    document,
                                    place: (at, sentences.len()),
                                })
                            },
                        );
                        samples.collect()
                    });
                documents.collect()
            };
            let sets = corpora.iter().map(&mut set).try_collect()?;
            Ok(Prepared {
                encoding: Encoding { layers, ..encoding },
                encoder_digest: encoder_digest.clone(),
                labels: labels.clone(),
                width,
                sets,
            })
        };
        self.shallowest_that_serves(depths.iter().enumerate().map(at_depth).try_collect()?)
    }

    fn encoder(&self, encoding: &Encoding, taps: &[usize]) -> Result<SentenceEncoder> {
        SentenceEncoder::load(
            self.machine.runtime,
            self.machine.inference,
            &self.base.folder,
            encoding,
            taps,
        )
    }

    /// By text, then by tap.
    fn encode(
        &self,
        encoder: &SentenceEncoder,
        texts: &[&str],
        what: &'static str,
    ) -> Result<Vec<Vec<Arc<Features>>>> {
        let (mut features, mut done) = (vec![Vec::new(); texts.len()], 0);
        let total = texts.iter().map(|text| text.len()).sum();
        encoder.encode(texts, |at, taps| {
            features[at] = taps.into_iter().map(Arc::new).collect();
            done += texts[at].len();
            self.observer.working(what, done, total)
        })?;
        Ok(features)
    }

    fn agree(&self, encoders: [&SentenceEncoder; 2], texts: &[&str]) -> Result<bool> {
        let sample =
            texts.iter().copied().step_by(texts.len().div_ceil(INT8_CHECK_SENTENCES)).collect_vec();
        let [rough, exact] =
            encoders.map(|encoder| self.encode(encoder, &sample, "Checking int8 against fp32"));
        let states =
            |features: &Features| features.states.iter().map(|value| value.to_f32()).collect_vec();
        let (rough, exact) = (rough?.concat(), exact?.concat());
        Ok(rough.iter().zip(exact).all(|(rough, exact)| {
            exact.states.is_empty() || cosine(&states(rough), &states(&exact)) >= INT8_COSINE
        }))
    }

    fn shallowest_that_serves(&self, mut depths: Vec<Prepared>) -> Result<Prepared> {
        let (recipe, observer) =
            (&self.recipe.probe(), &Quiet(self.observer, "Choosing the depth"));
        let loss = |prepared: &Prepared| -> Result<f64> {
            let train = &to_learn(&prepared.sets[0], recipe);
            let mut network = prepared.network(recipe, train, self.machine);
            Fit { recipe, train, dev: &[], observer }.complete(&mut network, State::default())?;
            Ok(network.figures(&to_read(&prepared.sets[1]))?.loss)
        };
        let losses: Vec<f64> =
            depths.iter().filter(|_| depths.len() > 1).map(loss).try_collect()?;
        let lowest = losses.iter().copied().fold(f64::MAX, f64::min);
        Ok(depths.swap_remove(
            losses.iter().position(|&loss| loss <= lowest * (1.0 + WORTHWHILE_GAIN)).unwrap_or(0),
        ))
    }
}

impl Prepared {
    pub fn network(
        &self,
        recipe: &RoleRecipe,
        train: &[Passages],
        machine: &crate::Machine,
    ) -> RoleNetwork {
        RoleNetwork::new(recipe, train, (self.width, self.labels.len()), &machine.training)
    }
}
