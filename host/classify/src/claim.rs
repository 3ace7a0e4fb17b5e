//! Turns a question and a candidate into statements that the law can support or contradict.

use std::sync::LazyLock;

use irac_document::split_sentences;
use regex::Regex;

#[derive(Clone, Debug, PartialEq)]
pub struct Statement {
    pub text: String,
    /// The candidate is right if the statement is false.
    pub denied: bool,
}

/// Two views of one candidate. The model errs differently in each, so their scores are averaged.
#[derive(Debug, PartialEq)]
pub struct Claim<'a> {
    /// Read with the law when the candidate is judged whole: the question, or just its facts.
    pub context: &'a str,
    pub whole: Statement,
    /// Each is judged on the law alone, and all must hold: a conclusion, and the reason for it.
    pub parts: Vec<Statement>,
}

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("a valid pattern")
}

/// "Yes.", "Probably not, because …", "Likely yes: …". "No person may …" is no such answer.
static YES_OR_NO: LazyLock<Regex> = LazyLock::new(|| {
    let hedge =
        "(?:(?:almost|most|very|quite) )?(?:probably|likely|certainly|possibly|clearly|apparently)";
    pattern(&format!(
        r#"(?i)^["“]?(?:(?:{hedge},? )?(?:yes|(?<no>no))|{hedge}(?: so|(?<not> not))?|(?<un>unlikely))(?:["”]?$|["”]?[.,;:!]["”]?\s*|\s*[—–]\s*| - | (?:because|since) )(?:(?:because|since|as) )?"#
    ))
});
static WHETHER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)^(?:(?:the )?(?:\w+ )?(?:question|issue)s? [^,]{0,40}(?:is|are):? |(?<lead>.*, ))??whether(?: or not)?,? (?<rest>.+)",
    )
});
static INVERTED: LazyLock<Regex> = LazyLock::new(|| {
    let verbs =
        "is|are|was|were|has|have|had|do|does|did|may|can|could|must|shall|should|will|would";
    pattern(&format!(r"^(?<lead>.*?, )??(?<verb>(?i:{verbs})) (?<rest>.+)\?$"))
});
static REVERSAL: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r",? (?:EXCEPT|NOT|LEAST)\b|,? except:?$|(?<keep>(?i:^which|following)\b[^,?]{0,40}? (?:is|are|does|do|may|would|will|can)) not\b",
    )
});
static FALSEHOOD: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)\b(?:which|what)\b.* (?:is|are) (?:false|incorrect|untrue|wrong)\b")
});
static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)\b(?:all|each|any|which(?: one)?) of (?:the following|these)\b")
});
static ABOUT_TRUTH: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)\b(?:statements?|true|correct|accurate)\b"));
static BLANK: LazyLock<Regex> = LazyLock::new(|| pattern(r"_{3,}"));

impl<'a> Claim<'a> {
    pub fn new(question: &'a str, candidate: &str) -> Self {
        let (facts, stem) = split_stem(question);
        let affirmed = |text: String| Statement { text, denied: false };
        let simple =
            |context, whole: Statement| Self { context, parts: vec![whole.clone()], whole };

        if let Some(answer) = YES_OR_NO.captures(candidate)
            && let Some(text) = proposition(stem)
        {
            let denied = ["no", "not", "un"].iter().any(|&word| answer.name(word).is_some());
            let conclusion = Statement { text, denied };
            let reason = &candidate[answer.get_match().end()..];
            if reason.is_empty() {
                return simple(facts, conclusion);
            }
            let parts = vec![conclusion, affirmed(capitalised(reason))];
            return Self { context: question, whole: affirmed(candidate.into()), parts };
        }
        if REVERSAL.is_match(stem) || FALSEHOOD.is_match(stem) {
            let stem = REVERSAL.replace(stem, "$keep");
            let text = completion(&stem, candidate).unwrap_or_else(|| candidate.into());
            return simple(facts, Statement { text, denied: true });
        }
        match completion(stem, candidate) {
            Some(text) => simple(facts, affirmed(text)),
            None => simple(question, affirmed(sentence_case(candidate))),
        }
    }
}

/// A question's facts, and its last sentence.
pub fn split_stem(question: &str) -> (&str, &str) {
    let (facts, stem) =
        question.split_at(split_sentences(question).last().map_or(0, |stem| stem.start));
    (facts.trim(), stem.trim())
}

/// What a yes to the question affirms.
fn proposition(stem: &str) -> Option<String> {
    let statement = |lead: &str, rest: &str| {
        capitalised(&format!("{lead}{}.", rest.trim_end_matches(['.', '?'])))
    };
    if let Some(parts) = WHETHER.captures(stem) {
        return Some(statement(
            parts.name("lead").map_or("", |lead| lead.as_str()),
            &parts["rest"],
        ));
    }
    let parts = INVERTED.captures(stem)?;
    let (lead, verb) =
        (parts.name("lead").map_or("", |lead| lead.as_str()), parts["verb"].to_lowercase());
    let words: Vec<&str> = parts["rest"].split(' ').collect();
    let (subject, predicate) = words.split_at(subject_length(&words));
    Some(statement(lead, &format!("{} {verb} {}", subject.join(" "), predicate.join(" "))))
}

