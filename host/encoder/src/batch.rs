//! Length-sorted batches under a token budget.

use itertools::Itertools;

use crate::{Architecture, Config, transformer::Index};

/// One tokenized input.
#[derive(Clone, Debug, PartialEq)]
pub struct Sequence {
    pub tokens: Vec<u32>,
    pub segments: Vec<u32>,
}

pub struct Batch<'a> {
    pub sequences: Vec<&'a Sequence>,
    /// The length to which every sequence is padded.
    pub length: usize,
}

/// Low enough to vanish in a softmax, and finite so that no sum with it is NaN.
const MASKED: f32 = -1e30;

impl Batch<'_> {
    /// `[batch, length]`: each token's row in an embedding table.
    pub fn rows(&self, config: &Config, index: Index) -> Vec<usize> {
        let row = |sequence: &Sequence, at: usize| match index {
            _ if at >= sequence.tokens.len() => 0,
            Index::Token => sequence.tokens[at] as usize,
            Index::Position => config.first_position() + at,
            Index::Segment if config.architecture == Architecture::Bert => {
                sequence.segments[at] as usize
            }
            Index::Segment => 0,
        };
        self.sequences
            .iter()
            .flat_map(|sequence| (0..self.length).map(move |at| row(sequence, at)))
            .collect()
    }

    /// `[batch, length]`: what to add to the attention scores of each key.
    pub fn key_mask(&self) -> Vec<f32> {
        let masks = self.sequences.iter().map(|sequence| {
            (0..self.length).map(|at| if at < sequence.tokens.len() { 0.0 } else { MASKED })
        });
        masks.flatten().collect()
    }
}

/// Groups sequences, by index, longest first. A sequence is padded to a multiple of `step` and to
/// nothing more, so that its result does not depend on its neighbours.
pub fn plan(sequences: &[Sequence], step: usize, token_budget: usize) -> Vec<(usize, Vec<usize>)> {
    let by_length = (0..sequences.len())
        .into_group_map_by(|&at| sequences[at].tokens.len().next_multiple_of(step));
    let mut batches = Vec::new();
    for (length, members) in by_length.into_iter().sorted().rev() {
        batches.extend(
            members.chunks((token_budget / length).max(1)).map(|chunk| (length, chunk.to_vec())),
        );
    }
    batches
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn padding_depends_on_a_sequence_alone_and_the_budget_holds() {
        let sequences =
            [3, 9, 8, 40, 5, 7].map(|n| Sequence { tokens: vec![1; n], segments: vec![0; n] });
        let expected = [(40, vec![3]), (16, vec![1]), (8, vec![0, 2, 4]), (8, vec![5])];
        assert_eq!(plan(&sequences, 8, 24), expected);
    }
}
