//! A role head in training.

use std::{cell::RefCell, sync::Arc};

use anyhow::Result;
use burn::tensor::{Device, Tensor};
use irac_classify::roles::{
    Features, Head, Scales, Tilt,
    algebra::{Algebra, Matrix, Plain},
};
use itertools::Itertools;
use rayon::prelude::*;

use super::{Contrast, RoleRecipe, algebra::Tracked, losses, tuning};
use crate::{
    Figures, Learner, Schedule,
    tensors::{Parameters, plain, tensor},
};

const PROTOTYPES: &str = "prototypes";
/// With a label's number. The bank lives among the parameters so that a run resumes with it.
const BANK: &str = "bank.";

#[derive(Clone)]
pub struct Sample {
    pub features: Arc<Features>,
    pub label: usize,
    pub document: usize,
    /// Its number in its document, and that document's length.
    pub place: (usize, usize),
}

/// Runs of sentences, each read in its own context.
pub type Passages = Vec<Vec<Sample>>;

pub struct RoleNetwork {
    head: Head,
    pub scales: Scales,
    pub tilt: Tilt,
    parameters: Parameters,
    device: Device,
}

impl RoleNetwork {
    pub fn new(
        recipe: &RoleRecipe,
        train: &[Passages],
        (width, labels): (usize, usize),
        device: &Device,
    ) -> Self {
        let samples = train.iter().flatten().flatten();
        let scales =
            Scales::fit(&samples.clone().map(|sample| &*sample.features).collect_vec(), width);
        let counts = samples.map(|sample| sample.label).counts();
        let offset =
            |label| -recipe.balance as f32 * (*counts.get(&label).unwrap_or(&0) as f32 + 1.0).ln();
        let mut shapes = recipe.head.shapes(width, labels);
        let prototypes = [labels * recipe.prototype_count(), recipe.head.widths(width)[2]];
        shapes.extend((prototypes[0] > 0).then(|| (PROTOTYPES.into(), prototypes)));
        let mut random = fastrand::Rng::with_seed(recipe.schedule.seed.into());
        let start = |(name, [rows, columns]): (String, [usize; 2])| {
            let spread = match name.rsplit('.').next() {
                Some("weight" | "recurrent" | "queries") => (rows as f32).sqrt().recip(),
                Some(PROTOTYPES) => 0.1,
                _ => 0.0,
            };
            let values = (0..rows * columns).map(|_| (2.0 * random.f32() - 1.0) * spread);
            (name, tensor(values.collect(), [rows, columns], device))
        };
        Self {
            head: recipe.head.clone(),
            scales,
            tilt: Tilt { offsets: (0..labels).map(offset).collect(), temperature: 1.0 },
            parameters: shapes.into_iter().map(start).collect(),
            device: device.clone(),
        }
    }

    /// What labelling needs of it.
    pub fn plain(&self) -> Plain {
        let served = self
            .parameters
            .iter()
            .filter(|(name, _)| *name != PROTOTYPES && !name.starts_with(BANK));
        Plain(served.map(|(name, parameter)| (name.clone(), plain(parameter.clone()))).collect())
    }

    /// The vectors in context, and the scores.
    fn forward<A: Algebra>(
        &self,
        ops: &A,
        samples: &[&Sample],
        lengths: &[usize],
    ) -> [A::Matrix; 2] {
        let features = samples.iter().map(|sample| &*sample.features).collect_vec();
        let (own, word_scores) = self.head.alone(ops, &self.scales, &features);
        let vectors = self.head.in_context(
            ops,
            own,
            lengths,
            &samples.iter().map(|sample| sample.place).collect_vec(),
        );
        [vectors.clone(), self.head.scores(ops, vectors, word_scores)]
    }

    /// As it will be served: each sentence's vector in context, and its probabilities.
    pub fn read(&self, examples: &[Passages]) -> (Matrix, Vec<Vec<f32>>) {
        let ops = self.plain();
        let read = examples.par_iter().map(|passages| {
            let lengths = passages.iter().map(Vec::len).collect_vec();
            let [vectors, scores] =
                self.forward(&ops, &passages.iter().flatten().collect_vec(), &lengths);
            (
                vectors,
                self.tilt.probabilities(&scores, self.head.transitions(&ops).as_ref(), &lengths),
            )
        });
        let (vectors, probabilities): (Vec<_>, Vec<_>) = read.unzip();
        (ops.join(vectors, 0), probabilities.concat())
    }

