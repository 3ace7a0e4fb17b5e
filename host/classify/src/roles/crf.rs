//! A linear-chain conditional random field, by the forward-backward algorithm.

use ndarray::{Array1, Array2, ArrayView2, Axis};

/// Over all labellings of one passage. Less the true labelling's own counts, these are also the
/// gradient of its negative log-likelihood.
pub struct Posterior {
    pub log_partition: f64,
    /// `[sentences, labels]`.
    pub marginals: Array2<f64>,
    /// `[from, to]`: how often each label is expected to follow each.
    pub transitions: Array2<f64>,
}

/// `scores` are `[sentences, labels]`, and `transitions` are `[from, to]`.
pub fn posterior(scores: ArrayView2<f32>, transitions: ArrayView2<f32>) -> Posterior {
    let (steps, mut log_partition) = (transitions.mapv(|score| f64::from(score).exp()), 0.0);
    let mut weights = scores.mapv(f64::from);
    for mut row in weights.rows_mut() {
        let largest = row.fold(f64::MIN, |largest, &score| largest.max(score));
        row.mapv_inplace(|score| (score - largest).exp());
        log_partition += largest;
    }

    // Each step is scaled to sum to 1, so that a long document does not underflow.
    let (mut forward, mut totals) = (weights.clone(), Vec::new());
    for at in 0..forward.nrows() {
        if at > 0 {
            let arriving = forward.row(at - 1).dot(&steps);
            forward.row_mut(at).zip_mut_with(&arriving, |weight, arriving| *weight *= arriving);
        }
        totals.push(forward.row(at).sum());
        forward.row_mut(at).mapv_inplace(|weight| weight / totals[at]);
    }
    log_partition += totals.iter().map(|total| total.ln()).sum::<f64>();

    let (mut marginals, mut pairs) = (forward.clone(), Array2::zeros(steps.raw_dim()));
    let mut backward = Array1::ones(steps.nrows());
    for at in (1..forward.nrows()).rev() {
        let ahead = backward * weights.row(at) / totals[at];
        pairs += &(&forward.row(at - 1).insert_axis(Axis(1)) * &ahead);
        backward = steps.dot(&ahead);
        marginals.row_mut(at - 1).zip_mut_with(&backward, |share, backward| *share *= backward);
    }
    Posterior { log_partition, marginals, transitions: pairs * steps }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;

    #[test]
    fn agrees_with_summing_over_every_labelling() {
        let mut random = fastrand::Rng::with_seed(3);
        for (sentences, labels) in [(1, 3), (2, 2), (5, 3), (6, 4)] {
            let mut filled =
                |rows| Array2::from_shape_simple_fn((rows, labels), || 6.0 * random.f32() - 3.0);
            let (scores, transitions) = (filled(sentences), filled(labels));
            let mut marginals = Array2::<f64>::zeros((sentences, labels));
            let (mut pairs, mut total) = (Array2::<f64>::zeros((labels, labels)), 0.0);
            for path in (0..sentences).map(|_| 0..labels).multi_cartesian_product() {
                let places = || path.iter().copied().enumerate();
                let steps = || path.iter().copied().tuple_windows::<(_, _)>();
                let terms = places().map(|at| scores[at]).chain(steps().map(|at| transitions[at]));
                let weight = terms.map(f64::from).sum::<f64>().exp();
                places().for_each(|at| marginals[at] += weight);
                steps().for_each(|at| pairs[at] += weight);
                total += weight;
            }
            let found = posterior(scores.view(), transitions.view());
            let gaps = [found.marginals - marginals / total, found.transitions - pairs / total];
            assert!((found.log_partition - total.ln()).abs() < 1e-9);
            assert!(gaps.iter().flatten().all(|gap| gap.abs() < 1e-9));
        }
    }
}
