//! `irac eval`

use std::{
    io::{self, Write},
    path::Path,
};

use anyhow::Result;
use irac_classify::Task;
use irac_engine::{Engine, Home, Reading, RoleFiles};
use irac_train::{AnswerMetrics, Scores};
use serde::Serialize;

use crate::options::Flags;
use crate::{
    data::{self, Data},
    options::Format,
    terminal::{self, Bars, inert},
};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    pub data: Data,
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
}

#[derive(Serialize)]
struct Answers {
    model: String,
    reading: Reading,
    #[serde(flatten)]
    metrics: AnswerMetrics,
}

#[derive(Serialize)]
struct Roles {
    model: String,
    encoder: String,
    layers: usize,
    sentences: usize,
    #[serde(flatten)]
    scores: Scores,
}

pub fn run(Arguments { data, format }: Arguments, home: Home, flags: &Flags) -> Result<()> {
    match (data.task, format) {
        (Task::Answers, Format::Text) => Ok(print_answers(&answers(&data.file, home, flags)?)?),
        (Task::Answers, Format::Json) => terminal::print_json(&answers(&data.file, home, flags)?),
        (Task::Roles, Format::Json) => terminal::print_json(&roles(&data.file, home, flags)?),
        (Task::Roles, Format::Text) => {
            let Roles { model, encoder, layers, sentences, scores } =
                roles(&data.file, home, flags)?;
            writeln!(
                io::stdout(),
                "{model}, on {layers} layers of {encoder}: {sentences} sentences\n"
            )?;
            Ok(print_scores(&scores, &[])?)
        }
    }
}

fn answers(file: &Path, home: Home, flags: &Flags) -> Result<Answers> {
    let (set, settings) = (data::labelled_answers(file)?, flags.settings_for_data(&home, file)?);
    let engine = Engine::new(home)?;
    let judgements = engine.judge(&set.docket, &settings, &Bars::default())?;
    let reading = engine.reading(&settings, &Bars::default())?;
    Ok(Answers {
        model: settings.model,
        reading,
        metrics: AnswerMetrics::new(&judgements, &set.labels),
    })
}

fn roles(file: &Path, home: Home, flags: &Flags) -> Result<Roles> {
    let (corpus, settings) =
        (data::labelled_sentences(file)?, flags.settings_for_data(&home, file)?);
    let labelled =
        Engine::new(home.clone())?.label(&corpus.texts(), &settings, &Bars::default())?;
    let roles = labelled.roles.concat();
    let scores = irac_train::roles::scores(&labelled.labels, &roles, corpus.sentences());
    let unknown: Vec<&str> =
        scores.labels[labelled.labels.len()..].iter().map(|label| label.label.as_str()).collect();
    if !unknown.is_empty() {
        terminal::warning(&format!(
            "the model has no label {}, so those rows count as wrong",
            unknown.join(" or ")
        ));
    }
    let files = RoleFiles::locate(&home, &settings.roles_model)?;
    let layers = files.manifest.as_ref().map_or(0, |manifest| manifest.encoding.layers);
    Ok(Roles {
        model: files.head,
        encoder: files.encoder.name,
        layers,
        sentences: roles.len(),
        scores,
    })
}

fn figure(value: Option<f64>) -> String {
    value.map_or("    –".into(), |value| format!("{value:.3}"))
}

fn print_scores(scores: &Scores, more: &[(&str, Option<f64>)]) -> io::Result<()> {
    let out = &mut io::stdout();
    for (name, value, trivial) in [
        ("macro-F1", scores.macro_f1, scores.baseline_macro_f1),
        ("accuracy", scores.accuracy, scores.baseline_accuracy),
    ] {
        writeln!(out, "{name:<18} {value:.3}   (always the commonest label: {trivial:.3})")?;
    }
    for (name, value) in
        more.iter().chain(&[("calibration error", Some(scores.expected_calibration_error))])
    {
        writeln!(out, "{name:<18} {}", figure(*value))?;
    }
    let width = scores.labels.iter().map(|label| label.label.chars().count()).fold(10, usize::max);
    writeln!(out, "\n{:<width$} precision  recall     F1   rows", "label")?;
    scores.labels.iter().try_for_each(|label| {
        writeln!(
            out,
            "{:<width$} {:>9.3} {:>7.3} {:>6.3} {:>6}",
            inert(&label.label),
            label.precision,
            label.recall,
            label.f1,
            label.support
        )
    })
}

fn print_answers(Answers { model, reading, metrics }: &Answers) -> io::Result<()> {
    let out = &mut io::stdout();
    writeln!(
        out,
        "{model}, {reading}: {} candidates, {} questions\n",
        metrics.candidates, metrics.questions
    )?;
    print_scores(
        &metrics.scores,
        &[
            ("AUC", metrics.auc),
            ("  at least (95%)", metrics.auc_interval.map(|[low, _]| low)),
            ("  at most", metrics.auc_interval.map(|[_, high]| high)),
            ("top-1", metrics.top1),
            ("Brier score", Some(metrics.brier_score)),
        ],
    )?;
    writeln!(out, "\nverdict            rows  labelled correct")?;
    metrics.verdicts.iter().try_for_each(|verdict| {
        writeln!(
            out,
            "{:<16} {:>6} {:>17}",
            verdict.verdict,
            verdict.count,
            figure(verdict.labelled_correct)
        )
    })
}