    fn contrast(
        &mut self,
        vectors: Tensor<2>,
        samples: &[&Sample],
        recipe: &RoleRecipe,
    ) -> Tensor<1> {
        let (mut others, mut labels) = (vec![vectors.clone()], labels_of(samples.iter().copied()));
        for label in (0..self.tilt.offsets.len()).filter(|_| recipe.memory_bank > 0) {
            let name = format!("{BANK}{label}");
            let mut queue = self.parameters.remove(&name).into_iter().collect_vec();
            labels.extend(queue.iter().flat_map(|kept| vec![label; kept.dims()[0]]));
            others.extend(queue.clone());
            let own = samples.iter().positions(|sample| sample.label == label);
            queue.extend(own.map(|row| vectors.clone().without_autodiff().narrow(0, row, 1)));
            if !queue.is_empty() {
                let queue = Tensor::cat(queue, 0);
                let (rows, kept) = (queue.dims()[0], queue.dims()[0].min(recipe.memory_bank));
                self.parameters.insert(name, queue.narrow(0, rows - kept, kept));
            }
        }
        let places = samples.iter().map(|sample| (sample.document, sample.place.0)).collect_vec();
        let closeness =
            (recipe.contrast == Contrast::Discourse).then(|| losses::discourse_closeness(&places));
        let weight =
            |anchor, other| closeness.as_ref().map_or(1.0, |closeness| closeness(anchor, other));
        losses::contrastive(vectors, Tensor::cat(others, 0), &labels, weight)
    }
}

pub fn labels_of<'a>(samples: impl Iterator<Item = &'a Sample>) -> Vec<usize> {
    samples.map(|sample| sample.label).collect()
}

impl Learner for RoleNetwork {
    type Example = Passages;
    type Recipe = RoleRecipe;

    fn schedule(recipe: &RoleRecipe) -> Schedule {
        recipe.schedule.clone()
    }

    fn work(example: &Passages) -> usize {
        example.iter().map(Vec::len).sum()
    }

    fn device(&self) -> &Device {
        &self.device
    }

    fn parameters(&mut self) -> &mut Parameters {
        &mut self.parameters
    }

    fn study(
        &mut self,
        batch: &[&Passages],
        recipe: &RoleRecipe,
        random: &mut fastrand::Rng,
    ) -> Result<(f32, Parameters)> {
        let passages = batch.iter().copied().flatten();
        let (lengths, samples) =
            (passages.clone().map(Vec::len).collect_vec(), passages.flatten().collect_vec());
        let labels = labels_of(samples.iter().copied());
        let trained = self.parameters.iter().filter(|(name, _)| !name.starts_with(BANK));
        let leaves: Parameters = trained
            .map(|(name, parameter)| (name.clone(), parameter.clone().autodiff().require_grad()))
            .collect();
        let ops =
            Tracked { leaves: &leaves, device: &self.device, recipe, random: RefCell::new(random) };
        let [vectors, scores] = self.forward(&ops, &samples, &lengths);
        let task = match self.head.transitions(&ops) {
            Some(transitions) => losses::crf(scores, transitions, &labels, &lengths),
            None => losses::cross_entropy(scores, &labels),
        };

        let mut auxiliary = Vec::new();
        if let Some(prototypes) = leaves.get(PROTOTYPES) {
            let count = recipe.prototype_count();
            auxiliary.extend(losses::prototypical(
                vectors.clone(),
                prototypes.clone(),
                count,
                &labels,
            ));
            auxiliary.push(losses::diversity(prototypes.clone(), count));
        }
        if recipe.contrast != Contrast::None {
            auxiliary.push(self.contrast(vectors, &samples, recipe));
        }
        let loss =
            auxiliary.into_iter().fold(task, |sum, term| sum + term * recipe.auxiliary_weight);
        let mut gradients = loss.backward();
        let gradients = leaves
            .into_iter()
            .filter_map(|(name, leaf)| Some((name, leaf.grad_remove(&mut gradients)?)));
        Ok((crate::tensors::values(loss)[0], gradients.collect()))
    }

    fn figures(&self, examples: &[Passages]) -> Result<Figures> {
        Ok(tuning::figures(&self.read(examples).1, &labels_of(examples.iter().flatten().flatten())))
    }
}

#[cfg(test)]
mod tests {
    use half::f16;

