//! The transformer as an ONNX graph.

mod graph;
mod linear;
mod proto;

use std::collections::HashMap;

use anyhow::{Context, Result};
use ort::value::{DynValue, Tensor as OrtTensor};

use self::{
    graph::{Graph, Wire},
    linear::Linears,
    proto::Attribute,
};
use crate::{
    Batch, Checkpoint, Config, Tensor,
    transformer::{self, Index, Ops, Output, Side},
};

#[derive(Clone, Copy, Debug, PartialEq, strum::Display)]
pub enum Precision {
    #[strum(to_string = "fp32")]
    Float,
    /// For the products with weights. Sums, norms and attention stay in fp32, where nothing overflows.
    #[strum(to_string = "fp16")]
    Half,
    #[strum(to_string = "int8")]
    Int8,
}

/// How to make one of the graph's inputs from a batch.
pub enum Feed {
    /// Tables stay out of the graph: DeBERTa's is 400 MB, more than a WebGPU buffer may hold.
    Embeddings(Tensor, Index),
    /// `[batch, 1, 1, keys]`.
    Mask,
    /// The rows for the `2 · length` distances from a token on this side to one on the other.
    DistanceRows(Side),
}

impl Feed {
    pub fn value(&self, config: &Config, batch: &Batch) -> Result<DynValue> {
        let (count, length) = (batch.sequences.len(), batch.length);
        Ok(match self {
            Self::Embeddings(table, index) => {
                let mut values = Vec::with_capacity(count * length * config.hidden_size);
                for row in batch.rows(config, *index) {
                    values.extend(
                        table.row(row).context("the tokenizer does not belong to these weights")?,
                    );
                }
                OrtTensor::from_array(([count, length, config.hidden_size], values))?.into_dyn()
            }
            Self::Mask => {
                OrtTensor::from_array(([count, 1, 1, length], batch.key_mask()))?.into_dyn()
            }
            Self::DistanceRows(side) => {
                let rows = config.distance_rows(*side, length);
                OrtTensor::from_array(([rows.len()], rows))?.into_dyn()
            }
        })
    }
}

/// Returns the serialized model, and a feed for each of its inputs.
pub fn emit(
    checkpoint: &Checkpoint,
    output: Output,
    precision: Precision,
    padded: bool,
) -> Result<(Vec<u8>, Vec<Feed>)> {
    let mut emitter = Emitter {
        checkpoint,
        precision,
        graph: Graph::default(),
        linears: Linears::default(),
        feeds: Vec::new(),
        by_head: HashMap::new(),
        mask: None,
        distance_rows: [None, None],
    };
    if padded {
        emitter.mask = Some(emitter.input::<f32>(Feed::Mask));
    }
    let parts = transformer::forward(&mut emitter, &checkpoint.config, output)?;
    let parts: Vec<&str> = parts.iter().map(String::as_str).collect();
    let result = emitter.graph.node("Concat", &parts, &[Attribute::int("axis", -1)]);
    Ok((emitter.graph.finish(&result), emitter.feeds))
}

struct Emitter<'a> {
    checkpoint: &'a Checkpoint,
    precision: Precision,
    graph: Graph,
    linears: Linears,
    feeds: Vec<Feed>,
    /// DeBERTa splits its queries and keys into heads twice.
    by_head: HashMap<Wire, Wire>,
    mask: Option<Wire>,
    distance_rows: [Option<Wire>; 2],
}

impl Emitter<'_> {
    fn input<T: proto::Element>(&mut self, feed: Feed) -> Wire {
        self.feeds.push(feed);
        self.graph.input::<T>()
    }

    fn split_heads(&mut self, input: &Wire) -> Wire {
        let config = &self.checkpoint.config;
        let shape = [0, 0, config.num_attention_heads as i64, config.head_size() as i64];
        let split = self.by_head.entry(input.clone()).or_insert_with(|| {
            let split = self.graph.reshape(input, &shape);
            self.graph.transpose(&split, &[0, 2, 1, 3])
        });
        split.clone()
    }

    /// From `[batch, heads, n, 2n]`, by offset from −n, to `[batch, heads, n, n]`, by position. Read
    /// as rows that are one shorter, each row shifts by one; that is far cheaper than a gather.
    fn offsets_to_positions(&mut self, scores: &Wire) -> Wire {
        let graph = &mut self.graph;
        let axes = |start, end| [Attribute::int("start", start), Attribute::int("end", end)];
        let length = graph.node("Shape", &[scores], &axes(2, 3));
        let (keep, rest) = (graph.vector(&[0_i64, 0]), graph.vector(&[-1_i64]));
        let shorter = graph.node("Concat", &[&keep, &length, &rest], &[Attribute::int("axis", 0)]);
        let (zero, end) = (graph.vector(&[0_i64]), graph.vector(&[i64::MAX]));
        let flat = graph.reshape(scores, &[0, 0, -1]);
        let flat = graph.slice(&flat, 2, &length, &end);
        let shifted = graph.node("Reshape", &[&flat, &shorter], &[]);
        graph.slice(&shifted, 3, &zero, &length)
    }
}

