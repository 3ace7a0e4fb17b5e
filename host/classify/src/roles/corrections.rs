//! Carries a user's label for a sentence to that sentence, and to its nearest neighbours.

use std::collections::HashMap;

use itertools::Itertools;
use ndarray::ArrayView2;

use super::{Datastore, LabelledText, Role, features::normal};

/// Between these cosines, a correction's part in a sentence's probabilities rises from none to most.
const NEARNESS: [f32; 2] = [0.55, 0.8];
const MOST_WEIGHT: f32 = 0.9;

/// A paragraph's number changes when one is inserted above, so it is no part of what was corrected.
fn key(text: &str) -> String {
    let text = normal(text);
    let is_marker = |word: &str| {
        word.len() <= 6 && word.ends_with(['.', ')']) && {
            let label = word.trim_matches(['(', ')', '.']);
            label.len() == 1 || label.chars().all(|c| c.is_ascii_digit() || "IVXivx".contains(c))
        }
    };
    text.split_once(' ')
        .filter(|(first, _)| is_marker(first))
        .map_or(&text[..], |(_, rest)| rest)
        .into()
}

/// `gists` has a row for each of `texts`, then one for each of `corrections`, of which the last wins.
/// `share` gives the model's probability of a label for a sentence.
pub fn apply(
    roles: &mut [Role],
    texts: &[&str],
    corrections: &[LabelledText],
    gists: ArrayView2<f32>,
    share: impl Fn(usize, &str) -> f32,
) {
    let exact: HashMap<String, &LabelledText> =
        corrections.iter().map(|known| (key(&known.text), known)).collect();
    let (queries, stored) = gists.split_at(ndarray::Axis(0), texts.len());
    let nearest =
        Datastore::new(stored, Vec::new()).nearest(queries, 1).into_iter().flatten().collect_vec();
    for (at, role) in roles.iter_mut().enumerate() {
        if let Some(known) = exact.get(&key(texts[at])) {
            *role = Role {
                label: known.label.clone(),
                probability: 1.0,
                is_corrected: true,
                examples: Vec::new(),
            };
            continue;
        }
        let (known, cosine) = (&corrections[nearest[at].0], nearest[at].1);
        let weight =
            MOST_WEIGHT * ((cosine - NEARNESS[0]) / (NEARNESS[1] - NEARNESS[0])).clamp(0.0, 1.0);
        if weight > 0.0 {
            let voted = weight + (1.0 - weight) * share(at, &known.label);
            role.probability *= 1.0 - weight;
            if voted >= role.probability {
                (role.label, role.probability) = (known.label.clone(), voted.min(1.0));
            }
            role.examples.pop();
            role.examples.insert(0, known.clone());
        }
    }
}
