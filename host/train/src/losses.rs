//! The paper's losses, and one that ranks. Each gives a value for each row, so that a batch can be taken in parts.

use burn::tensor::{
    Device, Tensor, TensorData,
    activation::{log_sigmoid, log_softmax},
};

use crate::{Loss, Recipe, tensors::tensor};

/// `logits` are `[rows, classes]`, and class 1 is a correct answer.
pub fn task(recipe: &Recipe, logits: Tensor<2>, labels: &[usize]) -> Tensor<1> {
    let ([rows, classes], device) = (logits.dims(), logits.device());
    let is_label =
        labels.iter().flat_map(|&label| (0..classes).map(move |class| f32::from(class == label)));
    let is_label =
        Tensor::<2>::from_data(TensorData::new(is_label.collect(), [rows, classes]), &device);
    let log_probabilities = log_softmax(logits, 1);
    let log_p = (log_probabilities.clone() * is_label.clone()).sum_dim(1);
    // Summed from the other classes, because 1 − p rounds to 0, where a power has no gradient.
    let rest =
        (log_probabilities.exp() * (is_label.neg() + 1.0)).sum_dim(1) + f32::MIN_POSITIVE.sqrt();
    let rest_to_the = |power: f64| (rest.log() * power).exp();
    let losses = match recipe.loss {
        Loss::CrossEntropy => log_p.neg(),
        Loss::Focal => {
            let alpha = labels.iter().map(|&label| if label == 1 { recipe.focal_alpha } else { 1.0 - recipe.focal_alpha } as f32);
            let alpha =
                Tensor::<2>::from_data(TensorData::new(alpha.collect(), [rows, 1]), &device);
            (rest_to_the(recipe.focal_gamma) * log_p * alpha).neg()
        }
        Loss::Dice => {
            let adjusted = rest_to_the(recipe.dice_alpha) * log_p.exp();
            let coefficient = (adjusted.clone() * 2.0 + recipe.dice_smoothing)
                / (adjusted + 1.0 + recipe.dice_smoothing);
            coefficient.neg() + 1.0
        }
    };
    losses.reshape([rows])
}

/// The logistic loss of each correct row's lead over each wrong row of its group. A group's pairs
/// weigh as much as its rows do.
pub fn ranking(logits: Tensor<2>, labels: &[usize], groups: &[usize]) -> Tensor<1> {
    let rows = labels.len();
    let count = |group: usize, label: usize| {
        (0..rows).filter(|&row| groups[row] == group && labels[row] == label).count() as f32
    };
    let weight = |row: usize, other: usize| {
        let is_pair = groups[row] == groups[other] && labels[row] > labels[other];
        if is_pair { count(groups[row], 0).recip() + count(groups[row], 1).recip() } else { 0.0 }
    };
    let weights = by_pair(rows, weight, &logits.device());
    let margins = logits.clone().narrow(1, 1, 1) - logits.narrow(1, 0, 1);
    (log_sigmoid(margins.clone() - margins.transpose()) * weights).sum_dim(1).reshape([rows]).neg()
}

fn by_pair(rows: usize, value: impl Fn(usize, usize) -> f32, device: &Device) -> Tensor<2> {
    tensor((0..rows * rows).map(|at| value(at / rows, at % rows)).collect(), [rows, rows], device)
}

/// R-Drop's ½(KL(p‖q) + KL(q‖p)), from two passes' logits.
pub fn symmetric_divergence(first: Tensor<2>, second: Tensor<2>) -> Tensor<1> {
    let (log_p, log_q) = (log_softmax(first, 1), log_softmax(second, 1));
    ((log_p.clone().exp() - log_q.clone().exp()) * (log_p - log_q)).sum_dim(1).reshape([-1]) / 2.0
}

/// The supervised contrastive loss of Khosla et al. (2020). A row whose label no other row has gives 0.
pub fn contrastive(vectors: Tensor<2>, labels: &[usize], temperature: f64) -> Tensor<1> {
    let (rows, device) = (labels.len(), vectors.device());
    let not_itself =
        by_pair(rows, |anchor, other| if anchor == other { -1e4 } else { 0.0 }, &device);
    let share = |anchor: usize, other: usize| {
        let positives = labels.iter().filter(|&&label| label == labels[anchor]).count() - 1;
        if anchor != other && labels[anchor] == labels[other] {
            1.0 / positives as f32
        } else {
            0.0
        }
    };
    let share_of_positives = by_pair(rows, share, &device);
    let unit = vectors.clone() / (vectors.square().sum_dim(1) + 1e-12).sqrt();
    let similarities = unit.clone().matmul(unit.transpose()) / temperature + not_itself;
    (log_softmax(similarities, 1) * share_of_positives).sum_dim(1).reshape([rows]).neg()
}

