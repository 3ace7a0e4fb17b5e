//! Maintainers' commands: `cargo xtask --help`.

mod bench;
mod calibrate;
mod plugins;
mod sentences;

use std::path::Path;

use anyhow::Result;
use clap::Parser;

#[derive(Parser)]
enum Command {
    /// Rebuild plugin/built from the plugins' sources
    Plugins(plugins::Arguments),
    /// Refit models/answers/calibration.json
    Calibrate,
    /// Time irac, beside a peer if one is given
    Bench(bench::Arguments),
    /// Score the sentence splitter
    Sentences(sentences::Arguments),
}

fn root() -> &'static Path {
    Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/.."))
}

fn main() -> Result<()> {
    match Command::parse() {
        Command::Plugins(arguments) => plugins::run(arguments),
        Command::Bench(arguments) => bench::run(arguments),
        Command::Calibrate => calibrate::run(),
        Command::Sentences(arguments) => sentences::run(arguments),
    }
}
