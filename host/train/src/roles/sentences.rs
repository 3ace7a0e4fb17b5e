//! A data file of sentences.

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use serde_json::{Map, Value};

use crate::table::Table;

const TEXT: &str = "text or sentence";

pub struct SentenceSet {
    table: Table,
    text: usize,
    /// Indices of rows. Those with one `document` are in context, wherever they stand in the file.
    pub documents: Vec<Vec<usize>>,
}

impl SentenceSet {
    pub fn parse(text: &str) -> Result<Self> {
        let table = Table::parse(text, &[TEXT])?;
        ensure!(!table.records.is_empty(), "it has a header but no rows");
        let (text, document) =
            (table.column(TEXT)?.context("it has no text")?, table.column("document")?);
        if let Some(record) = table.records.iter().find(|record| record.cells[text].is_empty()) {
            anyhow::bail!("line {} has no text", record.line);
        }
        let name = |&row: &usize| {
            document
                .map(|at| &table.records[row].cells[at])
                .filter(|name| !name.is_empty())
                .ok_or(row)
        };
        let documents =
            (0..table.records.len()).into_group_map_by(name).into_values().sorted().collect();
        Ok(Self { table, text, documents })
    }

    pub fn text(&self, row: usize) -> &str {
        &self.table.records[row].cells[self.text]
    }

    /// By document, then by sentence.
    pub fn texts(&self) -> Vec<Vec<String>> {
        self.documents
            .iter()
            .map(|rows| rows.iter().map(|&row| self.text(row).into()).collect())
            .collect()
    }

    /// By row.
    pub fn labels(&self) -> Result<Vec<&str>> {
        let column = self.table.column("label or role")?.context("it has no label column")?;
        let labels = self.table.records.iter().map(|record| {
            ensure!(!record.cells[column].is_empty(), "line {} has no label", record.line);
            Ok(record.cells[column].as_str())
        });
        labels.collect()
    }

    /// All that the file says in this row.
    pub fn fields(&self, row: usize) -> Result<Map<String, Value>> {
        self.table.fields(&self.table.records[row])
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::roles::Corpus;

    fn read(text: &str) -> Result<String> {
        Ok(format!("{:?}", Corpus::new(&SentenceSet::parse(text)?)?))
    }

    #[test]
    fn files_as_people_save_them_read_the_same() {
        let clean =
            read("document,text,label\na,\"One, two.\",rule\na,Three.,facts\n,Four.,rule").unwrap();
        for variant in [
            "Roles\r\n\r\nLabel;Sentence;Document\r\nrule;One, two.;7\r\nRULE;Four.;\r\nfacts;Three.;7\r\n;;\r\n",
            "{\"document\":1,\"text\":\"One, two.\",\"label\":\"rule\"}\n{\"document\":1,\"text\":\"Three.\",\"label\":\"facts\"}\n{\"text\":\"Four.\",\"label\":\"rule\"}",
        ] {
            assert_eq!(read(variant).unwrap(), clean);
        }
    }

    #[test]
    fn a_bad_row_is_reported_with_its_line() {
        for (text, cause) in [
            ("text,label\nOne.,rule\nTwo.,", "line 3 has no label"),
            ("text,label\n,rule", "line 2 has no text"),
            ("words,label\nOne.,rule", "has no text or sentence"),
            ("text,sentence,label\nOne.,1,rule", "more than one column named text or sentence"),
        ] {
            assert!(read(text).unwrap_err().to_string().contains(cause), "{text}");
        }
    }
}
