//! Scores an answer model on the development questions, and shows where its errors lie.

use std::iter;

use anyhow::Result;
use irac_classify::{Judgement, Reading, Verdict};
use irac_engine::{Engine, Home, Settings, Unwatched};
use irac_train::{AnswerMetrics, AnswerSet};
use itertools::Itertools;

use crate::examples::{self, Case, Question};

#[derive(clap::Args)]
pub struct Arguments {
    /// A name on the hub, or a folder's absolute path
    #[arg(long)]
    model: Option<String>,
    #[arg(long)]
    reading: Option<Reading>,
}

/// What became of one case.
struct Outcome {
    judgements: Vec<Judgement>,
    labels: Vec<bool>,
    /// The passage of its first candidate.
    passage: String,
}

/// Names the group that a question falls in.
type Cause = fn(&Question, &Outcome) -> String;

pub fn run(Arguments { model, reading }: Arguments) -> Result<()> {
    let defaults = Settings::default();
    let settings = Settings { model: model.unwrap_or(defaults.model.clone()), reading, ..defaults };
    let engine = Engine::new(Home::locate()?)?;
    let judge = |case: Case| -> Result<Outcome> {
        let set = AnswerSet::parse(&examples::csv([case])?)?;
        let judgements = engine.judge(&set.docket, &settings, &Unwatched)?.concat();
        let excerpts = judgements[0].passage.iter();
        let law = &set.docket.backgrounds[0];
        let passage = excerpts.map(|part| &law[part.paragraph][part.span.clone()]).join(" ");
        Ok(Outcome { judgements, labels: set.labels()?.concat(), passage })
    };
    let judge_all = |cases: Vec<Case>| cases.into_iter().map(judge).collect::<Result<Vec<_>>>();
    let questions = examples::read("dev")?.concat();
    let written = || questions.iter().map(Question::as_written);

    println!(
        "| Questions | Candidates | AUC | Top-1 | Macro-F1 | Calibration error | Correct, likely-correct | Correct, likely-incorrect | Unclear |"
    );
    let outcomes = judge_all(written().collect())?;
    print_row("All", &outcomes);
    let evidence = |question: &Question, outcome: &Outcome| {
        let is_found = question.evidence.iter().all(|words| outcome.passage.contains(words));
        format!("Evidence {}", if is_found { "found" } else { "missed" })
    };
    let causes: [Cause; 3] =
        [evidence, |question, _| question.kind.clone(), |question, _| question.skill.clone()];
    for cause in causes {
        let groups = iter::zip(&questions, &outcomes).map(|pair| (cause(pair.0, pair.1), pair.1));
        for (name, group) in groups.into_group_map().into_iter().sorted_by(|a, b| a.0.cmp(&b.0)) {
            print_row(&name, group);
        }
    }

    let alone = |case: Case| {
        let lone = |candidate| Case {
            candidates: vec![candidate],
            law: case.law.clone(),
            question: case.question.clone(),
        };
        case.candidates.iter().take(2).cloned().map(lone).collect_vec()
    };
    print_row(
        "The right answer and a wrong one, each alone",
        &judge_all(written().flat_map(alone).collect())?,
    );
    print_row("Reworded", &judge_all(questions.iter().filter_map(Question::reworded).collect())?);
    print_row(
        "Under the amended law",
        &judge_all(questions.iter().filter_map(Question::amended).collect())?,
    );
    let silent =
        questions.iter().filter_map(Question::unanswered).flat_map(|case| alone(case).pop());
    print_row("Answers on which the law is silent", &judge_all(silent.collect())?);
    let others = questions.iter().cycle().skip(questions.len() / 2);
    let swapped =
        iter::zip(written(), others).map(|(case, other)| Case { law: other.law.clone(), ..case });
    print_row("Under an unrelated background", &judge_all(swapped.collect())?);
    Ok(())
}

fn print_row<'a>(name: &str, outcomes: impl IntoIterator<Item = &'a Outcome>) {
    let (judgements, labels): (Vec<_>, Vec<_>) = outcomes
        .into_iter()
        .map(|outcome| (outcome.judgements.clone(), outcome.labels.clone()))
        .unzip();
    let metrics = AnswerMetrics::new(&judgements, &labels);
    let figure = |value: Option<f64>| value.map_or("–".into(), |value| format!("{value:.3}"));
    let interval = metrics.auc_interval.map(|[low, high]| format!(" ({low:.2}–{high:.2})"));
    let verdicts = metrics.verdicts.iter().map(|row| {
        let correct = (row.labelled_correct.unwrap_or(0.0) * row.count as f64).round();
        if row.verdict == Verdict::Unclear {
            row.count.to_string()
        } else {
            format!("{correct} of {}", row.count)
        }
    });
    println!(
        "| {name} | {} | {}{} | {} | {:.3} | {:.3} | {} |",
        metrics.candidates,
        figure(metrics.auc),
        interval.unwrap_or_default(),
        figure(metrics.top1),
        metrics.scores.macro_f1,
        metrics.scores.expected_calibration_error,
        verdicts.format(" | ")
    );
}
