//! The `irac` command. Results go to stdout; progress and errors go to stderr.

mod commands;
mod data;
mod options;
mod report;
mod terminal;

use std::{fs, io, path::PathBuf, process::ExitCode};

use anyhow::{Context, Result};
use clap::{CommandFactory, Parser};
use irac_engine::Home;

use crate::{
    commands::{
        attach, check, corrections, eval, forget, model, parse, plugin, predict, setup, status,
        train,
    },
    options::Options,
};

// Training allocates and frees tensors of many megabytes, which the system's allocator would hand
// back to the kernel each time.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Checks legal writing on your own machine
#[derive(Parser)]
#[command(version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    options: Options,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Check the answers, citations and structure of memos, briefs and quizzes
    Check(check::Arguments),
    /// Print a document's table of authorities
    Authorities(commands::report::Arguments),
    /// Print a report that a plugin offers
    Report {
        /// One of those in `irac plugin list`
        name: String,
        #[command(flatten)]
        arguments: commands::report::Arguments,
    },
    /// Run the language server on stdio
    Lsp {
        /// Accepted because some editors pass it
        #[arg(long, hide = true)]
        stdio: bool,
    },
    /// Print a document's blocks and sentences, as plugins see them
    Parse(parse::Arguments),
    /// Judge or label each row of a data file
    Predict(data::Data),
    /// Score the model on a labelled data file
    Eval(eval::Arguments),
    /// Retrain on this matter's corrections, or train on a labelled data file
    Train(Box<train::Arguments>),
    /// List, remove, export or import this matter's corrections
    #[command(subcommand)]
    Corrections(corrections::Action),
    /// List this matter's model versions, or switch between them
    #[command(subcommand)]
    Model(model::Action),
    /// Erase this matter's corrections and models
    Forget(forget::Arguments),
    /// Give this matter the store that it had before its folder was moved
    Attach(attach::Arguments),
    /// Write, add and remove plugins
    #[command(subcommand)]
    Plugin(plugin::Action),
    /// Fetch the runtime and the models now, and not on first use
    Setup(setup::Arguments),
    /// Show the models, device, plugins, stores and paths
    Status(status::Arguments),
    /// Print a shell's completions for irac
    Completions { shell: clap_complete::Shell },
    /// Write the manual pages to a folder
    Manual { folder: PathBuf },
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Outcome {
    Success = 0,
    /// A `--deny` code was found, a plugin's test failed, or an editor said `exit` without `shutdown`.
    Denied = 1,
    Failure = 2,
}

fn run(Cli { command, options }: Cli) -> Result<Outcome> {
    let home = Home::locate()?;
    // SAFETY: no thread has been started yet.
    unsafe { home.confine_libraries() };
    let task = match &command {
        Command::Predict(data) | Command::Eval(eval::Arguments { data, .. }) => Some(data.task),
        Command::Train(arguments) => arguments.task,
        _ => None,
    };
    let flags = options.into_flags(task)?;
    match command {
        Command::Check(arguments) => return check::run(arguments, home, &flags),
        Command::Lsp { .. } => {
            return Ok(if irac_lsp::serve(home, flags.layer)? {
                Outcome::Success
            } else {
                Outcome::Denied
            });
        }
        Command::Plugin(action) => return plugin::run(action, home, &flags),
        Command::Authorities(arguments) => {
            commands::report::run("authorities", arguments, home, &flags)?
        }
        Command::Report { name, arguments } => {
            commands::report::run(&name, arguments, home, &flags)?
        }
        Command::Parse(arguments) => parse::run(arguments, &home, &flags)?,
        Command::Predict(arguments) => predict::run(arguments, home, &flags)?,
        Command::Eval(arguments) => eval::run(arguments, home, &flags)?,
        Command::Train(arguments) => train::run(*arguments, home, &flags)?,
        Command::Corrections(action) => corrections::run(action, &flags.matter(&home, None)?)?,
        Command::Model(action) => model::run(action, &flags.matter(&home, None)?)?,
        Command::Forget(arguments) => forget::run(arguments, &flags.matter_as_listed(&home)?)?,
        Command::Attach(arguments) => attach::run(arguments, &home, &flags.matter(&home, None)?)?,
        Command::Setup(arguments) => setup::run(arguments, home, &flags)?,
        Command::Status(arguments) => status::run(arguments, home, &flags)?,
        Command::Completions { shell } => {
            // `generate` panics where it cannot write.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "irac", &mut script);
            terminal::print(String::from_utf8(script)?.trim_end())?
        }
        Command::Manual { folder } => fs::create_dir_all(&folder)
            .and_then(|()| clap_mangen::generate_to(Cli::command(), &folder))
            .with_context(|| format!("cannot write to {}", folder.display()))?,
    }
    Ok(Outcome::Success)
}

fn main() -> ExitCode {
    let outcome = run(Cli::parse()).unwrap_or_else(|error| {
        // Whoever closed stdout, such as `head`, has what they wanted.
        if error.downcast_ref().map(io::Error::kind) != Some(io::ErrorKind::BrokenPipe) {
            terminal::error(&error);
        }
        Outcome::Failure
    });
    ExitCode::from(outcome as u8)
}
