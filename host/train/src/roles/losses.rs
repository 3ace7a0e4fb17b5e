//! The task loss, and the paper's losses on the vectors in context, in which two vectors'
//! similarity is the sigmoid of their cosine.

use burn::tensor::{
    Tensor,
    activation::{log_sigmoid, log_softmax, relu, sigmoid},
};
use irac_classify::roles::{algebra::runs, crf};
use itertools::Itertools;
use ndarray::{Array2, s};

use crate::tensors::{plain, tensor, values};

/// Prototypes of one label may be this alike, as a cosine, at no cost.
const ALLOWED_LIKENESS: f32 = 0.3;

/// A constant beside `like`.
fn table(like: &Tensor<2>, value: impl Fn(usize, usize) -> f32) -> Tensor<2> {
    let [rows, columns] = like.dims();
    let values = (0..rows).cartesian_product(0..columns).map(|(row, column)| value(row, column));
    tensor(values.collect(), [rows, columns], &like.clone().without_autodiff().device())
}

/// 0 if no weight is above 0.
fn weighted_mean(terms: Tensor<2>, weight: impl Fn(usize, usize) -> f32) -> Tensor<1> {
    let weights = table(&terms, weight);
    (terms * weights.clone()).sum() / weights.sum().clamp_min(1e-9)
}

fn cosines(left: Tensor<2>, right: Tensor<2>) -> Tensor<2> {
    let unit = |rows: Tensor<2>| rows.clone() / (rows.square().sum_dim(1) + 1e-12).sqrt();
    unit(left).matmul(unit(right).transpose())
}

pub fn cross_entropy(scores: Tensor<2>, labels: &[usize]) -> Tensor<1> {
    weighted_mean(log_softmax(scores, 1).neg(), |row, label| f32::from(labels[row] == label))
}

/// The negative log-likelihood of the labels, for each sentence. The forward-backward algorithm gives
/// its gradient outright, so the result is a linear function with that value and that gradient.
pub fn crf(
    scores: Tensor<2>,
    transitions: Tensor<2>,
    labels: &[usize],
    lengths: &[usize],
) -> Tensor<1> {
    let (emitted, steps) = (plain(scores.clone()), plain(transitions.clone()));
    let mut score_slopes = Array2::<f64>::zeros(emitted.raw_dim());
    let (mut step_slopes, mut loss) = (Array2::<f64>::zeros(steps.raw_dim()), 0.0);
    for rows in runs(lengths) {
        let posterior = crf::posterior(emitted.slice(s![rows.clone(), ..]), steps.view());
        score_slopes.slice_mut(s![rows.clone(), ..]).assign(&posterior.marginals);
        step_slopes += &posterior.transitions;
        loss += posterior.log_partition;
        for row in rows.clone() {
            score_slopes[[row, labels[row]]] -= 1.0;
            loss -= f64::from(emitted[[row, labels[row]]]);
        }
        for step in labels[rows].iter().copied().tuple_windows::<(_, _)>() {
            step_slopes[step] -= 1.0;
            loss -= f64::from(steps[step]);
        }
    }
    let pull = |input: Tensor<2>, slopes: Array2<f64>| {
        let slopes = table(&input, |row, column| slopes[[row, column]] as f32);
        ((input.clone() - input.without_autodiff()) * slopes).sum()
    };
    (pull(scores, score_slopes) + pull(transitions, step_slopes) + loss) / labels.len() as f64
}

/// `others` are the `anchors` and then the memory bank, and `labels` are theirs. `closeness` weighs each
/// pair that shares a label.
pub fn contrastive(
    anchors: Tensor<2>,
    others: Tensor<2>,
    labels: &[usize],
    closeness: impl Fn(usize, usize) -> f32,
) -> Tensor<1> {
    let similarities = sigmoid(cosines(anchors, others));
    let not_itself = table(&similarities, |anchor, other| if anchor == other { -1e4 } else { 0.0 });
    weighted_mean(log_softmax(similarities + not_itself, 1).neg(), |anchor, other| {
        if anchor != other && labels[anchor] == labels[other] {
            closeness(anchor, other)
        } else {
            0.0
        }
    })
}