#[cfg(test)]
mod tests {

    use super::*;
    use crate::tensors::values;

    /// Logits that give class 1 these probabilities.
    fn logits(probabilities: &[f32]) -> Tensor<2> {
        let values = probabilities.iter().flat_map(|p| [(1.0 - p).ln(), p.ln()]).collect();
        Tensor::from_data(TensorData::new(values, [probabilities.len(), 2]), &Device::flex())
    }

    fn recipe(text: &str) -> Recipe {
        Recipe::new(text, toml::Table::new()).unwrap()
    }

    #[track_caller]
    fn check(losses: Tensor<1>, expected: &[f64]) {
        let found = values(losses);
        assert!(
            found.len() == expected.len()
                && found.iter().zip(expected).all(|(&a, b)| (f64::from(a) - b).abs() < 1e-5),
            "{found:?}"
        );
    }

    #[test]
    fn task_losses_match_their_formulas() {
        // The true class has a probability of 0.8 in the first row, and of 0.1 in the second.
        let of = |text| task(&recipe(text), logits(&[0.8, 0.9]), &[1, 0]);
        let (ln, power) = (f64::ln, f64::powf);
        check(of(""), &[-ln(0.8), -ln(0.1)]);
        check(
            of("loss = 'focal'"),
            &[-0.75 * power(0.2, 0.4) * ln(0.8), -0.25 * power(0.9, 0.4) * ln(0.1)],
        );
        check(of("loss = 'dice'\ndice-alpha = 1.0"), &[1.0 - 1.32 / 2.16, 1.0 - 1.18 / 2.09]);
    }

    #[test]
    fn a_certain_row_has_a_finite_gradient() {
        for loss in ["cross-entropy", "focal", "dice"] {
            let logits = Tensor::<2>::from_data([[0.0, 200.0], [0.0, -200.0]], &Device::flex())
                .autodiff()
                .require_grad();
            let gradients = task(&recipe(&format!("loss = '{loss}'")), logits.clone(), &[1, 1])
                .sum()
                .backward();
            assert!(
                values(logits.grad(&gradients).unwrap()).iter().all(|value| value.is_finite()),
                "{loss}"
            );
        }
    }

    #[test]
    fn r_drop_is_the_mean_of_both_divergences() {
        let divergence =
            |p: f64, q: f64| p * (p / q).ln() + (1.0 - p) * ((1.0 - p) / (1.0 - q)).ln();
        let expected = (divergence(0.8, 0.5) + divergence(0.5, 0.8)) / 2.0;
        check(symmetric_divergence(logits(&[0.8, 0.3]), logits(&[0.5, 0.3])), &[expected, 0.0]);
    }

    #[test]
    fn a_correct_row_is_ranked_only_against_its_own_group() {
        // The first row's odds are 4, and its rivals' are 1 and 9.
        let found = ranking(logits(&[0.8, 0.5, 0.9, 0.9]), &[1, 0, 0, 0], &[0, 0, 0, 1]);
        check(found, &[-1.5 * (f64::ln(4.0 / 5.0) + f64::ln(4.0 / 13.0)), 0.0, 0.0, 0.0]);
    }

    #[test]
    fn contrastive_loss_of_three_vectors() {
        // The cosines are 0.6 (first and second), 0 (first and third) and 0.8.
        let vectors = Tensor::<2>::from_data([[2.0, 0.0], [3.0, 4.0], [0.0, 1.0]], &Device::flex());
        let anchor = |positive: f64, negative: f64| {
            -((positive / 0.5).exp() / ((positive / 0.5).exp() + (negative / 0.5).exp())).ln()
        };
        check(contrastive(vectors, &[1, 1, 0], 0.5), &[anchor(0.6, 0.0), anchor(0.6, 0.8), 0.0]);
    }
}
