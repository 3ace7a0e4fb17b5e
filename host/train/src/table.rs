//! Named columns from CSV, TSV or JSON Lines, as people save them.

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;
use serde_json::Value;

/// A title or notes may fill this many rows above the header.
const ROWS_ABOVE_HEADER: usize = 20;

pub struct Table {
    /// As written.
    header: Vec<String>,
    pub records: Vec<Record>,
}

pub struct Record {
    /// Where it starts, from 1.
    pub line: usize,
    pub cells: Vec<String>,
    /// The line itself, in JSON Lines.
    json: Option<String>,
}

fn normal(name: &str) -> String {
    name.to_lowercase().replace('_', " ").split_whitespace().join(" ")
}

/// `name` may be a choice of names: "text or sentence".
fn is_named(column: &str, name: &str) -> bool {
    name.split(" or ").contains(&normal(column).as_str())
}

impl Table {
    /// The header is the first row that has all the `required` columns, under any usual separator.
    pub fn parse(text: &str, required: &[&str]) -> Result<Self> {
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        let table = if text.trim_start().starts_with('{') {
            Self::json_lines(&text)?
        } else {
            Self::delimited(&text, required)?
        };
        let missing = required
            .iter()
            .filter(|name| !table.header.iter().any(|column| is_named(column, name)))
            .join(", ");
        ensure!(
            missing.is_empty(),
            "it needs the columns {}, and has no {missing}",
            required.join(", ")
        );
        Ok(table)
    }

    pub fn column(&self, name: &str) -> Result<Option<usize>> {
        let found = self.header.iter().positions(|column| is_named(column, name)).at_most_one();
        found.ok().with_context(|| format!("it has more than one column named {name}"))
    }

    /// A record as a JSON object.
    pub fn fields(&self, record: &Record) -> Result<serde_json::Map<String, Value>> {
        let cells =
            self.header.iter().cloned().zip(record.cells.iter().cloned().map(Value::String));
        let named = || Ok(cells.filter(|(name, _)| !name.is_empty()).collect());
        Ok(record.json.as_deref().map_or_else(named, serde_json::from_str)?)
    }

    fn delimited(text: &str, required: &[&str]) -> Result<Self> {
        let rows = |separator: u8| {
            let mut builder = csv::ReaderBuilder::new();
            builder
                .delimiter(separator)
                .has_headers(false)
                .flexible(true)
                .from_reader(text.as_bytes())
                .into_records()
        };
        let headers = b",\t;|".iter().flat_map(|&separator| {
            rows(separator).take(ROWS_ABOVE_HEADER).flatten().enumerate().map(move |(at, row)| {
                (separator, at, row.iter().map(|name| name.trim().to_owned()).collect_vec())
            })
        });
        let known = |header: &[String]| {
            required
                .iter()
                .filter(|name| header.iter().any(|column| is_named(column, name)))
                .count()
        };
        let (separator, at, header) = headers
            .min_by_key(|(_, at, header)| (required.len() - known(header), *at))
            .context("it is empty")?;
        let mut records = Vec::new();
        if known(&header) < required.len() {
            return Ok(Self { header, records });
        }
        for row in rows(separator).skip(at + 1) {
            let row = row?;
            // The reader counts the blank lines before a row as part of it.
            let position = row.position().context("a row has no position")?;
            let blank_lines =
                text[position.byte() as usize..].bytes().take_while(|&byte| byte == b'\n').count();
            let line = position.line() as usize + blank_lines;
            let mut cells = row.iter().map(|cell| cell.trim().to_owned()).collect_vec();
            let used = cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1);
            if used == 0
                || cells.iter().map(|cell| normal(cell)).eq(header.iter().map(|name| normal(name)))
            {
                continue;
            }
            let named = header.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1);
            if used > header.len() || cells.len() < named {
                bail!(
                    "line {line} has {} cells, but the header has {named}: look for a missing quotation mark or separator",
                    cells.len()
                );
            }
            cells.resize(header.len(), String::new());
            records.push(Record { line, cells, json: None });
        }
        Ok(Self { header, records })
    }

    fn json_lines(text: &str) -> Result<Self> {
        let (mut header, mut records) = (Vec::new(), Vec::new());
        for (line, json) in (1..).zip(text.lines()).filter(|(_, json)| !json.trim().is_empty()) {
            let object: serde_json::Map<String, Value> = serde_json::from_str(json)
                .with_context(|| format!("line {line} is not a JSON object"))?;
            let mut cells = Vec::new();
            for (name, value) in object {
                let name = normal(&name);
                let at = header.iter().position(|known| *known == name).unwrap_or_else(|| {
                    header.push(name);
                    header.len() - 1
                });
                cells.resize(cells.len().max(at + 1), String::new());
                cells[at] = match value {
                    Value::String(text) => text.trim().into(),
                    Value::Null => String::new(),
                    other => other.to_string(),
                };
            }
            records.push(Record { line, cells, json: Some(json.into()) });
        }
        records.iter_mut().for_each(|record| record.cells.resize(header.len(), String::new()));
        Ok(Self { header, records })
    }
}