/// One over the distance within a document. Any other pair counts as farther than all of those.
/// `places` are the anchors' documents and their numbers there.
pub fn discourse_closeness(places: &[(usize, usize)]) -> impl Fn(usize, usize) -> f32 {
    let distance = |a: usize, b: usize| {
        let (a, b) = (places[a], places.get(b)?);
        (a.0 == b.0).then(|| a.1.abs_diff(b.1))
    };
    let farthest = (0..places.len()).array_combinations().filter_map(|[a, b]| distance(a, b)).max();
    let beyond = farthest.unwrap_or(0) + 1;
    move |anchor, other| 1.0 / distance(anchor, other).unwrap_or(beyond).max(1) as f32
}

/// Both views. `prototypes` hold `count` rows for each label in turn, and a sample belongs to the
/// nearest of its label's.
pub fn prototypical(
    samples: Tensor<2>,
    prototypes: Tensor<2>,
    count: usize,
    labels: &[usize],
) -> [Tensor<1>; 2] {
    let (total, cosines) = (prototypes.dims()[0], cosines(samples, prototypes));
    let known = values(cosines.clone().without_autodiff());
    let nearest = labels.iter().zip(known.chunks(total)).map(|(&label, cosines)| {
        let own = cosines[label * count..][..count].iter();
        label * count + own.position_max_by(|a, b| a.total_cmp(b)).unwrap_or(0)
    });
    let owners = nearest.collect_vec();
    let (members, of_label) = (owners.iter().copied().counts(), labels.iter().copied().counts());
    let belongs = |sample: usize, prototype: usize| f32::from(owners[sample] == prototype);
    let is_foreign =
        |sample: usize, prototype: usize| f32::from(labels[sample] != prototype / count);
    let (pull, push) = (log_sigmoid(cosines.clone()).neg(), log_sigmoid(cosines.neg()).neg());

    // Every prototype counts alike in its view, however rare its label, and every sample in its own.
    let per_member =
        |sample, prototype| belongs(sample, prototype) / members[&owners[sample]] as f32;
    let per_stranger = |sample, prototype| {
        let strangers = labels.len() - of_label.get(&(prototype / count)).unwrap_or(&0);
        is_foreign(sample, prototype) / strangers.max(1) as f32
    };
    [
        weighted_mean(pull.clone(), per_member) + weighted_mean(push.clone(), per_stranger),
        weighted_mean(pull, belongs) + weighted_mean(push, is_foreign),
    ]
}

/// Keeps one label's prototypes apart.
pub fn diversity(prototypes: Tensor<2>, count: usize) -> Tensor<1> {
    let excess = relu(cosines(prototypes.clone(), prototypes) - ALLOWED_LIKENESS);
    weighted_mean(excess, |a, b| f32::from(a != b && a / count == b / count))
}

#[cfg(test)]
mod tests {
    use burn::tensor::Device;
    use irac_encoder::cosine;

    use super::*;

    /// Unit vectors at these angles, in degrees.
    fn at(angles: &[f32]) -> Tensor<2> {
        let values =
            angles.iter().flat_map(|angle| [angle.to_radians().cos(), angle.to_radians().sin()]);
        tensor(values.collect(), [angles.len(), 2], &Device::flex())
    }

    /// How much nearer, as a cosine, one step of `loss` brings each pair of vectors.
    fn approach(
        angles: &[f32],
        loss: impl Fn(Tensor<2>) -> Tensor<1>,
    ) -> impl Fn(usize, usize) -> f32 {
        let leaf = at(angles).autodiff().require_grad();
        let gradient = leaf.grad(&loss(leaf.clone()).backward()).unwrap();
        let (before, after) = (values(at(angles)), values(at(angles) - gradient * 0.1));
        move |a, b| {
            let of = |rows: &[f32]| cosine(&rows[2 * a..][..2], &rows[2 * b..][..2]);
            of(&after) - of(&before)
        }
    }

    #[test]
    fn contrast_joins_a_label_and_parts_two() {
        let nearer = approach(&[0.0, 50.0, 110.0, 160.0], |all| {
            contrastive(all.clone(), all, &[0, 0, 1, 1], |_, _| 1.0)
        });
        assert!(nearer(0, 1) > 0.0 && nearer(2, 3) > 0.0 && nearer(1, 2) < 0.0);
    }

