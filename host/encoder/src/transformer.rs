//! The transformer, written once. Inference implements [`Ops`] by emitting an ONNX graph; training
//! implements it on tensors that keep gradients.

use std::ops::Range;

use anyhow::Result;

use crate::{Architecture, Config};

/// Which of a token's numbers picks its row in an embedding table.
#[derive(Clone, Copy)]
pub enum Index {
    Token,
    Position,
    Segment,
}

/// Which side of the attention a tensor is on.
#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    Query,
    Key,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Output {
    /// The last layer's vector for every token.
    Hidden,
    /// Every layer's vector for every token, side by side.
    EveryLayer,
    /// The classification head's score for each label, and then the vector that those come from.
    Logits,
}

/// Operations on the current batch. Tensors are `[batch, tokens, width]`, and attention scores are
/// `[batch, heads, queries, keys]`. A `name` is a module's name in the checkpoint.
pub trait Ops {
    type Tensor: Clone;

    fn embed(&mut self, name: &str, index: Index) -> Result<Self::Tensor>;
    /// A whole embedding table, as a batch of one.
    fn table(&mut self, name: &str) -> Result<Self::Tensor>;
    fn linear(&mut self, name: &str, input: &Self::Tensor) -> Result<Self::Tensor>;
    fn layer_norm(&mut self, name: &str, input: &Self::Tensor) -> Result<Self::Tensor>;
    fn add(&mut self, left: &Self::Tensor, right: &Self::Tensor) -> Self::Tensor;
    fn scale(&mut self, input: &Self::Tensor, factor: f32) -> Self::Tensor;
    fn gelu(&mut self, input: &Self::Tensor) -> Self::Tensor;
    fn tanh(&mut self, input: &Self::Tensor) -> Self::Tensor;
    /// Hidden dropout; the identity outside training.
    fn dropout(&mut self, input: Self::Tensor) -> Self::Tensor;
    fn first_token(&mut self, input: &Self::Tensor) -> Self::Tensor;
    /// `softmax(scale · query · keyᵀ + bias) · value` for each head, blind to padding.
    fn attention(
        &mut self,
        query_key_value: [&Self::Tensor; 3],
        scale: f32,
        bias: Option<&Self::Tensor>,
    ) -> Self::Tensor;
    /// For each head, query and key: the product of the `content` on one `side` with the row of
    /// `distances` that [`Config::distance_rows`] gives for the two.
    fn distance_scores(
        &mut self,
        content: &Self::Tensor,
        side: Side,
        distances: &Self::Tensor,
    ) -> Self::Tensor;
}

/// The parts of the output, to be laid side by side.
pub fn forward<O: Ops>(ops: &mut O, config: &Config, output: Output) -> Result<Vec<O::Tensor>> {
    let (mut hidden, all) = (embeddings(ops, config)?, 0..config.num_hidden_layers);
    match output {
        Output::Hidden => Ok(vec![layers(ops, config, all, hidden, false)?]),
        Output::EveryLayer => all
            .map(|index| {
                hidden = layers(ops, config, index..index + 1, hidden.clone(), false)?;
                Ok(hidden.clone())
            })
            .collect(),
        Output::Logits => {
            let first_token = layers(ops, config, all, hidden, true)?;
            Ok(head(ops, config, &first_token)?.into())
        }
    }
}

/// The head reads one token, so with `for_head` the last layer finishes no other.
pub fn layers<O: Ops>(
    ops: &mut O,
    config: &Config,
    indices: Range<usize>,
    mut hidden: O::Tensor,
    for_head: bool,
) -> Result<O::Tensor> {
    let distances = distance_embeddings(ops, config)?;
    for index in indices {
        let first_only = for_head && index + 1 == config.num_hidden_layers;
        hidden = layer(ops, config, index, hidden, distances.as_ref(), first_only)?;
    }
    Ok(hidden)
}

pub fn embeddings<O: Ops>(ops: &mut O, config: &Config) -> Result<O::Tensor> {
    let tables: &[_] = match config.architecture {
        Architecture::Bert | Architecture::Roberta => &[
            ("embeddings.position_embeddings", Index::Position),
            ("embeddings.token_type_embeddings", Index::Segment),
        ],
        Architecture::Deberta => &[],
    };
    let mut sum = ops.embed("embeddings.word_embeddings", Index::Token)?;
    for &(name, index) in tables {
        let rows = ops.embed(name, index)?;
        sum = ops.add(&sum, &rows);
    }
    let normal = ops.layer_norm("embeddings.LayerNorm", &sum)?;
    Ok(ops.dropout(normal))
}