impl Ops for Emitter<'_> {
    type Tensor = Wire;

    fn embed(&mut self, name: &str, index: Index) -> Result<Wire> {
        let (table, _) = self.checkpoint.weights.matrix(&format!("{name}.weight"))?;
        Ok(self.input::<f32>(Feed::Embeddings(table, index)))
    }

    fn table(&mut self, name: &str) -> Result<Wire> {
        let (table, [rows, width]) = self.checkpoint.weights.matrix(&format!("{name}.weight"))?;
        Ok(self.graph.constant(&[1, rows, width], &table.values()))
    }

    fn linear(&mut self, name: &str, input: &Wire) -> Result<Wire> {
        // The head costs next to nothing, and its errors would go straight into the logits.
        let precision =
            if name.starts_with("encoder.") { self.precision } else { Precision::Float };
        self.linears.apply(&mut self.graph, &self.checkpoint.weights, name, input, precision)
    }

    fn layer_norm(&mut self, name: &str, input: &Wire) -> Result<Wire> {
        let [weight, bias] =
            ["weight", "bias"].map(|part| self.checkpoint.weights.get(&format!("{name}.{part}")));
        let (weight, bias) = (weight?.values(), bias?.values());
        let parameters = [self.graph.vector(&weight), self.graph.vector(&bias)];
        let epsilon = Attribute::float("epsilon", self.checkpoint.config.layer_norm_eps);
        let output = self.graph.node(
            "LayerNormalization",
            &[input, &parameters[0], &parameters[1]],
            &[epsilon],
        );
        let sizes = weight.iter().zip(bias).map(|(weight, bias)| weight.abs() + bias.abs());
        self.linears.channel_sizes.insert(output.clone(), sizes.collect());
        Ok(output)
    }

    fn add(&mut self, left: &Wire, right: &Wire) -> Wire {
        self.graph.node("Add", &[left, right], &[])
    }

    fn scale(&mut self, input: &Wire, factor: f32) -> Wire {
        let factor = self.graph.scalar(factor);
        self.graph.node("Mul", &[input, &factor], &[])
    }

    fn gelu(&mut self, input: &Wire) -> Wire {
        self.graph.node("Gelu", &[input], &[])
    }

    fn tanh(&mut self, input: &Wire) -> Wire {
        self.graph.node("Tanh", &[input], &[])
    }

    fn dropout(&mut self, input: Wire) -> Wire {
        input
    }

    fn first_token(&mut self, input: &Wire) -> Wire {
        let (start, end) = (self.graph.vector(&[0_i64]), self.graph.vector(&[1_i64]));
        self.graph.slice(input, 1, &start, &end)
    }

    fn attention(
        &mut self,
        [query, key, value]: [&Wire; 3],
        scale: f32,
        bias: Option<&Wire>,
    ) -> Wire {
        // Spelled out, because the WebGPU provider's MultiHeadAttention is wrong on some drivers.
        let [query, key, value] = [query, key, value].map(|part| self.split_heads(part));
        let key = self.graph.transpose(&key, &[0, 1, 3, 2]);
        let scores = self.graph.node("MatMul", &[&query, &key], &[]);
        let mut scores = self.scale(&scores, scale);
        for term in bias.cloned().into_iter().chain(self.mask.clone()) {
            scores = self.add(&scores, &term);
        }
        let weights = self.graph.node("Softmax", &[&scores], &[]);
        let attended = self.graph.node("MatMul", &[&weights, &value], &[]);
        let attended = self.graph.transpose(&attended, &[0, 2, 1, 3]);
        self.graph.reshape(&attended, &[0, 0, -1])
    }

    fn distance_scores(&mut self, content: &Wire, side: Side, distances: &Wire) -> Wire {
        let known = self.distance_rows[side as usize].take();
        let rows = known.unwrap_or_else(|| self.input::<i64>(Feed::DistanceRows(side)));
        let (content, distances) = (self.split_heads(content), self.split_heads(distances));
        let distances =
            self.graph.node("Gather", &[&distances, &rows], &[Attribute::int("axis", 2)]);
        self.distance_rows[side as usize] = Some(rows);
        let distances = self.graph.transpose(&distances, &[0, 1, 3, 2]);
        let by_offset = self.graph.node("MatMul", &[&content, &distances], &[]);
        let scores = self.offsets_to_positions(&by_offset);
        match side {
            Side::Query => scores,
            Side::Key => self.graph.transpose(&scores, &[0, 1, 3, 2]),
        }
    }
}
