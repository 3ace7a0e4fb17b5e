//! Runs a checkpoint on a device.

use std::{
    path::Path,
    sync::{Mutex, PoisonError},
    thread,
};

use anyhow::{Context, Result, anyhow, ensure};
use ort::session::{Session, SessionInputValue};

use crate::{
    Batch, Config, Device, Output, Precision, Runtime, Sequence, Weights, batch,
    onnx::{self, Feed},
    transformer::head_modules,
};

pub struct Checkpoint {
    pub config: Config,
    pub weights: Weights,
}

impl Checkpoint {
    pub fn read(folder: &Path) -> Result<Self> {
        Ok(Self { config: Config::read(folder)?, weights: Weights::read(folder)? })
    }

    pub fn has_head(&self) -> bool {
        head_modules(self.config.architecture)
            .iter()
            .all(|name| self.weights.contains(&format!("{name}.weight")))
    }
}

pub struct Encoder {
    pub config: Config,
    output: Output,
    session: Mutex<Session>,
    feeds: Vec<Feed>,
    padding_step: usize,
    token_budget: usize,
}

impl Encoder {
    pub fn new(
        runtime: &Runtime,
        checkpoint: &Checkpoint,
        output: Output,
        device: Device,
        precision: Precision,
    ) -> Result<Self> {
        // A CPU is fastest with no padding and a batch that fits its cache. A GPU wants few, large calls.
        let (padding_step, token_budget) =
            if device == Device::Cpu { (1, 384) } else { (32, 4096) };
        let (model, feeds) = onnx::emit(checkpoint, output, precision, padding_step > 1)?;
        let threads = thread::available_parallelism()?.get();
        let builder = Session::builder(&runtime.environment)?
            .with_intra_threads(threads)
            // Threads spin between a run's many small operators, but not between runs.
            .and_then(|builder| builder.with_config_entry("session.force_spinning_stop", "1"))
            // A plan is kept for each shape of input, and nearly every batch has a new one.
            .and_then(|builder| builder.with_memory_pattern(false))
            .map_err(|error| anyhow!("{error}"))?;
        let session = device.attach(runtime, builder)?.commit_from_memory(&model)?;
        let config = checkpoint.config.clone();
        Ok(Self { config, output, session: Mutex::new(session), feeds, padding_step, token_budget })
    }

    /// Hands `deliver` each sequence's index and output as soon as it is ready. An error from
    /// `deliver` stops the rest, which is how a caller cancels.
    pub fn run(
        &self,
        sequences: &[Sequence],
        mut deliver: impl FnMut(usize, Vec<f32>) -> Result<()>,
    ) -> Result<()> {
        for sequence in sequences {
            let (length, limit) = (sequence.tokens.len(), self.config.max_tokens());
            ensure!(
                (1..=limit).contains(&length),
                "an input has {length} tokens, and the model reads 1 to {limit}"
            );
        }
        for (length, members) in batch::plan(sequences, self.padding_step, self.token_budget) {
            let batch =
                Batch { sequences: members.iter().map(|&at| &sequences[at]).collect(), length };
            for (at, output) in members.into_iter().zip(self.run_batch(&batch)?) {
                deliver(at, output)?;
            }
        }
        Ok(())
    }

    pub fn run_all(&self, sequences: &[Sequence]) -> Result<Vec<Vec<f32>>> {
        let mut outputs = vec![Vec::new(); sequences.len()];
        self.run(sequences, |at, output| {
            outputs[at] = output;
            Ok(())
        })?;
        Ok(outputs)
    }

    fn run_batch(&self, batch: &Batch) -> Result<Vec<Vec<f32>>> {
        let inputs = self.feeds.iter().map(|feed| Ok(feed.value(&self.config, batch)?.into()));
        let inputs: Vec<SessionInputValue> = inputs.collect::<Result<_>>()?;
        let mut session = self.session.lock().unwrap_or_else(PoisonError::into_inner);
        let outputs = session.run(inputs.as_slice()).context("the model failed")?;
        let (_, values) = outputs[0].try_extract_tensor::<f32>()?;
        ensure!(values.iter().all(|value| value.is_finite()), "the model's output is not a number");
        let rows = values.chunks(values.len() / batch.sequences.len()).zip(&batch.sequences);
        let unpadded = rows.map(|(row, sequence)| match self.output {
            Output::Hidden => row[..sequence.tokens.len() * self.config.hidden_size].to_vec(),
            Output::Logits => row.to_vec(),
        });
        Ok(unpadded.collect())
    }
}
