//! `irac predict`

use std::io::{self, Write};

use anyhow::Result;
use irac_classify::Task;
use irac_engine::{Engine, Home};
use irac_train::{AnswerSet, roles::SentenceSet};

use crate::options::Flags;
use crate::{data::Data, terminal::Bars};

pub fn run(arguments: Data, home: Home, flags: &Flags) -> Result<()> {
    match arguments.task {
        Task::Answers => answers(arguments, home, flags),
        Task::Roles => roles(arguments, home, flags),
    }
}

fn roles(Data { file, .. }: Data, home: Home, flags: &Flags) -> Result<()> {
    let (set, settings) = (
        irac_engine::read_data(&file, SentenceSet::parse)?,
        flags.settings_for_data(&home, &file)?,
    );
    let labelled = Engine::new(home)?.label(&set.texts(), &settings, &Bars::default())?;
    let mut rows: Vec<_> =
        set.documents.iter().flatten().zip(labelled.roles.iter().flatten()).collect();
    rows.sort_by_key(|&(row, _)| row);
    let mut out = io::BufWriter::new(io::stdout());
    for (&row, role) in rows {
        let mut fields = set.fields(row)?;
        fields.retain(|name, _| name == "label" || !name.eq_ignore_ascii_case("label"));
        fields.insert("label".into(), role.label.as_str().into());
        fields.insert(
            "probability".into(),
            ((f64::from(role.probability) * 1e4).round() / 1e4).into(),
        );
        writeln!(out, "{}", serde_json::Value::Object(fields))?;
    }
    Ok(out.flush()?)
}

fn answers(Data { file, .. }: Data, home: Home, flags: &Flags) -> Result<()> {
    let (set, settings) =
        (irac_engine::read_data(&file, AnswerSet::parse)?, flags.settings_for_data(&home, &file)?);
    let judgements = Engine::new(home)?.judge(&set.docket, &settings, &Bars::default())?;
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(["idx", "label", "probability", "verdict"])?;
    for row in &set.rows {
        let judgement = &judgements[row.question][row.candidate];
        let probability = format!("{:.4}", judgement.probability);
        writer.serialize((
            as_text(&row.idx),
            u8::from(judgement.best_guess()),
            probability,
            judgement.verdict,
        ))?;
    }
    Ok(io::stdout().write_all(&writer.into_inner()?)?)
}

/// A spreadsheet would run a cell that starts like a formula.
fn as_text(cell: &str) -> String {
    let is_formula = cell.starts_with(['=', '+', '-', '@']) && cell.parse::<f64>().is_err();
    format!("{}{cell}", if is_formula { "'" } else { "" })
}
