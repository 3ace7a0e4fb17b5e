//! What dev decides once a head is trained: its temperature, and the neighbours' part.

use irac_classify::roles::{
    Datastore, LabelledText, Mix, Neighbourhood, Role,
    algebra::{Matrix, best_guess, softmax},
};
use itertools::Itertools;

use super::corpus::label_index;
use crate::{Figures, Scores, metrics};

const KS: [usize; 6] = [8, 16, 32, 64, 128, 256];
/// Similarities lie between 0.27 and 0.73, so only a low temperature tells them apart.
const VOTE_TEMPERATURES: [f32; 4] = [0.003, 0.01, 0.03, 0.1];

pub fn figures(probabilities: &[Vec<f32>], labels: &[usize]) -> Figures {
    let rows = || probabilities.iter().zip(labels.iter().copied());
    let pairs = rows().map(|(row, label)| (best_guess(row), label)).collect_vec();
    let loss: f64 = rows().map(|(row, label)| -(f64::from(row[label]) + 1e-12).ln()).sum();
    Figures {
        macro_f1: metrics::macro_f1(&pairs),
        accuracy: metrics::accuracy(&pairs),
        loss: loss / labels.len() as f64,
    }
}

/// Of `roles` against the `truth`, which may have labels that the model lacks.
pub fn scores<'a>(
    model_labels: &[String],
    roles: &[Role],
    truth: impl Iterator<Item = &'a LabelledText>,
) -> Scores {
    let mut names = model_labels.to_vec();
    let mut index = |label: &str| {
        label_index(&names, label).unwrap_or_else(|| {
            names.push(label.into());
            names.len() - 1
        })
    };
    let pairs = roles
        .iter()
        .zip(truth)
        .map(|(role, truth)| (index(&role.label), index(&truth.label)))
        .collect_vec();
    let claims = roles
        .iter()
        .zip(&pairs)
        .map(|(role, (guess, truth))| (role.probability.into(), guess == truth));
    Scores::new(&names, &pairs, &claims.collect_vec())
}

/// The one with the lowest loss. It never sharpens by much, since dev may be small and all right.
pub fn temperature(probabilities: &[Vec<f32>], labels: &[usize]) -> f32 {
    let loss = |temperature: f32| {
        let logits = probabilities
            .iter()
            .map(|row| row.iter().map(|share| share.max(1e-30).ln() / temperature).collect_vec());
        figures(&logits.update(|row| softmax(row)).collect_vec(), labels).loss
    };
    let tried = (-2..=20)
        .map(|step| 1.1_f32.powi(step))
        .map(|temperature| (temperature, loss(temperature)));
    tried.min_by(|a, b| a.1.total_cmp(&b.1)).map_or(1.0, |best| best.0)
}

/// The λ, k and temperature with the highest macro-F1 on dev. Among equals, the head keeps most.
pub fn mix(
    method: Neighbourhood,
    train: &Datastore,
    (vectors, head): &(Matrix, Vec<Vec<f32>>),
    labels: &[usize],
) -> Option<Mix> {
    let ks = match method {
        Neighbourhood::None => return None,
        Neighbourhood::SinglePrototype => &[1][..],
        Neighbourhood::Nearest | Neighbourhood::MultiplePrototypes => &KS,
    };
    let mut tried = Vec::new();
    for &k in ks {
        let untuned = Mix { method, lambda: 1.0, k, temperature: 1.0 };
        let store = train.for_mix(&untuned);
        let nearest = store.nearest(vectors.view(), untuned.voters());
        for temperature in VOTE_TEMPERATURES {
            let voting = Mix { temperature, ..untuned };
            let votes = nearest
                .iter()
                .map(|nearest| voting.vote(&store, nearest, head[0].len()))
                .collect_vec();
            for tenths in 0..=10_u8 {
                let mix = Mix { lambda: f32::from(tenths) / 10.0, ..voting };
                let blended = head.iter().zip(&votes).map(|(head, votes)| mix.blend(head, votes));
                tried.push((figures(&blended.collect_vec(), labels).macro_f1, mix));
            }
        }
    }
    let best = tried
        .into_iter()
        .max_by(|a, b| a.0.total_cmp(&b.0).then(a.1.lambda.total_cmp(&b.1.lambda)));
    best.map(|(_, mix)| mix)
}
