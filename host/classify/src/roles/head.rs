//! The head above the frozen encoder: pooling, a context layer over the sentences, and the output.

use itertools::Itertools;
use ndarray::s;
use serde::{Deserialize, Serialize};

use super::{
    Features, Pooling, Scales,
    algebra::{
        Algebra, COLUMNS, Function, Matrix,
        Operator::{Add, Divide, Multiply},
        Site, runs, softmax,
    },
    crf,
    cues::{BUCKETS, SIGNS},
    lstm::Lstm,
};

const TRANSITIONS: &str = "transitions";

// Adam moves every weight at one pace, so an input's scale sets how fast the head learns from it.
// The encoder's thousands of numbers would otherwise drown the few signs and the rare words.
const STATE_SCALE: f32 = 0.3;
const SIGN_SCALE: f32 = 10.0;
const WORD_SCALE: f32 = 8.0;
const POSITION_SCALE: f32 = 5.0;
const TRANSITION_SCALE: f32 = 10.0;

const POSITIONS: usize = 4;
const ATTENTION_WIDTH: usize = 200;
const ATTENTION_QUERIES: usize = 15;

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Context {
    None,
    Lstm,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Decoder {
    Linear,
    Crf,
}

/// `models/recipes/roles.toml` explains each field.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub struct Head {
    pub pooling: Pooling,
    pub context: Context,
    pub output: Decoder,
    pub width: usize,
    pub shortcut: bool,
    pub cues: bool,
    pub position: bool,
}

impl Head {
    fn lstm(&self, name: &'static str) -> Lstm {
        Lstm { name, width: self.width }
    }

    /// Of the pooled vector, the sentence's own, and the one in context.
    pub fn widths(&self, state_width: usize) -> [usize; 3] {
        let pooled = match self.pooling {
            Pooling::Means => state_width,
            Pooling::Attention => ATTENTION_QUERIES * self.width,
        };
        let own = if self.shortcut { self.width } else { pooled };
        [pooled, own, if self.context == Context::Lstm { self.width } else { own }]
    }

    /// Of every parameter.
    pub fn shapes(&self, state_width: usize, labels: usize) -> Vec<(String, [usize; 2])> {
        let linear = |name: &str, inputs, outputs| {
            [(format!("{name}.weight"), [inputs, outputs]), (format!("{name}.bias"), [1, outputs])]
        };
        let [pooled, own, in_context] = self.widths(state_width);
        let mut shapes = Vec::from(linear("output", in_context, labels));
        if self.pooling == Pooling::Attention {
            shapes.extend(self.lstm("tokens").shapes(state_width));
            shapes.extend(linear("attention.keys", self.width, ATTENTION_WIDTH));
            shapes.push(("attention.queries".into(), [ATTENTION_WIDTH, ATTENTION_QUERIES]));
        }
        if self.context == Context::Lstm {
            shapes.extend(self.lstm("sentences").shapes(own));
        }
        shapes.extend(linear("own", pooled, own).into_iter().filter(|_| self.shortcut));
        let optional = [
            (self.shortcut && self.cues, "signs", [SIGNS + 1, own]),
            (self.cues, "words", [BUCKETS, labels]),
            (self.position, "position", [POSITIONS, own]),
            (self.output == Decoder::Crf, TRANSITIONS, [labels, labels]),
        ];
        shapes.extend(
            optional.into_iter().filter(|part| part.0).map(|(_, name, shape)| (name.into(), shape)),
        );
        shapes
    }

    /// All that does not depend on the document: each sentence's own vector, and its words' scores.
    pub fn alone<A: Algebra>(
        &self,
        ops: &A,
        scales: &Scales,
        sentences: &[&Features],
    ) -> (A::Matrix, Option<A::Matrix>) {
        let states = sentences.iter().map(|sentence| scales.states(sentence)).collect_vec();
        let tokens = states.iter().map(|states| states.len() / scales.width()).collect_vec();
        let mut states = states.concat();
        states.iter_mut().for_each(|value| *value *= STATE_SCALE);
        let mut own = ops.dropout(ops.constant(states, scales.width()), Site::Input);
        if self.pooling == Pooling::Attention {
            own = self.attend(ops, self.lstm("tokens").run(ops, &own, &tokens), &tokens);
        }
        if self.shortcut {
            own = ops.linear("own", &own);
            if self.cues {
                let signs = sentences.iter().flat_map(|sentence| {
                    sentence.signs.into_iter().chain([f32::from(sentence.states.is_empty())])
                });
                own = add_linear(
                    ops,
                    own,
                    "signs",
                    signs.map(|sign| sign * SIGN_SCALE).collect(),
                    SIGNS + 1,
                );
            }
            own = ops.apply(Function::Relu, own);
        }
        (own, self.cues.then(|| word_scores(ops, scales, sentences)))
    }

