//! Tells a heading that asserts something from one that only names a topic.

use std::{collections::HashSet, sync::LazyLock};

use crate::text::{is_question, words};

type Words = LazyLock<HashSet<&'static str>>;

fn set(words: &'static str) -> HashSet<&'static str> {
    words.split_whitespace().collect()
}

static FINITE: Words = LazyLock::new(|| {
    set(
        "is are was were has have had does do did may can cannot could must shall should would isn doesn didn \
         gave made took held broke met bore bound knew lost paid found became began ran withheld forbade",
    )
});

/// Verbs that point headings use, and that are seldom nouns.
static VERBS: Words = LazyLock::new(|| {
    set(
        "abridge accrue address admit affirm agree allege allow apply arise authorize bar begin belong bind cease commit compel comply concede confer \
         confirm constitute contain contradict control create deal defeat demonstrate deny depend deprive deserve displace dispose disprove \
         eliminate encompass entitle err establish exceed exclude excuse exist expire extend extinguish fail fall favor forbid foreclose \
         give govern ignore immunize impose include infringe invalidate justify lack lie lose make mandate mean meet misapply misconstrue \
         misread nullify occur outweigh override owe permit preclude preempt prejudice preserve prevail prevent prohibit protect prove provide \
         qualify reach rebut refute relate rely remain render require resolve rest retain run satisfy show suffer suffice supersede support survive \
         tip toll trigger undermine violate waive warrant weigh",
    )
});

static DETERMINERS: Words =
    LazyLock::new(|| set("the a an its his her their this these no any every"));
static PREPOSITIONS: Words =
    LazyLock::new(|| set("of to for in on by with under from and or as at that which who s"));

pub fn asserts(heading: &str) -> bool {
    let words: Vec<String> = words(heading).collect();
    let is_finite_verb = |at: usize| {
        let (previous, word, next) =
            (words[at - 1].as_str(), words[at].as_str(), words.get(at + 1).map(String::as_str));
        if DETERMINERS.contains(previous) || PREPOSITIONS.contains(previous) {
            return false;
        }
        let is_form = |suffix: &str, ending: &str| {
            word.strip_suffix(suffix)
                .is_some_and(|stem| VERBS.contains(format!("{stem}{ending}").as_str()))
        };
        let is_present = is_form("s", "") || is_form("ies", "y");
        let is_past = is_form("d", "")
            || is_form("ed", "")
            || is_form("ied", "y")
            || is_form("red", "")
            || is_form("ted", "");
        let has_plural_subject =
            words[..at].iter().any(|word| word.ends_with('s') && word.len() > 3 || word == "and");
        let takes_object = next.is_some_and(|next| DETERMINERS.contains(next) || next == "that");
        let is_inflected = word.len() > 4
            && (word.ends_with("ed") || word.ends_with('s') && !word.ends_with("ss"));
        let is_modifier = is_past && (at == 1 && next.is_none() || next == Some("by"));
        FINITE.contains(word)
            || word == "will" && next.is_some_and(|next| !PREPOSITIONS.contains(next))
            || (is_present || is_past) && !is_modifier
            || VERBS.contains(word) && has_plural_subject && next != Some("of")
            || is_inflected && takes_object
            || word.ends_with("ed") && previous.ends_with("ly")
    };
    words.len() >= 3 && !is_question(heading) && (1..words.len()).any(is_finite_verb)
}
