//! `irac setup`

use std::io::{self, Write};

use anyhow::Result;
use irac_classify::Docket;
use irac_engine::{Engine, Home, Model, RoleFiles, Settings};

use crate::options::Flags;
use crate::terminal::Bars;

pub fn run(home: Home, flags: &Flags) -> Result<()> {
    let settings = Settings::load(&home, None, &[&flags.layer])?;
    Model::forget_refusals(&home)?;
    // Asking about nothing fetches, loads and fits just what asking about something would.
    let engine = Engine::new(home)?;
    engine.judge(&Docket::default(), &settings, &Bars::default())?;
    engine.label(&[], &settings, &Bars::default())?;
    let (answers, roles) =
        (&settings.model, RoleFiles::locate(&engine.home, &settings.roles_model)?.encoder.name);
    Ok(writeln!(
        io::stdout(),
        "irac is ready to work offline, with {answers} for answers and {roles} for roles."
    )?)
}
