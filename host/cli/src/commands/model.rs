//! `irac model`

use anyhow::Result;
use irac_classify::Task;
use irac_engine::Matter;

use crate::{
    options::{Format, one_of},
    terminal,
};

#[derive(clap::Subcommand)]
pub enum Action {
    /// Print the versions. A star marks those in use
    List {
        #[arg(long, value_enum, default_value_t = Format::Text)]
        format: Format,
    },
    /// Switch a version on
    Use {
        /// Its number, or "base" for the model that the settings name
        version: String,
        /// With "base" [default: both]
        #[arg(value_parser = one_of::<Task>())]
        task: Option<Task>,
    },
    /// Take back the last switch
    Undo,
}

pub fn run(action: Action, matter: &Matter) -> Result<()> {
    match action {
        Action::List { format: Format::Json } => terminal::print_json(&matter.store.versions()?),
        Action::List { format: Format::Text } => {
            let versions = matter.store.versions()?;
            let line = |active, name: &str, task: &str, rest: &str| {
                terminal::print(&format!(
                    "{} {name:>4}  {task:<8} {rest}",
                    if active { '*' } else { ' ' }
                ))
            };
            for task in Task::ALL.map(|task| task.to_string()) {
                let mut own = versions.iter().filter(|version| version.task == task);
                line(
                    !own.clone().any(|version| version.active),
                    "base",
                    &task,
                    "The model that the settings name",
                )?;
                own.try_for_each(|version| {
                    line(
                        version.active,
                        &version.number.to_string(),
                        &task,
                        &format!("{}  {}", version.created, version.description),
                    )
                })?;
            }
            Ok(())
        }
        Action::Use { version, task } => terminal::print(&matter.use_model(&version, task)?),
        Action::Undo => terminal::print(&matter.undo_model()?),
    }
}
