//! More cases from each written question. Each keeps an answer's words and changes the law, so that
//! wording alone cannot tell the label.

use itertools::Itertools;
use regex::Regex;

use super::{Case, Question};

/// Where the evidence and the right answer share the first, the second makes the answer wrong.
/// `may` never becomes `must`, because what must be done may be done.
const SWAPS: [(&str, &str); 26] = [
    ("must not", "may"),
    ("may not", "may"),
    ("need not", "must"),
    ("must", "may"),
    ("shall", "may"),
    ("may", "may not"),
    ("only if", "whether or not"),
    ("even if", "unless"),
    ("unless", "even if"),
    ("except", "including"),
    ("including", "excluding"),
    ("without", "only with"),
    ("before", "after"),
    ("after", "before"),
    ("more than", "less than"),
    ("less than", "more than"),
    ("at least", "at most"),
    ("earlier", "later"),
    ("court", "clerk"),
    ("clerk", "court"),
    ("judge", "clerk"),
    ("buyer", "seller"),
    ("seller", "buyer"),
    ("tenant", "landlord"),
    ("landlord", "tenant"),
    ("employer", "employee"),
];

/// One question in this many is also asked with its evidence struck out.
const STRUCK_STRIDE: usize = 8;

impl Question {
    /// The written case, and all that are made from it.
    pub fn multiplied(&self, random: &mut fastrand::Rng) -> Vec<Case> {
        let struck = (random.usize(..STRUCK_STRIDE) == 0).then(|| self.struck());
        let made = [self.amended(), self.swapped(random), self.unanswered(), struck];
        [self.as_written()].into_iter().chain(made.into_iter().flatten()).collect()
    }

    /// Under the amended law, the right answer and the first wrong one change places.
    pub fn amended(&self) -> Option<Case> {
        let (old, new) = self.amend.as_ref()?;
        let candidates = [(self.wrong[0].as_str(), true), (self.right.as_str(), false)];
        Some(self.case(self.law.replace(old, new), candidates))
    }

    fn swapped(&self, random: &mut fastrand::Rng) -> Option<Case> {
        let numbers = self.right.split([' ', '$', '%']).filter_map(|word| word.parse::<u32>().ok());
        let numbers = numbers.filter(|number| (2..1000).contains(number));
        let swaps = numbers
            .map(|number| (number.to_string(), (number * random.u32(2..4)).to_string()))
            .chain(SWAPS.map(|(old, new)| (old.into(), new.into())));
        let law = |(old, new): (String, String)| {
            // A negation that follows belongs to a longer swap.
            let word = Regex::new(&format!(r"\b{old}\b( not\b)?")).ok()?;
            let is_in = |text: &str| word.find_iter(text).map(|found| found.as_str()).eq([&*old]);
            let span =
                self.evidence.iter().filter(|span| word.is_match(span)).exactly_one().ok()?;
            let decides = is_in(span) && is_in(&self.right) && !word.is_match(&self.text);
            decides.then(|| self.law.replace(span, &word.replace(span, &new)))
        };
        let laws = swaps.filter_map(law).collect_vec();
        Some(self.case(random.choice(laws)?, [(self.right.as_str(), false)]))
    }

    /// The law says nothing of the answer.
    pub fn unanswered(&self) -> Option<Case> {
        Some(self.undecided(self.law.clone(), self.silent.as_ref()?))
    }

    fn struck(&self) -> Case {
        let law = self.evidence.iter().fold(self.law.clone(), |law, span| law.replace(span, ""));
        self.undecided(law, &self.right)
    }

    /// With both labels, the loss is least where the model leans neither way.
    fn undecided(&self, law: String, answer: &str) -> Case {
        self.case(law, [(answer, true), (answer, false)])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_swap_changes_only_a_word_that_the_answer_rests_on() {
        let swapped = |law: &str, right: &str| {
            let fields = toml::toml! { kind = "" skill = "" text = "" evidence = [law] right = right wrong = ["x"] };
            let question = fields.try_into::<Question>().unwrap().under(law).unwrap();
            question.swapped(&mut fastrand::Rng::with_seed(0)).map(|case| case.law)
        };
        assert_eq!(swapped("It must be signed.", "She must sign.").unwrap(), "It may be signed.");
        assert_eq!(swapped("It may not be sold.", "She may not sell.").unwrap(), "It may be sold.");
        assert_eq!(swapped("It must be signed.", "She has to sign."), None);
    }
}
