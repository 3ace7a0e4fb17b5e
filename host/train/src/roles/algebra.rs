//! The head's operations on burn's tensors, which keep gradients.

use std::{cell::RefCell, ops::Range};

use burn::tensor::{Device, IndexingUpdateOp, Int, Tensor, TensorData, activation};
use irac_classify::roles::algebra::{Algebra, Function, Operator, Site, run_of_each_row};

use super::RoleRecipe;
use crate::tensors::{Parameters, dropout, tensor};

pub struct Tracked<'a> {
    pub leaves: &'a Parameters,
    pub device: &'a Device,
    pub recipe: &'a RoleRecipe,
    pub random: RefCell<&'a mut fastrand::Rng>,
}

impl Tracked<'_> {
    fn indices(&self, rows: impl Iterator<Item = usize>) -> Tensor<1, Int> {
        let rows: Vec<i64> = rows.map(|row| row as i64).collect();
        let shape = [rows.len()];
        Tensor::from_data(TensorData::new(rows, shape), self.device)
    }
}

impl Algebra for Tracked<'_> {
    type Matrix = Tensor<2>;

    fn parameter(&self, name: &str) -> Tensor<2> {
        self.leaves[name].clone()
    }

    fn constant(&self, values: Vec<f32>, width: usize) -> Tensor<2> {
        let shape = [values.len() / width, width];
        tensor(values, shape, self.device)
    }

    fn product(&self, left: &Tensor<2>, right: &Tensor<2>) -> Tensor<2> {
        left.clone().matmul(right.clone())
    }

    fn combine(&self, left: Tensor<2>, operator: Operator, right: &Tensor<2>) -> Tensor<2> {
        match operator {
            Operator::Add => left + right.clone(),
            Operator::Multiply => left * right.clone(),
            Operator::Divide => left / right.clone(),
        }
    }

    fn apply(&self, function: Function, input: Tensor<2>) -> Tensor<2> {
        match function {
            Function::Relu => activation::relu(input),
            Function::Sigmoid => activation::sigmoid(input),
            Function::Tanh => input.tanh(),
            Function::Exp => input.exp(),
        }
    }

    fn part(&self, input: &Tensor<2>, axis: usize, range: Range<usize>) -> Tensor<2> {
        if range.len() == input.dims()[axis] {
            input.clone()
        } else {
            input.clone().narrow(axis, range.start, range.len())
        }
    }

    fn join(&self, parts: Vec<Tensor<2>>, axis: usize) -> Tensor<2> {
        Tensor::cat(parts, axis)
    }

    fn pick_rows(&self, input: &Tensor<2>, rows: &[usize]) -> Tensor<2> {
        input.clone().select(0, self.indices(rows.iter().copied()))
    }

    fn sum_runs(&self, input: Tensor<2>, lengths: &[usize]) -> Tensor<2> {
        let zeros = Tensor::zeros([lengths.len(), input.dims()[1]], self.device);
        zeros.select_assign(0, self.indices(run_of_each_row(lengths)), input, IndexingUpdateOp::Add)
    }

    fn dropout(&self, input: Tensor<2>, site: Site) -> Tensor<2> {
        let rate = match site {
            Site::Input => self.recipe.input_dropout,
            Site::Hidden => self.recipe.dropout,
        };
        dropout(input, rate as f32, Some(&mut self.random.borrow_mut()), self.device)
    }
}
