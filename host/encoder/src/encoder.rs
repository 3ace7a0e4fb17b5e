//! Runs a checkpoint on a device.

use std::{
    sync::{
        Mutex, PoisonError,
        atomic::{AtomicUsize, Ordering},
        mpsc,
    },
    thread,
};

use anyhow::{Context, Result, anyhow, ensure};
use itertools::Itertools;
use ort::session::{Session, SessionInputValue};
use rayon::prelude::*;

use crate::{
    Batch, Checkpoint, Config, Device, Output, Precision, Runtime, Sequence, batch,
    onnx::{self, Feed},
};

/// Each session on the CPU holds its own copy of the weights, so more cores share these few.
const MOST_SESSIONS: usize = 4;

pub struct Encoder {
    pub config: Config,
    output: Output,
    device: Device,
    /// Cores that each run a batch of their own are half as fast again as cores that share one.
    sessions: Mutex<Vec<Session>>,
    feeds: Vec<Feed>,
    padding_step: usize,
    /// It falls to what the card turns out to have room for.
    token_budget: AtomicUsize,
}

impl Encoder {
    pub fn new(
        runtime: &Runtime,
        checkpoint: &Checkpoint,
        output: Output,
        device: Device,
        precision: Precision,
    ) -> Result<Self> {
        let cores = thread::available_parallelism()?.get();
        // A CPU is fastest with no padding and a batch that fits its cache. A GPU wants few, large calls.
        let (count, padding_step, token_budget) = if device == Device::Cpu {
            (cores.min(MOST_SESSIONS), 1, 256)
        } else {
            (1, 32, 16_384)
        };
        let (model, feeds) = onnx::emit(checkpoint, output, precision, padding_step > 1)?;
        let session = |at: usize| -> Result<Session> {
            let plain = |error| anyhow!("{error}");
            let builder = Session::builder(&runtime.environment)?
                .with_intra_threads((cores + at) / count)
                .map_err(plain)?;
            // Threads spin between a run's many small operators, but not between runs.
            let builder =
                builder.with_config_entry("session.force_spinning_stop", "1").map_err(plain)?;
            // A plan is kept for each shape of input, and nearly every batch has a new one.
            let builder = builder.with_memory_pattern(false).map_err(plain)?;
            Ok(device.attach(runtime, builder)?.commit_from_memory(&model)?)
        };
        let sessions: Result<_> = (0..count).into_par_iter().map(session).collect();
        Ok(Self {
            config: checkpoint.config.clone(),
            output,
            device,
            sessions: Mutex::new(sessions.map_err(|error| device.blame(error))?),
            feeds,
            padding_step,
            token_budget: token_budget.into(),
        })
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
        let plan =
            batch::plan(sequences, self.padding_step, self.token_budget.load(Ordering::Relaxed));
        let next = AtomicUsize::new(0);
        let mut sessions = self.sessions.lock().unwrap_or_else(PoisonError::into_inner);
        thread::scope(|scope| {
            let (sender, finished) = mpsc::channel();
            for session in sessions.iter_mut().take(plan.len()) {
                let (sender, plan, next) = (sender.clone(), &plan, &next);
                scope.spawn(move || {
                    while let Some((length, members)) =
                        plan.get(next.fetch_add(1, Ordering::Relaxed))
                    {
                        let batch = Batch {
                            sequences: members.iter().map(|&at| &sequences[at]).collect(),
                            length: *length,
                        };
                        if sender.send((members, self.run_in_parts(session, &batch))).is_err() {
                            break;
                        }
                    }
                });
            }
            drop(sender);
            for (members, outputs) in finished {
                members.iter().zip(outputs?).try_for_each(|(&at, output)| deliver(at, output))?;
            }
            Ok(())
        })
    }

    pub fn run_all(&self, sequences: &[Sequence]) -> Result<Vec<Vec<f32>>> {
        let mut outputs = vec![Vec::new(); sequences.len()];
        self.run(sequences, |at, output| {
            outputs[at] = output;
            Ok(())
        })?;
        Ok(outputs)
    }

    /// No provider says how much memory it has left, so a batch that fails on a GPU is halved.
    fn run_in_parts(&self, session: &mut Session, batch: &Batch) -> Result<Vec<Vec<f32>>> {
        let count = batch.sequences.len();
        if count == 1 || self.device == Device::Cpu {
            return self.run_batch(session, batch).map_err(|error| self.device.blame(error));
        }
        self.run_batch(session, batch).or_else(|_| {
            self.token_budget.fetch_min(count.div_ceil(2) * batch.length, Ordering::Relaxed);
            let halves = batch.sequences.chunks(count.div_ceil(2)).map(|half| {
                self.run_in_parts(session, &Batch { sequences: half.into(), length: batch.length })
            });
            halves.flatten_ok().collect()
        })
    }

    fn run_batch(&self, session: &mut Session, batch: &Batch) -> Result<Vec<Vec<f32>>> {
        let inputs = self.feeds.iter().map(|feed| Ok(feed.value(&self.config, batch)?.into()));
        let inputs: Vec<SessionInputValue> = inputs.collect::<Result<_>>()?;

        let outputs = session.run(inputs.as_slice()).context("the model failed")?;
        let (_, values) = outputs[0].try_extract_tensor::<f32>()?;
        ensure!(values.iter().all(|value| value.is_finite()), "the model's output is not a number");
        let rows = values.chunks(values.len() / batch.sequences.len()).zip(&batch.sequences);
        let unpadded = rows.map(|(row, sequence)| match self.output {
            Output::Hidden | Output::EveryLayer => {
                row[..sequence.tokens.len() * row.len() / batch.length].to_vec()
            }
            Output::Logits => row.to_vec(),
        });
        Ok(unpadded.collect())
    }
}
