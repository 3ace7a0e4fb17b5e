//! A bidirectional LSTM over sequences of any lengths, with no padding.

use std::cmp::Reverse;

use itertools::Itertools;

use super::algebra::{
    Algebra, COLUMNS,
    Function::{Sigmoid, Tanh},
    Operator::{Add, Multiply},
    ROWS, runs,
};

const DIRECTIONS: [&str; 2] = ["forward", "backward"];

pub struct Lstm {
    pub name: &'static str,
    /// Of both directions together.
    pub width: usize,
}

impl Lstm {
    pub fn shapes(&self, inputs: usize) -> impl Iterator<Item = (String, [usize; 2])> {
        let (name, size) = (self.name, self.width / 2);
        DIRECTIONS.into_iter().flat_map(move |direction| {
            [("weight", inputs), ("bias", 1), ("recurrent", size)]
                .map(|(part, rows)| (format!("{name}.{direction}.{part}"), [rows, 4 * size]))
        })
    }

    /// `input` holds the sequences one after another, and so does the result.
    pub fn run<A: Algebra>(&self, ops: &A, input: &A::Matrix, lengths: &[usize]) -> A::Matrix {
        // Longest first, so that those that reach a step are the first rows of the step before.
        let sequences = runs(lengths).sorted_by_key(|rows| Reverse(rows.len())).collect_vec();
        let alive = (0..sequences[0].len())
            .map(|step| sequences.partition_point(|rows| rows.len() > step))
            .collect_vec();
        let direction = |direction: &str| {
            let by_step = alive.iter().enumerate().flat_map(|(step, &count)| {
                sequences[..count].iter().map(move |rows| {
                    if direction == DIRECTIONS[0] { rows.start + step } else { rows.end - 1 - step }
                })
            });
            let order = by_step.collect_vec();
            let name = format!("{}.{direction}", self.name);
            let states = self.steps(ops, &name, &ops.pick_rows(input, &order), &alive);
            ops.pick_rows(&states, &(0..order.len()).sorted_by_key(|&at| order[at]).collect_vec())
        };
        ops.join(DIRECTIONS.map(direction).into(), COLUMNS)
    }

    fn steps<A: Algebra>(
        &self,
        ops: &A,
        name: &str,
        input: &A::Matrix,
        alive: &[usize],
    ) -> A::Matrix {
        let (size, recurrent) = (self.width / 2, ops.parameter(&format!("{name}.recurrent")));
        let mut state = ops.constant(vec![0.0; alive[0] * size], size);
        let (mut cell, mut states) = (state.clone(), Vec::new());
        for (gates, &count) in split(ops, ops.linear(name, input), alive).into_iter().zip(alive) {
            let remembered = ops.product(&ops.part(&state, ROWS, 0..count), &recurrent);
            let gates = ops.combine(remembered, Add, &gates);
            let update = ops.apply(Tanh, ops.part(&gates, COLUMNS, 3 * size..4 * size));
            let opened = ops.apply(Sigmoid, ops.part(&gates, COLUMNS, 0..3 * size));
            let [admit, keep, emit] =
                [0, 1, 2].map(|gate| ops.part(&opened, COLUMNS, gate * size..(gate + 1) * size));
            let kept = ops.combine(ops.part(&cell, ROWS, 0..count), Multiply, &keep);
            cell = ops.combine(ops.combine(update, Multiply, &admit), Add, &kept);
            state = ops.combine(ops.apply(Tanh, cell.clone()), Multiply, &emit);
            states.push(state.clone());
        }
        ops.join(states, ROWS)
    }
}

/// By halves, because each part's gradient is as large as the matrix that it was cut from.
fn split<A: Algebra>(ops: &A, input: A::Matrix, lengths: &[usize]) -> Vec<A::Matrix> {
    if lengths.len() == 1 {
        return vec![input];
    }
    let halves: [&[usize]; 2] = lengths.split_at(lengths.len() / 2).into();
    let sizes = halves.map(|half| half.iter().sum());
    let parts = runs(&sizes).zip(halves);
    parts.flat_map(|(rows, half)| split(ops, ops.part(&input, ROWS, rows), half)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::roles::algebra::{Plain, matrix, sigmoid};

    #[test]
    fn packed_sequences_follow_the_textbook_recurrence() {
        let (weight, bias, recurrent) =
            ([0.5, -0.3, 0.8, 1.1], [0.1, 0.9, -0.2, 0.0], [0.7, 0.2, -0.6, 0.4]);
        let lstm = Lstm { name: "test", width: 2 };
        let values = [weight, bias, recurrent].into_iter().cycle();
        let parameters = lstm.shapes(1).zip(values);
        let ops = Plain(parameters.map(|((name, _), row)| (name, matrix(row.into(), 4))).collect());
        let last_state = |inputs: &[f32]| {
            let step = |(state, cell): (f32, f32), input: &f32| {
                let gate = |at: usize| weight[at] * input + bias[at] + recurrent[at] * state;
                let cell = sigmoid(gate(1)) * cell + sigmoid(gate(0)) * gate(3).tanh();
                (sigmoid(gate(2)) * cell.tanh(), cell)
            };
            inputs.iter().fold((0.0, 0.0), step).0
        };
        let (inputs, lengths) = ([0.3, -1.0, 2.0, 0.5, -0.7, 1.5], [2, 3, 1]);
        let found = lstm.run(&ops, &matrix(inputs.into(), 1), &lengths);
        for rows in runs(&lengths) {
            for at in rows.clone() {
                let backward = inputs[at..rows.end].iter().rev().copied().collect_vec();
                assert!((found[[at, 0]] - last_state(&inputs[rows.start..=at])).abs() < 1e-6);
                assert!((found[[at, 1]] - last_state(&backward)).abs() < 1e-6);
            }
        }
    }
}