    use super::*;
    use crate::tensors::values;

    const WIDTH: usize = 6;

    fn network(changes: &str) -> (RoleNetwork, RoleRecipe, Passages) {
        let text = format!("width = 4\ndropout = 0.0\ninput-dropout = 0.0\n{changes}");
        let (recipe, mut random) =
            (RoleRecipe::new(&text, toml::Table::new()).unwrap(), fastrand::Rng::with_seed(1));
        let mut sample = |document, at: usize| {
            let rows = if changes.contains("attention") { 1 + at % 3 } else { 1 };
            let states = (0..rows * WIDTH).map(|_| f16::from_f32(random.f32())).collect();
            let features =
                Features { states, ..Features::of_spelling(["We affirm.", "Is it so?"][at % 2]) };
            Sample { features: features.into(), label: at % 3, document, place: (at, 5) }
        };
        let passages =
            [5, 2, 1].map(|length| (0..length).map(|at| sample(length, at)).collect()).to_vec();
        let mut network =
            RoleNetwork::new(&recipe, std::slice::from_ref(&passages), (WIDTH, 3), &Device::flex());
        for parameter in network.parameters.values_mut() {
            let noise = (0..parameter.shape().num_elements()).map(|_| 0.04 * (random.f32() - 0.5));
            *parameter =
                parameter.clone() + tensor(noise.collect(), parameter.dims(), &Device::flex());
        }
        (network, recipe, passages)
    }

    const ARCHITECTURES: [&str; 3] = [
        "",
        "pooling = 'attention'\nshortcut = false\ncues = false\ncontrast = 'discourse'",
        "context = 'none'\noutput = 'linear'\nprototypes = 'single'",
    ];

    #[test]
    fn training_and_labelling_compute_the_same_scores() {
        for changes in ARCHITECTURES {
            let (network, recipe, passages) = network(changes);
            let (samples, random) =
                (passages.iter().flatten().collect_vec(), &mut fastrand::Rng::new());
            let ops = Tracked {
                leaves: &network.parameters,
                device: &network.device,
                recipe: &recipe,
                random: random.into(),
            };
            let [_, trained] = network.forward(&ops, &samples, &[5, 2, 1]);
            let [_, served] = network.forward(&network.plain(), &samples, &[5, 2, 1]);
            assert!(
                values(trained).iter().zip_eq(served).all(|(a, b)| (a - b).abs() < 1e-5),
                "{changes}"
            );
        }
    }

    #[test]
    fn gradients_agree_with_finite_differences() {
        const STEP: f32 = 1e-3;
        for changes in ARCHITECTURES {
            let (mut network, recipe, passages) = network(changes);
            let study = |network: &mut RoleNetwork| {
                network.study(&[&passages], &recipe, &mut fastrand::Rng::new()).unwrap()
            };
            let (_, gradients) = study(&mut network);
            assert!(gradients.keys().eq(network.parameters.keys()));
            for (name, gradient) in gradients {
                let (start, slope) = (
                    network.parameters[&name].clone(),
                    values(gradient.clone().square().sum())[0].sqrt(),
                );
                let [ahead, behind, _] = [STEP, -STEP, 0.0].map(|distance| {
                    network.parameters.insert(
                        name.clone(),
                        start.clone() + gradient.clone() * (distance / slope.max(1e-12)),
                    );
                    study(&mut network).0
                });
                let measured = (ahead - behind) / (2.0 * STEP);
                assert!(
                    (measured - slope).abs() <= 0.05 * slope + 1e-3,
                    "{changes} {name}: {measured} against {slope}"
                );
            }
        }
    }

    #[test]
    fn the_bank_keeps_each_labels_newest_vectors() {
        let (mut network, recipe, passages) = network("contrast = 'plain'\nmemory-bank = 3");
        let (vectors, _) = network.read(std::slice::from_ref(&passages));
        for _ in 0..2 {
            network.study(&[&passages], &recipe, &mut fastrand::Rng::new()).unwrap();
        }
        for (bank, rows) in [("bank.0", &[3, 5, 7][..]), ("bank.2", &[2, 2])] {
            let kept = values(network.parameters[bank].clone());
            let expected = Plain::default().pick_rows(&vectors, rows);
            assert!(kept.iter().zip_eq(expected).all(|(a, b)| (a - b).abs() < 1e-5), "{bank}");
        }
    }
}
