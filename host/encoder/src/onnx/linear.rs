//! Linear layers in the graph: floating point, or int8 with a scale for each row.
//!
//! In a trained transformer a few channels carry values, or have weights, many times the size of
//! the rest. Sharing a scale with them would blur all the others, so they stay in floating point.

use std::collections::HashMap;

use anyhow::{Result, ensure};
use half::{f16, vec::HalfFloatVecExt};
use itertools::Itertools;

use super::{
    Precision,
    graph::{Graph, Wire},
    proto::Attribute,
};
use crate::{Weights, weights::transposed};

/// Weights keep to seven bits, because AVX2 adds pairs of products in 16 bits, which saturate.
const WEIGHT_LIMIT: f32 = 63.0;
const ACTIVATION_LIMIT: f32 = 127.0;
const ACTIVATION_ZERO: u8 = 128;
const OUTLIER_CHANNELS: usize = 16;

/// Matrices are `[inputs, outputs]`.
enum Parameters {
    Float {
        matrix: Wire,
        bias: Wire,
    },
    Half {
        matrix: Wire,
        bias: Wire,
    },
    /// The outliers' matrix has the bias as its last row.
    Int8 {
        matrix: Wire,
        scales: Wire,
        outliers: Vec<usize>,
        outlier_matrix: Wire,
        inputs: usize,
    },
}

struct QuantizedInput {
    rows: Wire,
    row_scales: Wire,
    /// With a last channel of ones, for the bias.
    outliers: Wire,
}

/// Remembers what is in the graph already: DeBERTa uses a projection twice, and the query, key and
/// value share their input.
#[derive(Default)]
pub struct Linears {
    parameters: HashMap<String, Parameters>,
    quantized_inputs: HashMap<(Wire, Vec<usize>), QuantizedInput>,
    /// How large each channel tends to be, for the values of which that is known.
    pub channel_sizes: HashMap<Wire, Vec<f32>>,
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
            let (weight, [outputs, inputs]) = weights.matrix(&format!("{name}.weight"))?;
            let (weight, bias) = (weight.values(), weights.get(&format!("{name}.bias"))?.values());
            ensure!(bias.len() == outputs, "the checkpoint's {name} has a bias of the wrong size");
            let parameters = match precision {
                Precision::Float => Parameters::Float {
                    matrix: matrix(graph, &weight, inputs),
                    bias: graph.vector(&bias),
                },
                Precision::Half => Parameters::Half {
                    matrix: matrix(graph, &Vec::<f16>::from_f32_slice(&weight), inputs),
                    bias: graph.vector(&bias),
                },
                Precision::Int8 => {
                    quantize_weights(graph, weight, &bias, self.channel_sizes.get(input))
                }
            };
            self.parameters.insert(name.into(), parameters);
        }
        let (product, rest) = match &self.parameters[name] {
            Parameters::Float { matrix, bias } => {
                (graph.node("MatMul", &[input, matrix], &[]), bias.clone())
            }
            Parameters::Half { matrix, bias } => {
                let input = graph.cast::<f16>(input);
                let product = graph.node("MatMul", &[&input, matrix], &[]);
                (graph.cast::<f32>(&product), bias.clone())
            }
            Parameters::Int8 { matrix, scales, outliers, outlier_matrix, inputs } => {
                let quantized = self.quantized_inputs.entry((input.clone(), outliers.clone()));
                let quantized =
                    quantized.or_insert_with(|| quantize_rows(graph, input, *inputs, outliers));
                let (step, zero) =
                    (graph.scalar(ACTIVATION_LIMIT.recip()), graph.scalar(ACTIVATION_ZERO));
                let product = graph.node(
                    "com.microsoft.MatMulIntegerToFloat",
                    &[&quantized.rows, matrix, &step, scales, &zero],
                    &[],
                );
                let product = graph.node("Mul", &[&product, &quantized.row_scales], &[]);
                (product, graph.node("MatMul", &[&quantized.outliers, outlier_matrix], &[]))
            }
        };
        Ok(graph.node("Add", &[&product, &rest], &[]))
    }
}

/// `weight` is `[outputs, inputs]`, as checkpoints have it.
fn matrix<T: super::proto::Element>(graph: &mut Graph, weight: &[T], inputs: usize) -> Wire {
    graph.constant(&[inputs, weight.len() / inputs], &transposed(weight, inputs))
}

fn quantize_weights(
    graph: &mut Graph,
    mut weight: Vec<f32>,
    bias: &[f32],
    channel_sizes: Option<&Vec<f32>>,
) -> Parameters {
    let inputs = weight.len() / bias.len();
    let sizes = channel_sizes.filter(|sizes| sizes.len() == inputs).cloned().unwrap_or_else(|| {
        let mut squares = vec![0.0; inputs];
        for row in weight.chunks(inputs) {
            squares.iter_mut().zip(row).for_each(|(sum, value)| *sum += value * value);
        }
        squares
    });
    let outliers = (0..inputs)
        .k_largest_by(OUTLIER_CHANNELS, |&a, &b| sizes[a].total_cmp(&sizes[b]))
        .collect_vec();
    let (mut exact, mut quantized, mut scales) = (Vec::new(), vec![0; weight.len()], Vec::new());
    for ((row, into), &bias) in
        weight.chunks_mut(inputs).zip(quantized.chunks_mut(inputs)).zip(bias)
    {
        exact.extend(
            outliers.iter().map(|&channel| std::mem::take(&mut row[channel])).chain([bias]),
        );
        scales.push(quantize(row, into));
    }
    let outlier_matrix = matrix(graph, &exact, outliers.len() + 1);
    Parameters::Int8 {
        matrix: matrix(graph, &quantized, inputs),
        scales: graph.vector(&scales),
        outliers,
        outlier_matrix,
        inputs,
    }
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

/// Each token has its own scale. With one scale for the batch, as in ONNX Runtime's own dynamic
/// quantization, a sentence's result would depend on its neighbours.
fn quantize_rows(
    graph: &mut Graph,
    input: &Wire,
    width: usize,
    outliers: &[usize],
) -> QuantizedInput {
    let (last_axis, floor) = (graph.vector(&[-1_i64]), graph.scalar(1e-12_f32));
    let mask = graph
        .vector(&(0..width).map(|channel| f32::from(!outliers.contains(&channel))).collect_vec());
    let ordinary = graph.node("Mul", &[input, &mask], &[]);
    let magnitudes = graph.node("Abs", &[&ordinary], &[]);
    let largest = graph.node("ReduceMax", &[&magnitudes, &last_axis], &[]);
    let row_scales = graph.node("Max", &[&largest, &floor], &[]);
    let unit = graph.node("Div", &[&ordinary, &row_scales], &[]);
    let (step, zero) = (graph.scalar(ACTIVATION_LIMIT.recip()), graph.scalar(ACTIVATION_ZERO));
    let rows = graph.node("QuantizeLinear", &[&unit, &step, &zero], &[]);

    let channels = graph.vector(&outliers.iter().map(|&channel| channel as i64).collect_vec());
    let exact = graph.node("Gather", &[input, &channels], &[Attribute::int("axis", -1)]);
    let (one_more, one) = (graph.vector(&[0_i64, 0, 0, 0, 0, 1]), graph.scalar(1.0_f32));
    QuantizedInput {
        rows,
        row_scales,
        outliers: graph.node("Pad", &[&exact, &one_more, &one], &[]),
    }
}
