//! Maintainers' commands: `cargo xtask --help`.

mod adapter;
mod bench;
mod calibrate;
mod errors;
mod examples;
mod index;
mod legalbench;
mod plugins;
mod release;
mod sentences;
mod simulate;
mod step;

use std::path::Path;

use anyhow::Result;
use clap::Parser;

// As in irac itself, so that timings hold for it.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[derive(Parser)]
enum Command {
    /// Rebuild plugin/built from the plugins' sources
    Plugins(plugins::Arguments),
    /// Train an answer adapter on models/answers/train
    Adapter(adapter::Arguments),
    /// Score an answer model on models/answers/dev, with its errors sorted by cause
    Errors(errors::Arguments),
    /// Refit models/answers/calibration.json
    Calibrate(calibrate::Arguments),
    /// Time irac, beside a peer if one is given
    Bench(bench::Arguments),
    /// Time the indexing of authorities, and searches of them
    Index(index::Arguments),
    /// Time one whole-encoder training step, beside a peer if one is given
    Step(step::Arguments),
    /// Write LegalBench's tasks in irac's columns, and split three for training
    Legalbench(legalbench::Arguments),
    /// Correct wrong roles as a user would, and print the learning curve
    Simulate(simulate::Arguments),
    /// Pack the archive and the VS Code package for this platform, in target/dist
    Release,
    /// Score the sentence splitter
    Sentences(sentences::Arguments),
}

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is in the repository")
}

fn main() -> Result<()> {
    match Command::parse() {
        Command::Plugins(arguments) => plugins::run(arguments),
        Command::Bench(arguments) => bench::run(arguments),
        Command::Index(arguments) => index::run(arguments),
        Command::Step(arguments) => step::run(arguments),
        Command::Legalbench(arguments) => legalbench::run(arguments),
        Command::Simulate(arguments) => simulate::run(arguments),
        Command::Adapter(arguments) => adapter::run(arguments),
        Command::Errors(arguments) => errors::run(arguments),
        Command::Release => release::run(),
        Command::Calibrate(arguments) => calibrate::run(arguments),
        Command::Sentences(arguments) => sentences::run(arguments),
    }
}
