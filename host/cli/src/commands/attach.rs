//! `irac attach`

use std::path::{self, PathBuf};

use anyhow::Result;
use irac_engine::{Home, Matter, Store};

use crate::terminal;

#[derive(clap::Args)]
pub struct Arguments {
    /// Where the matter's folder was, as `irac status` lists it
    old_folder: PathBuf,
}

pub fn run(Arguments { old_folder }: Arguments, home: &Home, matter: &Matter) -> Result<()> {
    let old: PathBuf = path::absolute(old_folder)?.components().collect();
    matter.store.attach(&Store::of(&home.stores(), &old))?;
    terminal::print(&format!(
        "{} now has what irac learned in {}.",
        matter.store.matter.display(),
        old.display()
    ))
}
