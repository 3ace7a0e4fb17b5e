//! Marks the clauses of a contract that deserve a second reading. Its model is trained on
//! `clauses.csv`, whose labels irac knows nothing about.

use irac_plugin::{Code, Description, Document, Finding, Plugin, Severity, Text, models};

/// Each label of the model's that is worth a mark, with what to say.
const RISKS: [(&str, &str); 3] = [
    ("indemnity", "This makes one party answer for the other's losses."),
    ("liability-cap", "This limits what can be recovered."),
    ("auto-renewal", "This renews the contract unless someone acts."),
];
const LEAST_PROBABILITY: f32 = 0.7;

struct Clauses;

irac_plugin::plugin!(Clauses);

fn code(label: &str) -> String {
    format!("clause/{label}")
}

impl Plugin for Clauses {
    fn describe() -> Description {
        let codes = RISKS.map(|(label, summary)| Code::new(&code(label), summary)).into();
        Description { codes, ..irac_plugin::description!() }
    }

    fn check(document: &Document) -> Vec<Finding> {
        if !document.text.contains("Agreement") {
            return Vec::new();
        }
        let sentences: Vec<Text> =
            document.running_text().flat_map(|block| Text::whole(block).sentences()).collect();
        // Each goes alone, as it did in training, and all go in one call, so that they are batched.
        let alone: Vec<Vec<String>> =
            sentences.iter().map(|sentence| vec![sentence.as_str().into()]).collect();
        let guesses = models::classify("clauses", &alone).into_iter().flatten();
        let mark = |(sentence, guess): (&Text, models::Guess)| {
            let (label, message) = RISKS.into_iter().find(|(label, _)| *label == guess.label)?;
            let finding =
                Finding::new(sentence.span(), &code(label), Severity::Information, message);
            (guess.probability >= LEAST_PROBABILITY)
                .then_some(Finding { probability: Some(guess.probability), ..finding })
        };
        sentences.iter().zip(guesses).filter_map(mark).collect()
    }
}
