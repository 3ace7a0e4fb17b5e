//! `irac report` and `irac authorities`

use std::{path::PathBuf, sync::Arc};

use anyhow::Result;
use irac_engine::{Engine, Home};

use crate::{
    options::{Flags, Format},
    terminal::{self, Bars},
};

#[derive(clap::Args)]
pub struct Arguments {
    file: PathBuf,
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
}

pub fn run(
    name: &str,
    Arguments { file, format }: Arguments,
    home: Home,
    flags: &Flags,
) -> Result<()> {
    let (document, settings) =
        (flags.document(&home, &file)?, flags.settings_for_data(&home, &file)?);
    let table = Engine::new(home)?.report(name, &document, &settings, Arc::new(Bars::default()))?;
    match format {
        Format::Text => terminal::print(table.text().trim_end()),
        Format::Json => terminal::print_json(&table.json()),
    }
}
