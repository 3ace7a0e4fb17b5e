//! `irac status`

use std::io::{self, Write};

use anyhow::{Result, ensure};
use irac_classify::Trained;
use irac_encoder::{Device, Runtime, self_check};
use irac_engine::{Engine, Home, Layer, Model, RoleFiles, RuntimeFiles, Settings};
use irac_train::TrainingDevice;

use crate::terminal::Bars;

#[derive(clap::Args)]
pub struct Arguments {
    /// Compare the device with the CPU on random weights, and time both. Downloads no model
    #[arg(long)]
    self_check: bool,
}

const NOT_FETCHED: &str = "not fetched yet: `irac setup` or first use fetches it";

pub fn run(arguments: Arguments, home: Home, flags: &Layer) -> Result<()> {
    let out = &mut io::stdout();
    let settings = Settings::load(&home, None, &[flags])?;
    let (model, runtime) =
        (Model::locate(&home, &settings.model)?, RuntimeFiles::locate(&home, &settings)?);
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
    for description in engine.plugins.iter().map(|plugin| &plugin.description) {
        let codes: Vec<&str> = description.codes.iter().map(|code| code.id.as_str()).collect();
        writeln!(
            out,
            "plugin    {} {}{}{}",
            description.name,
            description.version,
            if codes.is_empty() { "" } else { ": " },
            codes.join(", ")
        )?;
    }
    let reading = settings
        .reading
        .or(Trained::read(&model.folder)?.map(|trained| trained.reading))
        .unwrap_or_default();
    writeln!(out, "answers   {}, read by {reading}, threshold {}", model.name, settings.threshold)?;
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
