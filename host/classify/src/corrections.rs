//! Carries a user's verdict on a candidate to that candidate, and to rewordings of it.
//!
//! The nearest neighbour of a right answer is often a wrong one: the same words with a "not", or
//! with the parties swapped. So a neighbour may only add or drop words, and none that could decide.

use itertools::Itertools;

use crate::{Docket, Judgement, Verdict, entailment::typed};

/// The share of the longer text's words that the shorter must have.
const LEAST_OVERLAP: f32 = 0.7;
/// A neighbour's part in the probability, beside the model's.
const NEIGHBOUR_WEIGHT: f32 = 0.8;

const DECISIVE: &str = "yes no not never neither nor none cannot t without unless except only if but must may shall can all any \
    before after within more less fewer than false untrue wrong incorrect unlikely fails failed denied one two three four five \
    six seven eight nine ten twenty thirty forty fifty sixty ninety hundred";

pub struct CorrectedAnswer<'a> {
    pub question: &'a str,
    pub text: &'a str,
    /// What it was judged by.
    pub law: &'a str,
    pub correct: bool,
}

/// As a reader hears them: no case or punctuation.
fn words(text: &str) -> Vec<String> {
    let text = typed(text).to_lowercase();
    text.split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .map(String::from)
        .collect()
}

/// 1 for the same words. None unless one text is the other with harmless words added.
fn overlap(left: &[String], right: &[String]) -> Option<f32> {
    let (shorter, longer) = if left.len() <= right.len() { (left, right) } else { (right, left) };
    let share = (shorter.len() + 1) as f32 / (longer.len() + 1) as f32;
    let is_decisive = |word: &String| {
        word.contains(char::is_numeric) || DECISIVE.split_whitespace().contains(word.as_str())
    };
    let mut unmatched = shorter.iter().peekable();
    let is_near = share >= LEAST_OVERLAP
        && longer.iter().all(|word| unmatched.next_if_eq(&word).is_some() || !is_decisive(word))
        && unmatched.peek().is_none();
    is_near.then_some(share)
}

/// `judgements` are by question, then by candidate. Among equally near corrections, the last wins.
pub fn apply_corrections(
    docket: &Docket,
    judgements: &mut [Vec<Judgement>],
    corrections: &[CorrectedAnswer],
    threshold: f32,
) {
    let known = corrections
        .iter()
        .map(|known| (words(known.question), words(known.text), known.correct))
        .collect_vec();
    for (question, judgements) in
        docket.questions.iter().zip(judgements).filter(|_| !known.is_empty())
    {
        let asked = words(&question.text);
        let relevant = known
            .iter()
            .filter_map(|(question, text, correct)| {
                Some((overlap(question, &asked)?, text, *correct))
            })
            .collect_vec();
        for (candidate, judgement) in question.candidates.iter().zip(judgements) {
            let own = words(&candidate.text);
            let near = relevant.iter().filter_map(|&(share, text, correct)| {
                Some((share * overlap(text, &own)?, correct))
            });
            let Some((nearness, correct)) = near.max_by(|a, b| a.0.total_cmp(&b.0)) else {
                continue;
            };
            judgement.is_corrected = nearness == 1.0;
            let weight = if judgement.is_corrected { 1.0 } else { NEIGHBOUR_WEIGHT };
            judgement.probability =
                weight * f32::from(correct) + (1.0 - weight) * judgement.probability;
            judgement.verdict = match judgement.probability {
                probability if probability >= threshold => Verdict::LikelyCorrect,
                probability if probability <= 1.0 - threshold => Verdict::LikelyIncorrect,
                _ => Verdict::Unclear,
            };
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rewording_is_a_neighbour_and_a_near_miss_is_not() {
        let near = |text| {
            overlap(
                &words("Yes, the landlord must repay the tenant within thirty days."),
                &words(text),
            )
        };
        assert_eq!(near("YES — the landlord must repay the tenant within thirty days"), Some(1.0));
        assert!(
            near("Yes, because the landlord must promptly repay the tenant within thirty days.")
                .is_some()
        );
        for miss in [
            "Yes, the landlord must not repay the tenant within thirty days.",
            "Yes, the landlord mustn’t repay the tenant within thirty days.",
            "Yes, the tenant must repay the landlord within thirty days.",
            "Yes, the landlord must repay the tenant within sixty days.",
            "Yes, the landlord must repay the tenant.",
        ] {
            assert_eq!(near(miss), None, "{miss}");
        }
    }
}
