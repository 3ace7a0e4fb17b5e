//! `irac forget`

use std::io::{self, IsTerminal};

use anyhow::{Result, ensure};
use irac_engine::Matter;

use crate::terminal;

#[derive(clap::Args)]
pub struct Arguments {
    /// Do not ask first
    #[arg(long, short)]
    yes: bool,
}

pub fn run(Arguments { yes }: Arguments, matter: &Matter) -> Result<()> {
    if !yes && io::stdin().is_terminal() && matter.store.folder.exists() {
        let name = terminal::inert(&matter.store.matter.to_string_lossy());
        eprint!("Erase the corrections and models of {name}? This cannot be undone. [y/N] ");
        let answer = io::stdin().lines().next().transpose()?.unwrap_or_default();
        ensure!(
            ["y", "yes"].contains(&answer.trim().to_lowercase().as_str()),
            "nothing was erased"
        );
    }
    terminal::print(&matter.forget()?)
}
