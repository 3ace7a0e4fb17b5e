//! Labelled candidates as the network takes them.

use anyhow::Result;
use half::f16;
use irac_classify::{OnProgress, Reading};
use irac_encoder::{Checkpoint, Device, Encoder, Output, Precision, Runtime, Sequence, Tokenizer};

use itertools::izip;

use crate::Labelled;

/// One window.
#[derive(Clone)]
pub struct Input {
    pub sequence: Sequence,
    /// Its share in its candidate's score.
    pub weight: f32,
    /// What the frozen layers make of it, if there are any. This is never written to disk.
    pub frozen: Vec<f16>,
}

#[derive(Clone)]
pub struct Example {
    pub inputs: Vec<Input>,
    pub label: bool,
    /// The same for a run of rows that answer one question, or that have none and share a background.
    pub group: usize,
}

/// The pairs that the model will be served, less options that depend on their rivals.
pub fn examples(
    data: &Labelled,
    reading: Reading,
    tokenizer: &Tokenizer,
    max_tokens: usize,
) -> Result<Vec<Example>> {
    let pairs = irac_classify::training_pairs(&data.docket, reading, tokenizer, max_tokens)?;
    let runs = data.docket.questions.chunk_by(|one, next| {
        one.text == next.text && (!one.text.is_empty() || one.background == next.background)
    });
    let groups = runs.enumerate().flat_map(|(group, run)| {
        run.iter().flat_map(|question| &question.candidates).map(move |_| group)
    });
    let labelled =
        izip!(pairs, data.labels.iter().flatten(), groups).filter(|(pairs, ..)| !pairs.is_empty());
    let input = |(sequence, weight)| Input { sequence, weight, frozen: Vec::new() };
    Ok(labelled
        .map(|(pairs, &label, group)| Example {
            inputs: pairs.into_iter().map(input).collect(),
            label,
            group,
        })
        .collect())
}

/// Runs the lowest `layers` once, on ONNX Runtime.
pub fn run_frozen_layers<'a>(
    examples: impl Iterator<Item = &'a mut Example>,
    checkpoint: &Checkpoint,
    layers: usize,
    (runtime, device, precision): (&Runtime, Device, Precision),
    on_progress: OnProgress,
) -> Result<()> {
    if layers == 0 {
        return Ok(());
    }
    let mut lower = checkpoint.clone();
    lower.config.num_hidden_layers = layers;
    let kept = if layers == checkpoint.config.num_hidden_layers {
        lower.config.hidden_size
    } else {
        usize::MAX
    };
    let mut inputs: Vec<&mut Input> = examples.flat_map(|example| &mut example.inputs).collect();
    let sequences: Vec<Sequence> = inputs.iter().map(|input| input.sequence.clone()).collect();
    let mut done = 0;
    Encoder::new(runtime, &lower, Output::Hidden, device, precision)?.run(
        &sequences,
        |at, hidden| {
            inputs[at].frozen = hidden.into_iter().take(kept).map(f16::from_f32).collect();
            done += 1;
            on_progress(done, sequences.len())
        },
    )
}
