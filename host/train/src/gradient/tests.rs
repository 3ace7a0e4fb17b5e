use irac_encoder::{Architecture, Config};

use super::*;
use crate::random_task;

fn network(
    architecture: Architecture,
    recipe: &str,
    lengths: &[usize],
) -> (Network, Vec<Example>, Recipe) {
    let config = Config {
        hidden_size: 16,
        intermediate_size: 24,
        num_attention_heads: 2,
        position_buckets: 8,
        ..Config::small(architecture)
    };
    let (mut checkpoint, mut examples) = random_task(config, lengths);
    // A new head is so small that the encoder's gradients would drown in rounding.
    for module in irac_encoder::transformer::head_modules(architecture) {
        let weight = checkpoint.weights.get(&format!("{module}.weight")).unwrap();
        let larger = weight.values().iter().map(|value| 15.0 * value).collect_vec();
        checkpoint
            .weights
            .set(&format!("{module}.weight"), irac_encoder::Tensor::new(weight.shape, &larger));
    }
    let second_window = examples.pop().unwrap().inputs.remove(0);
    examples[0].inputs.push(second_window);
    examples[0].inputs.iter_mut().zip([0.7, 0.3]).for_each(|(input, weight)| input.weight = weight);
    let recipe = Recipe::new(recipe, toml::Table::new()).unwrap();
    let network = Network::new(
        &checkpoint,
        &recipe,
        examples.iter().flat_map(|example| &example.inputs),
        &Device::flex(),
    )
    .unwrap();
    (network, examples, recipe)
}

fn gradients(network: &Network, examples: &[Example], recipe: &Recipe) -> (f32, Parameters) {
    network
        .gradients(&examples.iter().collect_vec(), recipe, &mut fastrand::Rng::with_seed(7))
        .unwrap()
}

/// Moves each parameter along its own gradient. Dropout is on, with the same masks each time.
#[test]
fn gradients_agree_with_finite_differences() {
    const STEP: f32 = 1e-2;
    let recipes = [
        "depth = 'whole'\nregularizer = 'r-drop'\nloss = 'focal'",
        "depth = 'whole'\nregularizer = 'scl'",
        "loss = 'dice'",
    ];
    for (architecture, text) in Architecture::ALL.into_iter().cartesian_product(recipes) {
        let (mut network, examples, recipe) = network(architecture, text, &[12, 7, 9, 12, 5]);
        let (_, analytic) = gradients(&network, &examples, &recipe);
        assert_eq!(
            analytic.keys().collect_vec(),
            network.trained.keys().collect_vec(),
            "{architecture}"
        );
        for (name, gradient) in analytic {
            let (start, slope) =
                (network.trained[&name].clone(), values(gradient.clone().square().sum())[0].sqrt());
            let mut loss_at = |distance: f32| {
                network.trained.insert(
                    name.clone(),
                    start.clone() + gradient.clone() * (distance / slope.max(1e-9)),
                );
                gradients(&network, &examples, &recipe).0
            };
            let measured = (loss_at(STEP) - loss_at(-STEP)) / (2.0 * STEP);
            assert!(
                (measured - slope).abs() <= 0.02 * slope + 2e-4,
                "{architecture} {text:?} {name}: {measured} against {slope}"
            );
            network.trained.insert(name, start);
        }
    }
}

#[test]
fn r_drops_two_passes_really_differ() {
    let (network, examples, recipe) =
        network(Architecture::Bert, "depth = 'whole'\nregularizer = 'r-drop'", &[12, 12, 9]);
    let inputs = [&examples[0].inputs[0]; 2];
    let margins =
        |random| values(network.forward(&network.trained, &inputs, random).unwrap().margins);
    assert!(
        recipe.dropout
            && !margins(Some(fastrand::Rng::with_seed(0))).iter().all_equal()
            && margins(None).iter().all_equal()
    );
}

#[test]
fn a_batch_too_large_to_hold_gives_the_same_gradients() {
    for regularizer in ["none", "scl"] {
        let text = format!("depth = 'whole'\ndropout = false\nregularizer = '{regularizer}'");
        let (mut network, examples, recipe) =
            network(Architecture::Deberta, &text, &[12, 7, 9, 12, 5, 8, 11, 6]);
        let flat = |(loss, gradients): (f32, Parameters)| {
            gradients.into_values().flat_map(values).chain([loss]).collect_vec()
        };
        let whole = flat(gradients(&network, &examples, &recipe));
        network.shard_budget = 1;
        let in_parts = flat(gradients(&network, &examples, &recipe));
        assert!(whole.iter().zip_eq(in_parts).all(|(a, b)| (a - b).abs() < 1e-4), "{regularizer}");
    }
}
