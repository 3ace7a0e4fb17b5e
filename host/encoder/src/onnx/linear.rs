//! Linear layers in the graph: floating point, or int8 with a scale for each row.

use std::collections::HashMap;

use anyhow::Result;
use rayon::prelude::*;

use super::{
    Precision,
    graph::{Graph, Wire},
};
use crate::Weights;

/// Weights keep to seven bits, because AVX2 adds pairs of products in 16 bits, which saturate.
const WEIGHT_LIMIT: f32 = 63.0;
const ACTIVATION_LIMIT: f32 = 127.0;
const ACTIVATION_ZERO: u8 = 128;

#[derive(Clone)]
struct Parameters {
    /// `[inputs, outputs]`.
    matrix: Wire,
    /// One for each output, where the matrix is int8.
    scales: Option<Wire>,
    bias: Wire,
}

/// Remembers what is in the graph already: DeBERTa uses a projection twice, and the query, key and
/// value share their input.
#[derive(Default)]
pub struct Linears {
    parameters: HashMap<String, Parameters>,
    quantized_inputs: HashMap<Wire, [Wire; 2]>,
}

impl Linears {
    pub fn apply(
        &mut self,
        graph: &mut Graph,
        weights: &Weights,
        name: &str,
        input: &Wire,
        precision: Precision,
    ) -> Result<Wire> {
        if !self.parameters.contains_key(name) {
            self.parameters.insert(name.into(), parameters(graph, weights, name, precision)?);
        }
        let Parameters { matrix, scales, bias } = &self.parameters[name];
        let product = match scales {
            None => graph.node("MatMul", &[input, matrix], &[]),
            Some(scales) => {
                let [rows, row_scales] = self
                    .quantized_inputs
                    .entry(input.clone())
                    .or_insert_with(|| quantize_rows(graph, input));
                let (step, zero) =
                    (graph.scalar(ACTIVATION_LIMIT.recip()), graph.scalar(ACTIVATION_ZERO));
                let inputs = [rows.as_str(), matrix, &step, scales, &zero];
                let product = graph.node("com.microsoft.MatMulIntegerToFloat", &inputs, &[]);
                graph.node("Mul", &[&product, row_scales], &[])
            }
        };
        Ok(graph.node("Add", &[&product, bias], &[]))
    }
}

fn parameters(
    graph: &mut Graph,
    weights: &Weights,
    name: &str,
    precision: Precision,
) -> Result<Parameters> {
    let (weight, [outputs, inputs]) = weights.matrix(&format!("{name}.weight"))?;
    let bias = graph.vector(&weights.get(&format!("{name}.bias"))?.values());
    let shape = [inputs, outputs];
    Ok(match precision {
        Precision::Float => {
            let matrix = graph.constant(&shape, &transposed(&weight.values(), shape));
            Parameters { matrix, scales: None, bias }
        }
        Precision::Int8 => {
            let mut quantized = vec![0; outputs * inputs];
            let rows = quantized.par_chunks_mut(inputs).enumerate();
            let scales: Vec<f32> = rows
                .map(|(at, into)| quantize(&weight.row(at).unwrap_or_default(), into))
                .collect();
            let matrix = graph.constant(&shape, &transposed(&quantized, shape));
            Parameters { matrix, scales: Some(graph.vector(&scales)), bias }
        }
    })
}

fn transposed<T: Copy + Default>(values: &[T], [width, height]: [usize; 2]) -> Vec<T> {
    let mut result = vec![T::default(); values.len()];
    transpose::transpose(values, &mut result, width, height);
    result
}

/// Returns the scale.
fn quantize(values: &[f32], into: &mut [i8]) -> f32 {
    // Both loops are written so that they vectorise. Magnitudes order as their bits do, and adding
    // 1.5 × 2²³ leaves the nearest integer in a float's low bits.
    const ROUNDER: f32 = 12_582_912.0;
    let largest = values.iter().map(|value| value.abs().to_bits()).max().unwrap_or(0);
    let scale = f32::from_bits(largest).max(1e-20) / WEIGHT_LIMIT;
    let inverse = scale.recip();
    for (value, quantized) in values.iter().zip(into) {
        *quantized = (value * inverse + ROUNDER).to_bits() as i8;
    }
    scale
}

/// Each token has its own scale. One scale for the batch, as in ONNX Runtime's own dynamic
/// quantization, lets one token's outliers blur every other's values.
fn quantize_rows(graph: &mut Graph, input: &Wire) -> [Wire; 2] {
    let (last_axis, floor) = (graph.vector(&[-1_i64]), graph.scalar(1e-12_f32));
    let magnitudes = graph.node("Abs", &[input], &[]);
    let largest = graph.node("ReduceMax", &[&magnitudes, &last_axis], &[]);
    let largest = graph.node("Max", &[&largest, &floor], &[]);
    let unit = graph.node("Div", &[input, &largest], &[]);
    let (step, zero) = (graph.scalar(ACTIVATION_LIMIT.recip()), graph.scalar(ACTIVATION_ZERO));
    [graph.node("QuantizeLinear", &[&unit, &step, &zero], &[]), largest]
}
