//! `irac eval`

use std::io::{self, Write};

use anyhow::Result;
use irac_engine::{Engine, Home, Layer, Reading};
use irac_train::AnswerMetrics;
use serde::Serialize;

use crate::{
    commands::predict,
    terminal::{self, Bars},
};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    data: predict::Arguments,
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

#[derive(Serialize)]
struct Evaluation {
    model: String,
    reading: Reading,
    #[serde(flatten)]
    metrics: AnswerMetrics,
}

pub fn run(Arguments { data, format }: Arguments, home: Home, flags: &Layer) -> Result<()> {
    let (set, settings) = (predict::read_labelled(&data.file)?, data.settings(&home, flags)?);
    let engine = Engine::new(home)?;
    let judgements = engine.judge(&set.docket, &settings, &Bars::default())?;
    let reading = engine.reading(&settings, &Bars::default())?;
    let evaluation = Evaluation {
        model: settings.model,
        reading,
        metrics: AnswerMetrics::new(&judgements, &set.labels),
    };
    match format {
        Format::Text => Ok(print(&evaluation)?),
        Format::Json => terminal::print_json(&evaluation),
    }
}

fn print(Evaluation { model, reading, metrics }: &Evaluation) -> io::Result<()> {
    let out = &mut io::stdout();
    let figure = |value: Option<f64>| value.map_or("    –".into(), |value| format!("{value:.3}"));
    writeln!(
        out,
        "{model}, {reading}: {} candidates, {} questions\n",
        metrics.candidates, metrics.questions
    )?;
    writeln!(
        out,
        "macro-F1           {:.3}   (always the commoner label: {:.3})",
        metrics.macro_f1, metrics.baseline_macro_f1
    )?;
    writeln!(
        out,
        "accuracy           {:.3}   (always the commoner label: {:.3})",
        metrics.accuracy, metrics.baseline_accuracy
    )?;
    writeln!(out, "AUC                {}", figure(metrics.auc))?;
    writeln!(out, "top-1              {}", figure(metrics.top1))?;
    writeln!(out, "calibration error  {:.3}", metrics.expected_calibration_error)?;
    writeln!(out, "Brier score        {:.3}", metrics.brier_score)?;
    writeln!(out, "\nlabel      precision  recall     F1   rows")?;
    for (name, label) in [("correct", &metrics.correct), ("incorrect", &metrics.incorrect)] {
        writeln!(
            out,
            "{name:<10} {:>9.3} {:>7.3} {:>6.3} {:>6}",
            label.precision, label.recall, label.f1, label.support
        )?;
    }
    writeln!(out, "\nverdict            rows  labelled correct")?;
    for verdict in &metrics.verdicts {
        writeln!(
            out,
            "{:<16} {:>6} {:>17}",
            verdict.verdict,
            verdict.count,
            figure(verdict.labelled_correct)
        )?;
    }
    Ok(())
}
