//! `irac status`

use std::io::{self, Write};

use anyhow::{Result, ensure};
use irac_encoder::{Device, Runtime, self_check};
use irac_engine::{Engine, Home, RoleFiles, RuntimeFiles, Store, answer_checkpoint};
use irac_train::TrainingDevice;

use crate::options::Flags;
use crate::terminal::{Bars, inert};

#[derive(clap::Args)]
pub struct Arguments {
    /// Compare the device with the CPU on random weights, and time both. Downloads no model
    #[arg(long)]
    self_check: bool,
}

const NOT_FETCHED: &str = "not fetched yet: `irac setup` or first use fetches it";

pub fn run(arguments: Arguments, home: Home, flags: &Flags) -> Result<()> {
    let out = &mut io::stdout();
    let matter = flags.matter(&home, None)?;
    let mut settings = flags.settings(&home, &matter)?;
    // A store that cannot be read is named in the list below.
    settings.learn(&matter, &flags.layer.tasks_with_models()).ok();
    let ((model, adjustment), runtime) =
        (answer_checkpoint(&home, &settings.model)?, RuntimeFiles::locate(&home, &settings)?);
    let engine = Engine::new(home.clone())?;

    writeln!(out, "irac      {}", env!("CARGO_PKG_VERSION"))?;
    writeln!(
        out,
        "settings  {}{}",
        home.settings_file.display(),
        if home.settings_file.exists() { "" } else { " (none yet)" }
    )?;
    writeln!(out, "cache     {}", home.cache.display())?;
    writeln!(out, "data      {}", home.data.display())?;
    writeln!(out, "matter    {}", matter.store.matter.display())?;
    for store in Store::all(&home.stores()) {
        writeln!(
            out,
            "store     {}",
            inert(&store.and_then(describe).unwrap_or_else(|error| format!("{error:#}")))
        )?;
    }
    for plugin in engine.plugins.all() {
        let line = plugin
            .map_or_else(|error| format!("{error:#}"), |plugin| super::plugin::headline(&plugin));
        writeln!(out, "plugin    {}", inert(&line))?;
    }
    let reading = settings.reading.unwrap_or(model.usual_reading()?);
    let retrained = if adjustment.is_empty() { "" } else { ", retrained in this matter" };
    writeln!(
        out,
        "answers   {}{retrained}, read by {reading}, threshold {}",
        model.name, settings.threshold
    )?;
    writeln!(
        out,
        "          {}",
        if model.needs_fetching() { NOT_FETCHED.into() } else { model.folder.to_string_lossy() }
    )?;
    let RoleFiles { head, encoder, manifest } = RoleFiles::locate(&home, &settings.roles_model)?;
    match manifest {
        Some(manifest) => writeln!(
            out,
            "roles     {head}, on {} layers of {}",
            manifest.encoding.layers, encoder.name
        )?,
        None => writeln!(
            out,
            "roles     {head}, on {}\n          not fitted yet: `irac setup` or first use fits it",
            encoder.name
        )?,
    }
    if runtime.needs_fetching() && !arguments.self_check {
        return Ok(writeln!(out, "runtime   {NOT_FETCHED}\ndevice    {}", settings.device)?);
    }

    let (runtime, choice) = engine.device(&settings, &Bars::default())?;
    writeln!(out, "runtime   {}", runtime.library.display())?;
    writeln!(out, "device    {}, {}", choice.device, choice.device.precision())?;
    choice.reason.split("; ").try_for_each(|reason| writeln!(out, "          {reason}"))?;
    if arguments.self_check {
        print_self_check(runtime, choice.device, settings.device)
    } else {
        Ok(())
    }
}

fn describe(store: Store) -> Result<String> {
    let (corrections, versions) = (store.corrections()?.len(), store.versions()?.len());
    let moved = if store.matter.exists() {
        ""
    } else {
        " (the folder has gone: `irac attach` it where it is now)"
    };
    Ok(format!(
        "{}{moved}\n          {corrections} corrections and {versions} model versions in {}",
        store.matter.display(),
        store.folder.display()
    ))
}

fn print_self_check(runtime: &Runtime, device: Device, wanted: Device) -> Result<()> {
    let out = &mut io::stdout();
    writeln!(out, "\nSelf-check: two layers of random weights, against fp32 on the CPU")?;
    let comparisons = self_check(runtime, device)?;
    for comparison in &comparisons {
        writeln!(
            out,
            "{:<11} lowest cosine {:.6} (needs {}); {} tokens in {:.1?} on {device} {}, {:.1?} on cpu fp32",
            comparison.architecture,
            comparison.cosine,
            comparison.required_cosine(),
            comparison.tokens,
            comparison.device_time,
            comparison.precision,
            comparison.cpu_time,
        )?;
    }
    ensure!(
        comparisons.iter().all(|comparison| comparison.agrees()),
        "{device} does not agree with fp32 on the CPU"
    );
    print_training_check(wanted)?;
    Ok(writeln!(out, "The self-check passed.")?)
}

fn print_training_check(wanted: Device) -> Result<()> {
    let out = &mut io::stdout();
    if !TrainingDevice::HAS_GPU_SUPPORT {
        return Ok(writeln!(
            out,
            "Training runs on the CPU: this irac was built without `--features gpu`."
        )?);
    }
    let device = TrainingDevice::choose(wanted)?;
    writeln!(out, "Training on {}: the gradients of one step, against the CPU's", device.name)?;
    for comparison in irac_train::self_check(&device)? {
        let irac_train::Comparison { architecture, cosine, device_time, cpu_time } = comparison;
        writeln!(
            out,
            "{architecture:<11} cosine {cosine:.6}; {device_time:.1?} there, {cpu_time:.1?} on the CPU"
        )?;
        ensure!(comparison.agrees(), "training on {} does not agree with the CPU", device.name);
    }
    Ok(())
}