fn distance_embeddings<O: Ops>(ops: &mut O, config: &Config) -> Result<Option<O::Tensor>> {
    if config.architecture != Architecture::Deberta {
        return Ok(None);
    }
    let table = ops.table("encoder.rel_embeddings")?;
    ops.layer_norm("encoder.LayerNorm", &table).map(Some)
}

fn layer<O: Ops>(
    ops: &mut O,
    config: &Config,
    index: usize,
    mut hidden: O::Tensor,
    distances: Option<&O::Tensor>,
    first_only: bool,
) -> Result<O::Tensor> {
    let name = format!("encoder.layer.{index}");
    let mut attended = self_attention(ops, config, &name, &hidden, distances)?;
    if first_only {
        attended = ops.first_token(&attended);
        hidden = ops.first_token(&hidden);
    }
    let hidden = residual(ops, &format!("{name}.attention.output"), &attended, &hidden)?;
    let wide = ops.linear(&format!("{name}.intermediate.dense"), &hidden)?;
    let wide = ops.gelu(&wide);
    residual(ops, &format!("{name}.output"), &wide, &hidden)
}

pub(crate) fn projection_module(config: &Config, layer: &str, part: &str) -> String {
    let suffix = if config.architecture == Architecture::Deberta { "_proj" } else { "" };
    format!("{layer}.attention.self.{part}{suffix}")
}

fn self_attention<O: Ops>(
    ops: &mut O,
    config: &Config,
    layer: &str,
    hidden: &O::Tensor,
    distances: Option<&O::Tensor>,
) -> Result<O::Tensor> {
    let name = |part: &str| projection_module(config, layer, part);
    let query = ops.linear(&name("query"), hidden)?;
    let key = ops.linear(&name("key"), hidden)?;
    let value = ops.linear(&name("value"), hidden)?;
    let head_size = config.head_size() as f32;
    let Some(distances) = distances else {
        return Ok(ops.attention([&query, &key, &value], head_size.sqrt().recip(), None));
    };

    // DeBERTa's score has three terms: content to content, content to distance, and the reverse.
    let scale = (3.0 * head_size).sqrt().recip();
    let distances = ops.dropout(distances.clone());
    let mut scores = |content: &O::Tensor, side: Side, opposite: &str| -> Result<O::Tensor> {
        let projected = ops.linear(&name(opposite), &distances)?;
        let projected = ops.scale(&projected, scale);
        Ok(ops.distance_scores(content, side, &projected))
    };
    let from_query = scores(&query, Side::Query, "key")?;
    let from_key = scores(&key, Side::Key, "query")?;
    let bias = ops.add(&from_query, &from_key);
    Ok(ops.attention([&query, &key, &value], scale, Some(&bias)))
}

fn residual<O: Ops>(
    ops: &mut O,
    name: &str,
    update: &O::Tensor,
    hidden: &O::Tensor,
) -> Result<O::Tensor> {
    let update = ops.linear(&format!("{name}.dense"), update)?;
    let update = ops.dropout(update);
    let sum = ops.add(&update, hidden);
    ops.layer_norm(&format!("{name}.LayerNorm"), &sum)
}

/// The head's two linear modules, in order.
pub fn head_modules(architecture: Architecture) -> [&'static str; 2] {
    match architecture {
        Architecture::Bert | Architecture::Deberta => ["pooler.dense", "classifier"],
        Architecture::Roberta => ["classifier.dense", "classifier.out_proj"],
    }
}

/// The scores, and the input of the last layer.
pub fn head<O: Ops>(
    ops: &mut O,
    config: &Config,
    first_token: &O::Tensor,
) -> Result<[O::Tensor; 2]> {
    let [pooler, classifier] = head_modules(config.architecture);
    let pooled = ops.linear(pooler, first_token)?;
    let pooled = match config.architecture {
        Architecture::Bert | Architecture::Roberta => ops.tanh(&pooled),
        Architecture::Deberta => ops.gelu(&pooled),
    };
    let pooled = ops.dropout(pooled);
    Ok([ops.linear(classifier, &pooled)?, pooled])
}