    fn attend<A: Algebra>(&self, ops: &A, states: A::Matrix, tokens: &[usize]) -> A::Matrix {
        let keys = ops.apply(Function::Tanh, ops.linear("attention.keys", &states));
        let weights =
            ops.apply(Function::Exp, ops.product(&keys, &ops.parameter("attention.queries")));
        let pooled = (0..ATTENTION_QUERIES).map(|query| {
            let weights = ops.part(&weights, COLUMNS, query..query + 1);
            let sums = ops.sum_runs(ops.combine(states.clone(), Multiply, &weights), tokens);
            ops.combine(sums, Divide, &ops.sum_runs(weights, tokens))
        });
        ops.join(pooled.collect(), COLUMNS)
    }

    /// `lengths` divide the sentences into passages. `places` are each one's number in its document,
    /// and that document's length.
    pub fn in_context<A: Algebra>(
        &self,
        ops: &A,
        mut own: A::Matrix,
        lengths: &[usize],
        places: &[(usize, usize)],
    ) -> A::Matrix {
        if self.position {
            own = add_linear(
                ops,
                own,
                "position",
                places.iter().flat_map(position).collect(),
                POSITIONS,
            );
        }
        if self.context == Context::None {
            return own;
        }
        let around =
            self.lstm("sentences").run(ops, &ops.dropout(own.clone(), Site::Hidden), lengths);
        if self.shortcut { ops.combine(around, Add, &own) } else { around }
    }

    pub fn scores<A: Algebra>(
        &self,
        ops: &A,
        vectors: A::Matrix,
        word_scores: Option<A::Matrix>,
    ) -> A::Matrix {
        let scores = ops.linear("output", &ops.dropout(vectors, Site::Hidden));
        word_scores.iter().fold(scores, |scores, words| ops.combine(scores, Add, words))
    }

    /// None without a CRF.
    pub fn transitions<A: Algebra>(&self, ops: &A) -> Option<A::Matrix> {
        let scale = ops.constant(vec![TRANSITION_SCALE], 1);
        (self.output == Decoder::Crf)
            .then(|| ops.combine(ops.parameter(TRANSITIONS), Multiply, &scale))
    }
}

/// From scores to calibrated probabilities.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Tilt {
    /// For each label. They favour the rare ones.
    pub offsets: Vec<f32>,
    pub temperature: f32,
}

impl Tilt {
    /// With a CRF, they start from each sentence's marginals over its passage's labellings.
    pub fn probabilities(
        &self,
        scores: &Matrix,
        transitions: Option<&Matrix>,
        lengths: &[usize],
    ) -> Vec<Vec<f32>> {
        let passages = runs(lengths).flat_map(|rows| {
            let scores = scores.slice(s![rows, ..]);
            let logits = transitions.map_or(scores.to_owned(), |transitions| {
                crf::posterior(scores, transitions.view())
                    .marginals
                    .mapv(|share| (share + 1e-300).ln() as f32)
            });
            let logits = (logits + ndarray::aview1(&self.offsets)) / self.temperature;
            logits.rows().into_iter().map(|row| row.to_vec()).collect_vec()
        });
        passages.update(|row| softmax(row)).collect()
    }
}

fn add_linear<A: Algebra>(
    ops: &A,
    sum: A::Matrix,
    name: &str,
    values: Vec<f32>,
    width: usize,
) -> A::Matrix {
    ops.combine(sum, Add, &ops.product(&ops.constant(values, width), &ops.parameter(name)))
}

fn word_scores<A: Algebra>(ops: &A, scales: &Scales, sentences: &[&Features]) -> A::Matrix {
    let buckets = sentences.iter().flat_map(|sentence| &sentence.buckets).map(|&at| at as usize);
    let weights = sentences.iter().flat_map(|sentence| scales.weights(sentence));
    let weights = ops.dropout(
        ops.constant(weights.map(|weight| weight * WORD_SCALE).collect(), 1),
        Site::Hidden,
    );
    let rows = ops.pick_rows(&ops.parameter("words"), &buckets.collect_vec());
    let counts = sentences.iter().map(|sentence| sentence.buckets.len()).collect_vec();
    ops.sum_runs(ops.combine(rows, Multiply, &weights), &counts)
}

/// How far through the document, and how near its start, its very end and its last page.
fn position(&(at, length): &(usize, usize)) -> [f32; POSITIONS] {
    let (before, after) = (at as f32, (length - 1 - at) as f32);
    let through = 2.0 * before / length as f32 - 1.0;
    [through, (-before / 8.0).exp(), (-after / 3.0).exp(), (-after / 15.0).exp()]
        .map(|value| f32::from(length > 1) * value * POSITION_SCALE)
}
