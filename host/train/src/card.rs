//! A trained model's card. It describes the data, and quotes none of it.

use anyhow::Result;
use itertools::Itertools;

use crate::{Labelled, Outcome, Recipe, Training};

pub const CAVEAT: &str = "The dev rows also chose the epoch and fitted the calibration, so these figures flatter the model. \
    Score it on other rows with irac eval.";

/// What the card and the report both say, as names and values.
pub fn facts(training: &Training, outcome: &Outcome) -> Vec<(&'static str, String)> {
    let size =
        |data: &Labelled| format!("{} candidates for {} questions", data.rows(), data.labels.len());
    let (dev, kept) = (&outcome.dev, outcome.history.best().map_or(0, |best| best.number));
    let run = outcome.history.epochs.last().map_or(0, |last| last.number);
    let note = match (kept, outcome.is_finished) {
        (0, _) => ": no epoch beat the base on dev, so only the calibration is new",
        (_, false) => " (interrupted)",
        (_, true) => "",
    };
    vec![
        ("Base", training.base.name.clone()),
        ("Training data", size(&training.split.train)),
        ("Dev data", size(&training.split.dev)),
        ("Epoch kept", format!("{kept} of {run}{note}")),
        ("Reading", outcome.reading.to_string()),
        (
            "Dev macro-F1",
            format!(
                "{:.3} (always the commoner label: {:.3})",
                dev.macro_f1, dev.baseline_macro_f1
            ),
        ),
        (
            "Dev accuracy",
            format!(
                "{:.3} (always the commoner label: {:.3})",
                dev.accuracy, dev.baseline_accuracy
            ),
        ),
        ("Dev calibration error", format!("{:.3}", dev.expected_calibration_error)),
    ]
}

/// Whole, so that it repeats the run even if the defaults change.
pub fn recipe(training: &Training, outcome: &Outcome) -> Result<String> {
    let (base, learning_rate) = (Some(training.base.name.clone()), Some(training.recipe.rate()));
    let epochs = Some(outcome.planned_epochs);
    Ok(toml::to_string(&Recipe { base, epochs, learning_rate, ..training.recipe.clone() })?)
}

pub fn markdown(training: &Training, outcome: &Outcome) -> Result<String> {
    let facts = facts(training, outcome)
        .iter()
        .map(|(name, value)| format!("- {name}: `{}`", value.replace('`', "'")))
        .join("\n");
    Ok(format!(
        "# An answer checker for irac\n\n\
         Says whether the law in a document supports a candidate answer. Use it with\n\
         `irac check FILE --model FOLDER`. `report.html` has the curves.\n\n\
         {facts}\n\n{CAVEAT}\n\n\
         ## Limits\n\n\
         - Its verdicts are guesses, and hold best for writing like its training data.\n\
         - Its weights may retain words of that data. Share it only with those who may read the data.\n\
         - The base's licence applies to it.\n\n\
         ## Recipe\n\n```toml\n{}```\n",
        recipe(training, outcome)?
    ))
}
