//! Times one step of R-Drop and focal loss on a whole encoder, with a batch of four.

use std::time::Instant;

use anyhow::Result;
use irac_encoder::{Checkpoint, Device, Sequence};
use irac_engine::{Home, Model, Unwatched};
use irac_train::{Example, Input, Network, Optimizer, Recipe, TrainingDevice, add_head};

use crate::bench::Peers;

const MODEL: &str = "google-bert/bert-base-uncased";

#[derive(clap::Args)]
pub struct Arguments {
    /// Tokens in each example
    #[arg(long, default_value_t = 128)]
    length: usize,
    #[command(flatten)]
    peers: Peers,
}

pub fn run(Arguments { length, peers }: Arguments) -> Result<()> {
    let seconds = fastest_step(length)?;
    println!("{MODEL}, 4 × {length} tokens\nirac     {seconds:.2} s");
    for peer in peers.run(&["train".as_ref(), "--length".as_ref(), length.to_string().as_ref()])? {
        let (name, taken) = (
            peer["peer"].as_str().unwrap_or("peer"),
            peer["seconds_per_step"].as_f64().unwrap_or(f64::NAN),
        );
        println!("{name:<8} {taken:.2} s  irac takes {:.2} times as long", seconds / taken);
    }
    Ok(())
}

/// The faster of two, after one to warm up.
fn fastest_step(length: usize) -> Result<f64> {
    let mut checkpoint =
        Checkpoint::read(Model::locate(&Home::locate()?, MODEL)?.fetch(&Unwatched)?)?;
    add_head(&mut checkpoint, 0);
    let mut random = fastrand::Rng::with_seed(0);
    let examples = [false, false, false, true].map(|label| {
        let sequence = Sequence {
            tokens: (0..length).map(|_| random.u32(1000..20_000)).collect(),
            segments: vec![0; length],
        };
        Example {
            group: 0,
            inputs: vec![Input { sequence, weight: 1.0, frozen: Vec::new() }],
            label,
        }
    });
    let recipe =
        Recipe::new("depth = 'whole'\nloss = 'focal'\nregularizer = 'r-drop'", Default::default())?;
    let inputs = examples.iter().flat_map(|example| &example.inputs);
    let mut network =
        Network::new(&checkpoint, &recipe, inputs, &TrainingDevice::choose(Device::Cpu)?.burn)?;
    let mut optimizer = Optimizer::default();
    let mut timed = |step| {
        let start = Instant::now();
        optimizer
            .step(&mut network, &examples.each_ref(), &recipe, step, 100)
            .map(|_| start.elapsed().as_secs_f64())
    };
    timed(0)?;
    Ok(timed(1)?.min(timed(2)?))
}
