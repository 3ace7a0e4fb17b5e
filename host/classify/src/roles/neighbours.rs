//! The paper's three methods at inference: each mixes the head's probabilities with a vote of stored vectors.

use itertools::Itertools;
use ndarray::{Array2, ArrayView2, Axis};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::algebra::{Matrix, sigmoid, softmax};

const K_MEANS_ROUNDS: usize = 10;
/// Bounds the table of similarities that one thread holds.
const QUERIES_AT_ONCE: usize = 64;

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Deserialize,
    Serialize,
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Neighbourhood {
    None,
    Nearest,
    SinglePrototype,
    MultiplePrototypes,
}

#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
pub struct Mix {
    pub method: Neighbourhood,
    /// The head's share.
    pub lambda: f32,
    /// The neighbours that vote, or each label's prototypes.
    pub k: usize,
    pub temperature: f32,
}

/// Labelled vectors of unit length.
#[derive(Clone, Default)]
pub struct Datastore {
    pub vectors: Matrix,
    pub labels: Vec<usize>,
}

/// A row of a datastore, and its cosine with the query.
pub type Neighbour = (usize, f32);

pub fn unit_rows(vectors: ArrayView2<f32>) -> Matrix {
    let lengths = vectors.map_axis(Axis(1), |row| row.dot(&row).sqrt().max(1e-12));
    (&vectors / &lengths.insert_axis(Axis(1))).into()
}

impl Datastore {
    pub fn new(vectors: ArrayView2<f32>, labels: Vec<usize>) -> Self {
        Self { vectors: unit_rows(vectors), labels }
    }

    /// For each query, the `k` nearest, the nearest first.
    pub fn nearest(&self, queries: ArrayView2<f32>, k: usize) -> Vec<Vec<Neighbour>> {
        let (queries, k) = (unit_rows(queries), k.min(self.vectors.nrows()));
        let chunks = queries.axis_chunks_iter(Axis(0), QUERIES_AT_ONCE).collect_vec();
        let nearest = chunks.into_par_iter().flat_map_iter(|chunk| {
            let cosines = chunk.dot(&self.vectors.t());
            let best = cosines.rows().into_iter().map(|row| {
                let candidates = row.into_iter().copied().enumerate();
                candidates.k_largest_by(k, |a, b| a.1.total_cmp(&b.1)).collect_vec()
            });
            best.collect_vec()
        });
        nearest.collect()
    }

    /// What `mix` votes among: these vectors, each label's mean, or each label's k-means centres.
    pub fn for_mix(&self, mix: &Mix) -> Self {
        let count = match mix.method {
            Neighbourhood::None | Neighbourhood::Nearest => return self.clone(),
            Neighbourhood::SinglePrototype => 1,
            Neighbourhood::MultiplePrototypes => mix.k,
        };
        let (mut vectors, mut labels) = (Array2::zeros((0, self.vectors.ncols())), Vec::new());
        let by_label = (0..self.labels.len()).into_group_map_by(|&row| self.labels[row]);
        for (label, rows) in by_label.into_iter().sorted() {
            let centres = k_means(self.vectors.select(Axis(0), &rows).view(), count);
            vectors.append(Axis(0), centres.view()).expect("one width");
            labels.resize(vectors.nrows(), label);
        }
        Self { vectors: vectors.into(), labels }
    }
}

/// On the unit sphere, from evenly spaced points, so that it needs no seed.
fn k_means(points: ArrayView2<f32>, count: usize) -> Matrix {
    let count = count.min(points.nrows());
    let starts = (0..count).map(|at| at * points.nrows() / count).collect_vec();
    let mut centres =
        Datastore { vectors: points.select(Axis(0), &starts).into(), labels: Vec::new() };
    for _ in 0..K_MEANS_ROUNDS {
        // A centre that gets no point stays where it was.
        let mut sums = &centres.vectors * 1e-6;
        for (point, nearest) in points.rows().into_iter().zip(centres.nearest(points, 1)) {
            sums.row_mut(nearest[0].0).scaled_add(1.0, &point);
        }
        centres.vectors = unit_rows(sums.view());
    }
    centres.vectors
}

impl Mix {
    /// How many of the nearest in its datastore vote.
    pub fn voters(&self) -> usize {
        if self.method == Neighbourhood::Nearest { self.k } else { usize::MAX }
    }

    pub fn vote(&self, store: &Datastore, nearest: &[Neighbour], labels: usize) -> Vec<f32> {
        let voters = nearest.iter().take(self.voters());
        let mut weights =
            voters.map(|&(_, cosine)| sigmoid(cosine) / self.temperature).collect_vec();
        softmax(&mut weights);
        let mut votes = vec![0.0; labels];
        nearest
            .iter()
            .zip(weights)
            .for_each(|(&(row, _), weight)| votes[store.labels[row]] += weight);
        votes
    }

    /// `store` is from [`Datastore::for_mix`].
    pub fn apply(&self, store: &Datastore, vectors: &Matrix, head: Vec<Vec<f32>>) -> Vec<Vec<f32>> {
        let rows = head.iter().zip(store.nearest(vectors.view(), self.voters()));
        rows.map(|(head, nearest)| self.blend(head, &self.vote(store, &nearest, head.len())))
            .collect()
    }

    pub fn blend(&self, head: &[f32], votes: &[f32]) -> Vec<f32> {
        let blend = |(head, vote)| self.lambda * head + (1.0 - self.lambda) * vote;
        head.iter().zip(votes).map(blend).collect()
    }
}

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::*;

    /// Label 0 has a cluster on each side of label 1's, so its mean points at the wrong place.
    fn store() -> Datastore {
        let vectors =
            array![[1.0, 0.1], [1.0, 0.2], [-1.0, 0.1], [-1.0, 0.2], [0.5, 1.0], [0.6, 1.0]];
        Datastore::new(vectors.view(), vec![0, 0, 0, 0, 1, 1])
    }

    fn votes(method: Neighbourhood, k: usize) -> Vec<f32> {
        let mix = Mix { method, lambda: 0.25, k, temperature: 0.01 };
        let store = store().for_mix(&mix);
        mix.vote(&store, &store.nearest(array![[1.0, 0.0]].view(), 8)[0], 2)
    }

    #[test]
    fn neighbours_and_several_prototypes_see_a_cluster_that_one_prototype_misses() {
        assert_eq!(votes(Neighbourhood::Nearest, 2), [1.0, 0.0]);
        assert!(votes(Neighbourhood::MultiplePrototypes, 2)[0] > 0.99);
        assert!(votes(Neighbourhood::SinglePrototype, 2)[1] > 0.99);
    }

    #[test]
    fn lambda_is_the_heads_share() {
        let mix = Mix { method: Neighbourhood::Nearest, lambda: 0.25, k: 8, temperature: 1.0 };
        assert_eq!(mix.blend(&[1.0, 0.0], &[0.0, 1.0]), [0.25, 0.75]);
    }
}
