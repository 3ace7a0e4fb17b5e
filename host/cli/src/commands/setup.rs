//! `irac setup`

use std::{
    io::{self, Write},
    path::PathBuf,
};

use anyhow::{Result, ensure};
use irac_classify::Docket;
use irac_engine::{Engine, Home, Model, RoleFiles, Settings, answer_checkpoint};

use crate::options::Flags;
use crate::terminal::Bars;

#[derive(clap::Args)]
pub struct Arguments {
    /// Also copy the models to this folder, for machines with no network
    #[arg(long, value_name = "DIR")]
    save: Option<PathBuf>,
    /// Take the models from a folder that --save wrote, and not from the network
    #[arg(long, value_name = "DIR", conflicts_with = "save")]
    from: Option<PathBuf>,
}

pub fn run(Arguments { save, from }: Arguments, home: Home, flags: &Flags) -> Result<()> {
    if let Some(from) = &from {
        ensure!(from.is_dir(), "there is no folder {}", from.display());
    }
    let settings = Settings::load(&home, None, &[&flags.layer])?;
    Model::forget_refusals(&home)?;
    // Asking about nothing fetches, loads and fits just what asking about something would.
    let engine = Engine::new(Home { mirror: from, ..home })?;
    engine.judge(&Docket::default(), &settings, &Bars::default())?;
    engine.label(&[], &settings, &Bars::default())?;
    let answers = answer_checkpoint(&engine.home, &settings.model)?.0;
    let roles = RoleFiles::locate(&engine.home, &settings.roles_model)?.encoder;
    if let Some(save) = save {
        [&answers, &roles].iter().try_for_each(|model| model.save(&save))?;
    }
    Ok(writeln!(
        io::stdout(),
        "irac is ready to work offline on {}, with {} for answers and {} for roles.",
        engine.device_in_use().unwrap_or_default(),
        answers.name,
        roles.name
    )?)
}