    #[test]
    fn contrast_of_three_vectors_matches_its_formula() {
        let all = at(&[0.0, 60.0, 180.0]);
        let weight = |cosine: f32| (1.0 / (1.0 + (-cosine).exp())).exp();
        let anchor = |negative| -(weight(0.5) / (weight(0.5) + weight(negative))).ln();
        let found = values(contrastive(all.clone(), all, &[0, 0, 1], |_, _| 1.0))[0];
        assert!((found - (anchor(-1.0) + anchor(-0.5)) / 2.0).abs() < 1e-6);
    }

    #[test]
    fn a_memory_bank_gives_a_lone_sample_its_positives_and_does_not_move() {
        let nearer = approach(&[0.0, 60.0, -60.0], |all| {
            let (anchor, bank) = (all.clone().narrow(0, 0, 1), all.narrow(0, 1, 2).detach());
            contrastive(anchor.clone(), Tensor::cat(vec![anchor, bank], 0), &[0, 0, 1], |_, _| 1.0)
        });
        assert!(nearer(0, 1) > 0.0 && nearer(0, 2) < 0.0 && nearer(1, 2) == 0.0);
    }

    #[test]
    fn discourse_pulls_hardest_on_the_next_sentence() {
        let places = [(0, 5), (0, 6), (0, 25), (1, 5)];
        let closeness = discourse_closeness(&places);
        assert_eq!(
            [1, 2, 3, 4].map(|other| closeness(0, other)),
            [1.0, 1.0 / 20.0, 1.0 / 21.0, 1.0 / 21.0]
        );
        let nearer = approach(&[0.0, 50.0, -50.0, 180.0], |all| {
            contrastive(all.clone(), all, &[0, 0, 0, 1], &closeness)
        });
        assert!(nearer(0, 1) > 0.0 && nearer(0, 1) > nearer(0, 2));
    }

    #[test]
    fn each_view_joins_a_sample_and_its_prototype_and_parts_it_from_another() {
        for view in 0..2 {
            let nearer = approach(&[40.0, 140.0, 0.0, 180.0], |all| {
                prototypical(all.clone().narrow(0, 0, 2), all.narrow(0, 2, 2), 1, &[0, 1])[view]
                    .clone()
            });
            assert!(nearer(0, 2) > 0.0 && nearer(1, 3) > 0.0 && nearer(0, 3) < 0.0, "view {view}");
        }
    }

    #[test]
    fn a_sample_goes_to_the_nearest_of_its_labels_prototypes() {
        let nearer = approach(&[0.0, 30.0, -80.0], |all| {
            prototypical(all.clone().narrow(0, 0, 1), all.narrow(0, 1, 2), 2, &[0])[1].clone()
        });
        assert!(nearer(0, 1) > 0.0 && nearer(0, 2) < 0.0);
    }

    #[test]
    fn diversity_parts_the_prototypes_of_one_label_only() {
        let nearer = approach(&[0.0, 20.0, 10.0, 130.0], |all| diversity(all, 2));
        assert!(nearer(0, 1) < 0.0 && nearer(2, 3) == 0.0);
    }

    #[test]
    fn a_crf_with_no_preferences_is_cross_entropy_and_a_step_learns_a_transition() {
        let (scores, labels) = (at(&[10.0, 100.0, 200.0]).autodiff().require_grad(), [0, 1, 1]);
        let transitions = Tensor::<2>::zeros([2, 2], &Device::flex()).autodiff().require_grad();
        let losses = [
            crf(scores.clone(), transitions.clone(), &labels, &[2, 1]),
            cross_entropy(scores.clone(), &labels),
        ];
        let [(chain, gradients), (single, expected)] =
            losses.map(|loss| (values(loss.clone())[0], loss.backward()));
        let gaps = values(scores.grad(&gradients).unwrap() - scores.grad(&expected).unwrap());
        assert!((chain - single).abs() < 1e-6 && gaps.iter().all(|gap| gap.abs() < 1e-6));
        let rises =
            values(transitions.grad(&gradients).unwrap()).into_iter().map(|slope| slope < 0.0);
        assert_eq!(rises.collect_vec(), [false, true, false, false]);
    }
}
