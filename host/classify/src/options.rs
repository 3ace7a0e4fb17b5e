//! Options whose truth depends on their rivals': "None of the above", "Both (A) and (B)".

use std::sync::LazyLock;

use regex::Regex;

use crate::Candidate;

static OF_THE_ABOVE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)^(?:(?<none>none|neither)|all|both|each)(?: of (?:the|these)(?: (?:above|foregoing|preceding|other|options|answers|choices|statements))*)(?: (?:is|are) \w+)?\.?$").unwrap()
});
static LABEL: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^(?:[A-Ha-h]|I{1,3}|IV|V)$").unwrap());

#[derive(Debug, PartialEq)]
pub enum Dependence {
    /// The option says something itself.
    None,
    /// It says that just these rivals are true.
    On(Vec<usize>),
    /// It refers to something that is not among its rivals, such as "I and III only".
    Unresolved,
}

pub fn dependences(candidates: &[Candidate]) -> Vec<Dependence> {
    let is_plain = |candidate: &Candidate| {
        !OF_THE_ABOVE.is_match(&candidate.text) && labels(&candidate.text).is_none()
    };
    let plain: Vec<usize> = (0..candidates.len()).filter(|&at| is_plain(&candidates[at])).collect();
    // With no labels given, as in a CSV file, options are lettered in order.
    let has_label = |at: usize, label: &str| match &candidates[at].label {
        Some(own) => own.eq_ignore_ascii_case(label),
        None => {
            label.len() == 1 && usize::from(label.as_bytes()[0].to_ascii_lowercase() - b'a') == at
        }
    };
    let dependence = |candidate: &Candidate| {
        let rivals = if let Some(parts) = OF_THE_ABOVE.captures(&candidate.text) {
            Some(if parts.name("none").is_some() { Vec::new() } else { plain.clone() })
        } else if let Some(labels) = labels(&candidate.text) {
            let named: Option<Vec<usize>> = labels
                .iter()
                .map(|label| plain.iter().copied().find(|&at| has_label(at, label)))
                .collect();
            named.map(|named| {
                if candidate.text.to_lowercase().starts_with("neither") {
                    Vec::new()
                } else {
                    named
                }
            })
        } else {
            return Dependence::None;
        };
        rivals.filter(|_| !plain.is_empty()).map_or(Dependence::Unresolved, Dependence::On)
    };
    candidates.iter().map(dependence).collect()
}

/// The labels in an option that has nothing else but the words that join them.
fn labels(text: &str) -> Option<Vec<&str>> {
    const JOINING: [&str; 11] = [
        "both", "and", "only", "neither", "nor", "are", "correct", "true", "answers", "options",
        "choices",
    ];
    let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    let (labels, others): (Vec<&str>, Vec<&str>) = words.partition(|word| LABEL.is_match(word));
    let only_joining = others.iter().all(|word| JOINING.contains(&word.to_lowercase().as_str()));
    (only_joining && !labels.is_empty() && labels.len() + others.len() > 1).then_some(labels)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn options_refer_to_their_rivals() {
        let texts = [
            "A deed.",
            "A will.",
            "A lease.",
            "Both (A) and (C).",
            "All of the above",
            "None of the above.",
            "I and III only",
        ];
        let candidates = texts.map(|text| Candidate { label: None, text: text.into() });
        let expected = [
            Dependence::On(vec![0, 2]),
            Dependence::On(vec![0, 1, 2]),
            Dependence::On(vec![]),
            Dependence::Unresolved,
        ];
        let found = dependences(&candidates);
        assert!(found[..3].iter().all(|dependence| *dependence == Dependence::None));
        assert_eq!(found[3..], expected);
    }
}
