//! Judges candidate answers against the law, and labels the roles of sentences. Knows nothing of WASM or LSP.

mod calibration;
mod claim;
mod clauses;
mod corrections;
mod entailment;
mod inquiry;
mod judge;
mod options;
mod passage;
mod reading;
pub mod roles;
mod search;
mod trained;

use irac_document::Span;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

pub use calibration::Calibration;
pub use corrections::{CorrectedAnswer, apply_corrections};
pub use entailment::{Entailment, Labels};
pub use judge::{Judge, OnProgress, training_pairs};
pub use reading::Reading;
pub use search::telling_words;
pub use trained::{Adjusted, Task, Trained};

pub const DEFAULT_THRESHOLD: f32 = 0.7;

/// Questions, and the law against which they are judged.
#[derive(Clone, Debug, Default)]
pub struct Docket {
    /// Each is a list of paragraphs.
    pub backgrounds: Vec<Vec<String>>,
    pub questions: Vec<Question>,
}

#[derive(Clone, Debug)]
pub struct Question {
    /// An index into the docket's backgrounds.
    pub background: usize,
    /// With its facts. Empty where the candidate stands alone, as a point heading does.
    pub text: String,
    pub candidates: Vec<Candidate>,
    /// Exactly one candidate is right, as in a quiz.
    pub exactly_one: bool,
}

impl Question {
    fn is_statement(&self) -> bool {
        self.text.is_empty() && self.candidates.len() == 1
    }
}

#[derive(Clone, Debug)]
pub struct Candidate {
    /// The letter by which another option may refer to this one.
    pub label: Option<String>,
    pub text: String,
}

/// Part of one of a background's paragraphs.
#[derive(Clone, Debug, PartialEq)]
pub struct Excerpt {
    pub paragraph: usize,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Verdict {
    LikelyCorrect,
    LikelyIncorrect,
    Unclear,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Judgement {
    /// That the candidate is correct.
    pub probability: f32,
    pub verdict: Verdict,
    /// Empty when nothing in the background bears on the candidate.
    pub passage: Vec<Excerpt>,
    /// The user gave this very candidate its verdict.
    pub is_corrected: bool,
}

impl Judgement {
    /// Those of its `background` that hold the passage, or just the passage where they are long.
    pub fn paragraphs(&self, background: &[String]) -> String {
        const LONGEST: usize = 2000;
        let parts = self.passage.iter().map(|excerpt| {
            let paragraph = background[excerpt.paragraph].as_str();
            if paragraph.len() > LONGEST { &paragraph[excerpt.span.clone()] } else { paragraph }
        });
        parts.dedup().join("\n\n")
    }

    /// Whether the candidate is more likely correct than not, even when the verdict is unclear.
    pub fn best_guess(&self) -> bool {
        self.probability > 0.5
    }
}
