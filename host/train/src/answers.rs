//! Candidate answers in SemEval's columns.

use std::collections::HashMap;

use anyhow::{Context, Result, bail, ensure};
use irac_classify::{Candidate, Docket, Question};
use irac_document::{Document, Format};
use itertools::Itertools;

use crate::table::Table;

const STARTER_FILES: [&str; 2] = [
    include_str!("../../../models/answers/starter-statutes.csv"),
    include_str!("../../../models/answers/starter-prose.csv"),
];

/// The analysis columns give the answer away, so they are never read.
const REQUIRED_COLUMNS: [&str; 3] = ["question", "answer", "explanation"];

pub struct Row {
    pub idx: String,
    line: usize,
    /// As written. Only [`AnswerSet::labels`] needs it to make sense.
    label: Option<String>,
    /// Indices into the docket's questions, and into that question's candidates.
    pub question: usize,
    pub candidate: usize,
}

/// Rows with the same question and explanation are rivals, wherever they stand in the file.
#[derive(Default)]
pub struct AnswerSet {
    pub docket: Docket,
    pub rows: Vec<Row>,
}

impl AnswerSet {
    pub fn parse(text: &str) -> Result<Self> {
        let mut set = Self::default();
        set.extend(text)?;
        Ok(set)
    }

    /// The project's own examples, which are model-written and model-labelled.
    pub fn starter() -> Result<Self> {
        let mut set = Self::default();
        STARTER_FILES.iter().try_for_each(|text| set.extend(text))?;
        Ok(set)
    }

    pub fn extend(&mut self, text: &str) -> Result<()> {
        let table = Table::parse(text, &REQUIRED_COLUMNS)?;
        ensure!(!table.records.is_empty(), "it has a header but no rows");
        let columns =
            ["idx", "label", "question", "answer", "explanation"].map(|name| table.column(name));
        let columns: Vec<Option<usize>> = columns.into_iter().try_collect()?;
        let (mut backgrounds, mut questions) = (HashMap::new(), HashMap::new());
        for (number, record) in table.records.iter().enumerate() {
            let [idx, label, question, answer, explanation] =
                std::array::from_fn(|at| columns[at].map(|at| record.cells[at].as_str()));
            let [question, answer] = [question, answer]
                .map(|text| text.unwrap_or_default().split_whitespace().join(" "));
            ensure!(!answer.is_empty(), "line {} has no answer", record.line);

            let explanation = explanation.unwrap_or_default();
            let background = *backgrounds
                .entry(explanation.split_whitespace().join(" "))
                .or_insert(self.docket.backgrounds.len());
            if background == self.docket.backgrounds.len() {
                let paragraphs = paragraphs(explanation)
                    .with_context(|| format!("line {}'s explanation", record.line))?;
                self.docket.backgrounds.push(paragraphs);
            }
            // Statements with no question are no one's rivals.
            let key = (background, question.clone(), question.is_empty().then_some(number));
            let at = *questions.entry(key).or_insert(self.docket.questions.len());
            if at == self.docket.questions.len() {
                self.docket.questions.push(Question {
                    background,
                    text: question,
                    candidates: Vec::new(),
                    exactly_one: false,
                });
            }
            let candidates = &mut self.docket.questions[at].candidates;
            self.rows.push(Row {
                idx: idx.map_or_else(|| number.to_string(), String::from),
                line: record.line,
                label: label.map(String::from),
                question: at,
                candidate: candidates.len(),
            });
            candidates.push(Candidate { label: None, text: answer });
        }
        Ok(())
    }

    /// For each question, whether each of its candidates is correct.
    pub fn labels(&self) -> Result<Vec<Vec<bool>>> {
        let mut labels = vec![Vec::new(); self.docket.questions.len()];
        for row in &self.rows {
            let written = row.label.as_deref().context("it has no label column")?;
            labels[row.question].push(match written.to_lowercase().as_str() {
                "1" | "1.0" | "true" | "yes" => true,
                "0" | "0.0" | "false" | "no" => false,
                _ => bail!(
                    "line {} has the label {written:?}: write 0 or 1, true or false, yes or no",
                    row.line
                ),
            });
        }
        Ok(labels)
    }
}

fn paragraphs(explanation: &str) -> Result<Vec<String>> {
    let blocks = Document::parse(explanation.into(), Format::PlainText)?.blocks;
    Ok(blocks
        .into_iter()
        .map(|block| block.marker.into_iter().chain([block.prose.text]).join(" "))
        .collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn summary(text: &str) -> String {
        let set = AnswerSet::parse(text).unwrap();
        format!("{:?} {:?}", set.docket, set.labels().unwrap())
    }

    fn error(text: &str) -> String {
        format!("{:#}", AnswerSet::parse(text).and_then(|set| set.labels()).unwrap_err())
    }

    #[test]
    fn files_as_people_save_them_read_the_same() {
        let clean = summary(
            "idx,question,answer,label,explanation\n0,Q?,\"A, then\",1,Law.\n1,Q?,B,0,Law.\n",
        );
        for variant in [
            "My quiz\r\n\r\nExplanation;LABEL; Answer ;Question;\r\nLaw.;TRUE;A, then;Q?;\r\n;;;;\r\nLaw.;no;B;Q?;\r\n",
            "question\tanswer\tlabel\tcomplete analysis\texplanation\rQ?\tA, then\tyes\tIt is A.\tLaw.\rQ?\tB\t0.0\t\tLaw.",
            "{\"question\":\"Q?\",\"answer\":\"A, then\",\"label\":true,\"explanation\":\"Law.\"}\n\n{\"label\":0,\"question\":\"Q?\",\"answer\":\"B\",\"explanation\":\"Law.\"}",
        ] {
            assert_eq!(summary(variant), clean);
        }
    }

    #[test]
    fn a_bad_row_is_reported_with_its_line() {
        let header = "question,answer,label,explanation\n";
        assert!(
            error(&format!("{header}Q,A,1,L\n\nQ,B,maybe,L"))
                .starts_with("line 4 has the label \"maybe\"")
        );
        assert!(error(&format!("{header}Q,A, or B,1,L")).starts_with("line 2 has 5 cells"));
        assert!(error(&format!("{header}Q,,1,L")).starts_with("line 2 has no answer"));
        assert!(error("question,answer\nQ,A").ends_with("has no explanation"));
    }
}