/// A guess, with no grammar to go on: a name, or an article and a noun, after any possessives.
fn subject_length(words: &[&str]) -> usize {
    let is_article = |word: &str| {
        ["a", "an", "the", "this", "that", "its", "his", "her", "their", "our", "any"]
            .contains(&word)
    };
    let continues = |pair: &[&str]| {
        let names = pair.iter().all(|word| word.starts_with(char::is_uppercase));
        is_article(pair[0])
            || names
            || pair[0].ends_with("'s")
            || pair[0].ends_with("’s")
            || pair.contains(&"of")
    };
    1 + words.windows(2).take_while(|pair| continues(pair)).count()
}

/// The stem and the candidate as one sentence, where the candidate is only a part of one.
fn completion(stem: &str, candidate: &str) -> Option<String> {
    let fragment = candidate.trim_end_matches(['.', ';', ',']);
    let open = stem
        .trim_end_matches([':', '…', '—', ' '])
        .trim_end_matches("...")
        .trim_end_matches(". . .")
        .trim_end();
    if BLANK.is_match(stem) {
        return Some(BLANK.replace(stem, regex::NoExpand(fragment)).into());
    }
    if PLACEHOLDER.is_match(stem) {
        let is_sentence = ABOUT_TRUTH.is_match(stem) || fragment.split(' ').count() > 8;
        let filled =
            PLACEHOLDER.replace(open.trim_end_matches(['?', '.']), regex::NoExpand(fragment));
        return (!is_sentence).then(|| capitalised(&format!("{filled}.")));
    }
    let is_open = !open.is_empty()
        && !open.trim_end_matches(['"', '”', '’', ')']).ends_with(['.', '?', '!'])
        && !WHETHER.is_match(stem);
    is_open.then(|| format!("{open} {fragment}."))
}

fn capitalised(text: &str) -> String {
    let mut characters = text.chars();
    characters.next().into_iter().flat_map(char::to_uppercase).chain(characters).collect()
}

/// A cased model reads a heading's capitals as a string of names.
fn sentence_case(text: &str) -> String {
    let long_words =
        || text.split(' ').filter(|word| word.len() > 4 && word.starts_with(char::is_alphabetic));
    if long_words().count() < 2 || long_words().any(|word| word.starts_with(char::is_lowercase)) {
        return text.into();
    }
    let has_lower_case = text.contains(char::is_lowercase);
    let is_acronym =
        |word: &str| has_lower_case && word.len() > 1 && !word.contains(char::is_lowercase);
    let words: Vec<String> = text
        .split(' ')
        .map(|word| if is_acronym(word) { word.into() } else { word.to_lowercase() })
        .collect();
    capitalised(&words.join(" "))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `expected` has the claim's parts, with "NOT " before those that it denies.
    #[track_caller]
    fn check(question: &str, candidate: &str, expected: &[&str]) {
        let written =
            |part: &Statement| format!("{}{}", if part.denied { "NOT " } else { "" }, part.text);
        assert_eq!(
            Claim::new(question, candidate).parts.iter().map(written).collect::<Vec<_>>(),
            expected
        );
    }

    #[test]
    fn yes_and_no_take_their_meaning_from_the_question() {
        check("Whether the lease is void.", "Yes.", &["The lease is void."]);
        check(
            "The question presented is whether the lease is void.",
            "no",
            &["NOT The lease is void."],
        );
        check(
            "If it is void, whether rent is owed.",
            "Likely yes",
            &["If it is void, rent is owed."],
        );
        check(
            "Ames left. Under the Act, may the tenant sue?",
            "Probably not, because she left.",
            &["NOT Under the Act, the tenant may sue.", "She left."],
        );
        check("May a tenant sue?", "No tenant may sue.", &["No tenant may sue."]);
    }

    #[test]
    fn a_stem_is_completed() {
        check("Ames left. The court", "must dismiss.", &["The court must dismiss."]);
        check("Notice is due in ____ days.", "30", &["Notice is due in 30 days."]);
        check("Which of the following must be signed?", "A will", &["A will must be signed."]);
    }

    #[test]
    fn except_turns_the_question_round() {
        check(
            "All of the following are required EXCEPT:",
            "two seals",
            &["NOT Two seals are required."],
        );
        check(
            "Which of the following is not true?",
            "A will is signed.",
            &["NOT A will is signed."],
        );
        check("Which statement is false?", "A will is signed.", &["NOT A will is signed."]);
    }

    #[test]
    fn a_heading_is_read_as_a_sentence() {
        check("", "THE STATUTE BARS THE CLAIM", &["The statute bars the claim"]);
        check("", "ERISA Preempts the State Claim", &["ERISA preempts the state claim"]);
    }
}
