//! The transformer's operations on burn's tensors, which keep gradients.

use anyhow::{Context, Result};
use burn::tensor::{Int, Tensor, TensorData, module};
use irac_encoder::{
    Batch, adapter_names,
    transformer::{Index, Ops, Side},
};

use super::{ADAPTER_SCALE, Network, gelu::gelu};
use crate::tensors::{Parameters, dropout, tensor};

/// Attention scores have their batch and heads in one dimension.
pub struct BurnOps<'a> {
    pub network: &'a Network,
    pub trained: &'a Parameters,
    pub batch: &'a Batch<'a>,
    /// None turns dropout off.
    pub random: Option<fastrand::Rng>,
}

impl BurnOps<'_> {
    fn parameter(&self, name: &str) -> Result<Tensor<2>> {
        let found = self.trained.get(name).or_else(|| self.network.frozen.get(name));
        found.cloned().with_context(|| format!("the checkpoint has no tensor {name}"))
    }

    fn weight_and_bias(&self, name: &str) -> Result<(Tensor<2>, Tensor<1>)> {
        Ok((
            self.parameter(&format!("{name}.weight"))?,
            self.parameter(&format!("{name}.bias"))?.reshape([-1]),
        ))
    }

    fn rows(&self, table: Tensor<2>, rows: Vec<i64>) -> Tensor<2> {
        let count = rows.len();
        table.select(
            0,
            Tensor::<1, Int>::from_data(TensorData::new(rows, [count]), &self.network.device),
        )
    }

    fn split_heads(&self, input: &Tensor<3>) -> Tensor<4> {
        let ([count, length, _], config) = (input.dims(), &self.network.config);
        input
            .clone()
            .reshape([count, length, config.num_attention_heads, config.head_size()])
            .swap_dims(1, 2)
    }

    fn drop<const D: usize>(&mut self, input: Tensor<D>, rate: f32) -> Tensor<D> {
        dropout(input, rate, self.random.as_mut(), &self.network.device)
    }
}

impl Ops for BurnOps<'_> {
    type Tensor = Tensor<3>;

    fn embed(&mut self, name: &str, index: Index) -> Result<Tensor<3>> {
        let row = |row: usize| match index {
            Index::Token => self
                .network
                .vocabulary
                .binary_search(&row)
                .ok()
                .context("a token is outside the training vocabulary"),
            Index::Position | Index::Segment => Ok(row),
        };
        let rows =
            self.batch.rows(&self.network.config, index).into_iter().map(|at| Ok(row(at)? as i64));
        let embedded =
            self.rows(self.parameter(&format!("{name}.weight"))?, rows.collect::<Result<_>>()?);
        Ok(embedded.reshape([
            self.batch.sequences.len(),
            self.batch.length,
            self.network.config.hidden_size,
        ]))
    }

    fn table(&mut self, name: &str) -> Result<Tensor<3>> {
        Ok(self.parameter(&format!("{name}.weight"))?.unsqueeze())
    }

    fn linear(&mut self, name: &str, input: &Tensor<3>) -> Result<Tensor<3>> {
        let ([count, length, width], (weight, bias)) = (input.dims(), self.weight_and_bias(name)?);
        let (rows, outputs) = (input.clone().reshape([count * length, width]), weight.dims()[1]);
        let mut output = module::linear(rows.clone(), weight, Some(bias));
        if let [Some(down), Some(up)] =
            adapter_names(name).map(|name| self.trained.get(&name).cloned())
        {
            output = output + (rows.matmul(down) * ADAPTER_SCALE).matmul(up);
        }
        Ok(output.reshape([count, length, outputs]))
    }

    fn layer_norm(&mut self, name: &str, input: &Tensor<3>) -> Result<Tensor<3>> {
        let (weight, bias) = self.weight_and_bias(name)?;
        Ok(module::layer_norm(
            input.clone(),
            weight.reshape([-1]),
            Some(bias),
            self.network.config.layer_norm_eps.into(),
        ))
    }

    fn add(&mut self, left: &Tensor<3>, right: &Tensor<3>) -> Tensor<3> {
        left.clone() + right.clone()
    }

    fn scale(&mut self, input: &Tensor<3>, factor: f32) -> Tensor<3> {
        input.clone() * factor
    }

    fn gelu(&mut self, input: &Tensor<3>) -> Tensor<3> {
        gelu(input.clone(), &self.network.device)
    }

    fn tanh(&mut self, input: &Tensor<3>) -> Tensor<3> {
        input.clone().tanh()
    }

    fn dropout(&mut self, input: Tensor<3>) -> Tensor<3> {
        self.drop(input, self.network.config.hidden_dropout_prob)
    }

    fn first_token(&mut self, input: &Tensor<3>) -> Tensor<3> {
        input.clone().narrow(1, 0, 1)
    }

    fn attention(
        &mut self,
        [query, key, value]: [&Tensor<3>; 3],
        scale: f32,
        bias: Option<&Tensor<3>>,
    ) -> Tensor<3> {
        let [count, length, width] = query.dims();
        let mut scores = self
            .split_heads(&(query.clone() * scale))
            .matmul(self.split_heads(key).swap_dims(2, 3));
        if let Some(bias) = bias {
            let shape = scores.dims();
            scores = scores + bias.clone().reshape(shape);
        }
        if self.batch.sequences.iter().any(|sequence| sequence.tokens.len() < length) {
            scores =
                scores + tensor(self.batch.key_mask(), [count, 1, 1, length], &self.network.device);
        }
        // The softmax's division comes after the product with the values, on a far smaller tensor.
        let largest = scores.clone().without_autodiff().max_dim(3);
        let weights = (scores - largest).exp();
        let totals = weights.clone().sum_dim(3);
        let weights = self.drop(weights, self.network.config.attention_probs_dropout_prob);
        (weights.matmul(self.split_heads(value)) / totals)
            .swap_dims(1, 2)
            .reshape([count, length, width])
    }

    fn distance_scores(
        &mut self,
        content: &Tensor<3>,
        side: Side,
        distances: &Tensor<3>,
    ) -> Tensor<3> {
        let (length, config) = (content.dims()[1], &self.network.config);
        let planes = content.dims()[0] * config.num_attention_heads;
        let distances = self
            .rows(distances.clone().squeeze_dim(0), config.distance_rows(side, length))
            .unsqueeze();
        let by_offset =
            self.split_heads(content).matmul(self.split_heads(&distances).swap_dims(2, 3));
        let shifted = by_offset.reshape([planes, 2 * length * length]).narrow(
            1,
            length,
            (2 * length - 1) * length,
        );
        let scores = shifted.reshape([planes, length, 2 * length - 1]).narrow(2, 0, length);
        if side == Side::Query { scores } else { scores.swap_dims(1, 2) }
    }
}
