//! `irac corrections`

use std::{
    io::{self, Write},
    path::PathBuf,
};

use anyhow::Result;
use irac_classify::Task;
use irac_engine::Matter;

use crate::{
    options::{Format, one_of},
    terminal,
};

#[derive(clap::Subcommand)]
pub enum Action {
    /// Print them, each with its number
    List {
        #[arg(long, value_enum, default_value_t = Format::Text)]
        format: Format,
    },
    /// Take some back
    Remove {
        #[arg(required = true, value_name = "NUMBER")]
        numbers: Vec<i64>,
    },
    /// Print one task's as a training file, in JSON Lines
    Export {
        #[arg(value_parser = one_of::<Task>())]
        task: Task,
    },
    /// Add the rows of a training file
    Import {
        #[arg(value_parser = one_of::<Task>())]
        task: Task,
        file: PathBuf,
    },
}

pub fn run(action: Action, matter: &Matter) -> Result<()> {
    match action {
        Action::List { format: Format::Json } => terminal::print_json(&matter.store.corrections()?),
        Action::List { format: Format::Text } => {
            let entries = matter.store.corrections()?;
            if entries.is_empty() {
                eprintln!(
                    "{} has no corrections.",
                    terminal::inert(&matter.store.matter.to_string_lossy())
                );
            }
            entries.iter().try_for_each(|entry| {
                terminal::print(&format!("{:>4}  {}", entry.id, entry.correction))
            })
        }
        Action::Remove { numbers } => matter.store.remove(&numbers),
        Action::Export { task } => Ok(write!(io::stdout(), "{}", matter.export(task)?)?),
        Action::Import { task, file } => terminal::print(&matter.import(task, &file)?),
    }
}
