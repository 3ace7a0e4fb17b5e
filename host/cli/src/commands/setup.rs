//! `irac setup`

use std::io::{self, Write};

use anyhow::Result;
use irac_classify::Docket;
use irac_engine::{Engine, Home, Layer, Model, Settings};

use crate::terminal::Bars;

pub fn run(home: Home, flags: &Layer) -> Result<()> {
    let settings = Settings::load(&home, None, &[flags])?;
    Model::forget_refusals(&home)?;
    // Judging nothing fetches, loads and calibrates just what judging something would.
    Engine::new(home)?.judge(&Docket::default(), &settings, &Bars::default())?;
    Ok(writeln!(io::stdout(), "irac is ready to work offline, with {}.", settings.model)?)
}
