//! The matrix operations in which the role head is written, once. Labelling runs them on plain
//! numbers, here; training runs them on tensors that keep gradients.

use std::{collections::BTreeMap, ops::Range};

use itertools::Itertools;
use ndarray::{ArcArray2, Array2, Axis, Slice, concatenate};

pub type Matrix = ArcArray2<f32>;

pub const ROWS: usize = 0;
pub const COLUMNS: usize = 1;

#[derive(Clone, Copy)]
pub enum Function {
    Relu,
    Sigmoid,
    Tanh,
    Exp,
}

#[derive(Clone, Copy)]
pub enum Operator {
    Add,
    Multiply,
    Divide,
}

/// Where in the head a dropout is.
#[derive(Clone, Copy)]
pub enum Site {
    Input,
    Hidden,
}

pub trait Algebra {
    type Matrix: Clone;

    fn parameter(&self, name: &str) -> Self::Matrix;
    fn constant(&self, values: Vec<f32>, width: usize) -> Self::Matrix;
    fn product(&self, left: &Self::Matrix, right: &Self::Matrix) -> Self::Matrix;
    /// Entry by entry. `right` may be one row or one column.
    fn combine(&self, left: Self::Matrix, operator: Operator, right: &Self::Matrix)
    -> Self::Matrix;
    fn apply(&self, function: Function, input: Self::Matrix) -> Self::Matrix;
    fn part(&self, input: &Self::Matrix, axis: usize, range: Range<usize>) -> Self::Matrix;
    fn join(&self, parts: Vec<Self::Matrix>, axis: usize) -> Self::Matrix;
    fn pick_rows(&self, input: &Self::Matrix, rows: &[usize]) -> Self::Matrix;
    /// A row for each run of rows, holding their sum.
    fn sum_runs(&self, input: Self::Matrix, lengths: &[usize]) -> Self::Matrix;
    /// The identity outside training.
    fn dropout(&self, input: Self::Matrix, site: Site) -> Self::Matrix;

    fn linear(&self, name: &str, input: &Self::Matrix) -> Self::Matrix {
        let product = self.product(input, &self.parameter(&format!("{name}.weight")));
        self.combine(product, Operator::Add, &self.parameter(&format!("{name}.bias")))
    }
}

/// A head's parameters, by name.
#[derive(Default)]
pub struct Plain(pub BTreeMap<String, Matrix>);

pub fn matrix(values: Vec<f32>, width: usize) -> Matrix {
    Matrix::from_shape_vec((values.len() / width, width), values).expect("whole rows")
}

pub fn sigmoid(value: f32) -> f32 {
    1.0 / (1.0 + (-value).exp())
}

pub fn best_guess(probabilities: &[f32]) -> usize {
    probabilities.iter().position_max_by(|a, b| a.total_cmp(b)).unwrap_or(0)
}

/// In place.
pub fn softmax(scores: &mut [f32]) {
    let largest = scores.iter().copied().fold(f32::MIN, f32::max);
    scores.iter_mut().for_each(|score| *score = (*score - largest).exp());
    let total: f32 = scores.iter().sum();
    scores.iter_mut().for_each(|score| *score /= total);
}

impl Algebra for Plain {
    type Matrix = Matrix;

    fn parameter(&self, name: &str) -> Matrix {
        self.0[name].clone()
    }

    fn constant(&self, values: Vec<f32>, width: usize) -> Matrix {
        matrix(values, width)
    }

    fn product(&self, left: &Matrix, right: &Matrix) -> Matrix {
        left.dot(right).into()
    }

    fn combine(&self, mut left: Matrix, operator: Operator, right: &Matrix) -> Matrix {
        match operator {
            Operator::Add => left += right,
            Operator::Multiply => left *= right,
            Operator::Divide => left /= right,
        }
        left
    }

    fn apply(&self, function: Function, input: Matrix) -> Matrix {
        match function {
            Function::Relu => input.mapv(|value| value.max(0.0)),
            Function::Sigmoid => input.mapv(sigmoid),
            // Several times as fast as the C library's.
            Function::Tanh => input.mapv(|value| 2.0 * sigmoid(2.0 * value) - 1.0),
            Function::Exp => input.mapv(f32::exp),
        }
        .into()
    }

    fn part(&self, input: &Matrix, axis: usize, range: Range<usize>) -> Matrix {
        input.clone().slice_axis_move(Axis(axis), Slice::from(range))
    }

    fn join(&self, parts: Vec<Matrix>, axis: usize) -> Matrix {
        let views = parts.iter().map(|part| part.view()).collect_vec();
        concatenate(Axis(axis), &views).expect("parts that fit").into()
    }

    fn pick_rows(&self, input: &Matrix, rows: &[usize]) -> Matrix {
        input.select(Axis(ROWS), rows).into()
    }

    fn sum_runs(&self, input: Matrix, lengths: &[usize]) -> Matrix {
        let mut sums = Array2::zeros((lengths.len(), input.ncols()));
        for (row, run) in input.rows().into_iter().zip(run_of_each_row(lengths)) {
            sums.row_mut(run).scaled_add(1.0, &row);
        }
        sums.into()
    }

    fn dropout(&self, input: Matrix, _: Site) -> Matrix {
        input
    }
}

pub fn run_of_each_row(lengths: &[usize]) -> impl Iterator<Item = usize> {
    lengths.iter().enumerate().flat_map(|(run, &length)| std::iter::repeat_n(run, length))
}

/// The rows of each run.
pub fn runs(lengths: &[usize]) -> impl Iterator<Item = Range<usize>> {
    lengths.iter().scan(0, |end, length| {
        *end += length;
        Some(*end - length..*end)
    })
}
