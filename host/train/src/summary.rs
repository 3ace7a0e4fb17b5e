//! What a run has to say of itself, for the terminal, the model card and the report. It describes
//! the data, and quotes none of it.

use itertools::Itertools;

use crate::{History, metrics::Scores};

pub const CAVEAT: &str = "The dev rows also chose the epoch and fitted the calibration, so these figures flatter the model. \
    Score it on other rows with irac eval.";

pub struct Summary {
    pub title: &'static str,
    /// What the model does, and what it gives away of its data.
    pub description: &'static str,
    /// Names and values that are particular to the task.
    pub particulars: Vec<(&'static str, String)>,
    /// Whole, so that it repeats the run even if the defaults change.
    pub recipe: String,
    pub history: History,
    pub is_finished: bool,
    /// On dev, as the model is served: calibrated, and not on burn.
    pub dev: Scores,
}

impl Summary {
    pub fn facts(&self) -> Vec<(&'static str, String)> {
        let (dev, kept) = (&self.dev, self.history.best().map_or(0, |best| best.number));
        let run = self.history.epochs.last().map_or(0, |last| last.number);
        let note = match (kept, self.is_finished) {
            (0, _) => ": no epoch beat the base on dev, so only the calibration is new",
            (_, false) => " (interrupted)",
            (_, true) => "",
        };
        let beside = |figure: f64, trivial: f64| {
            format!("{figure:.3} (always the commonest label: {trivial:.3})")
        };
        let figures = [
            ("Epoch kept", format!("{kept} of {run}{note}")),
            ("Dev macro-F1", beside(dev.macro_f1, dev.baseline_macro_f1)),
            ("Dev accuracy", beside(dev.accuracy, dev.baseline_accuracy)),
            ("Dev calibration error", format!("{:.3}", dev.expected_calibration_error)),
        ];
        self.particulars.iter().cloned().chain(figures).collect()
    }

    pub fn card(&self) -> String {
        let Self { title, description, recipe, .. } = self;
        let fact =
            |(name, value): (&str, String)| format!("- {name}: `{}`", value.replace('`', "'"));
        format!(
            "# {title}\n\n{description}\n\n\
             Use it with `irac check FILE --model FOLDER`. `report.html` has the curves.\n\n\
             {}\n\n{CAVEAT}\n\n\
             ## Limits\n\n\
             - Its results are guesses, and hold best for writing like its training data.\n\
             - Share it only with those who may read that data.\n\
             - The base's licence applies to it.\n\n\
             ## Recipe\n\n```toml\n{recipe}```\n",
            self.facts().into_iter().map(fact).join("\n"),
        )
    }
}
