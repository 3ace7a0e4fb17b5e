//! The names of cases.

use irac_plugin::{Text, pattern};

use crate::{
    is_among, key,
    lead::{Word, words_back},
};

const VERSUS: &str = "v. v vs. vs";
const LINKS: &str = "a an of the and & for on in to de del la van von der ex rel. re parte et al. al., ux. d/b/a behalf dba";
/// A comma before one of these is part of a party's name.
const SUFFIXES: &str = "inc llc ltd llp lp co corp na pc pa pllc plc sa jr sr et fsb";
/// They tell no party from another.
const COMMON: &str = "the of and for in re ex rel parte et al inc llc ltd co corp v vs";

/// The name that ends `before`, less its comma.
pub fn before<'a>(before: &Text<'a>) -> Option<Text<'a>> {
    let words: Vec<Word> = words_back(before).collect();
    let is_part = |word: &Word| {
        word.text.contains(char::is_uppercase)
            || word.text.starts_with(['$', '#'])
            || word.text.starts_with(char::is_numeric)
            || is_among(LINKS, word.text)
    };
    let versus = words
        .iter()
        .take_while(|word| is_part(word) || is_among(VERSUS, word.text))
        .position(|word| is_among(VERSUS, word.text));
    let from = versus.map_or(0, |at| at + 1);
    let mut first = None;
    for (at, word) in words.iter().enumerate().skip(from) {
        let next = at.checked_sub(1).map(|at| key(words[at].text)).unwrap_or_default();
        let is_in_re = next == "re" || next == "parte";
        let ends_clause = at > 0
            && word.text.ends_with([',', ')'])
            && !is_among(SUFFIXES, &next)
            && next != "v"
            && words[at - 1].text != "&";
        if !is_part(word)
            || ends_clause
            || word.is_capitalised() && word.is_opener() && !is_in_re
            || word.text == "in" && !is_in_re
        {
            break;
        }
        if word.text.contains(char::is_uppercase) || is_in_re {
            first = Some(word.start);
        }
        if is_in_re {
            break;
        }
    }
    let end = words.first().map(|last| last.start + last.text.trim_end_matches(',').len())?;
    Some(Text { block: before.block, range: first?..end })
        .filter(|name| !is_among(LINKS, words[0].text) && !name.is_empty())
}

pub fn parties(name: &str) -> Option<[&str; 2]> {
    pattern!(r" vs?\.? ").find(name).map(|versus| [&name[..versus.start()], &name[versus.end()..]])
}

/// A name that can only be a case's.
pub fn is_of_case(name: &str) -> bool {
    parties(name).is_some()
        || ["In re ", "Ex parte ", "Matter of "].iter().any(|start| name.starts_with(start))
}

pub fn telling_words(name: &str) -> impl Iterator<Item = String> {
    name.split([' ', '-', '/']).map(key).filter(|word| !word.is_empty() && !is_among(COMMON, word))
}

/// "dept" for "department". Both are [keys](key).
pub fn abbreviates(short: &str, long: &str) -> bool {
    let mut rest = long.chars();
    short.chars().next() == long.chars().next()
        && short.chars().all(|letter| rest.any(|other| other == letter))
}

/// Whether they share a word, allowing for abbreviations and initials.
pub fn overlap(one: &str, other: &str) -> bool {
    let shortens = |short: &str, long: &str| {
        let is_marked =
            |word: &&str| word.contains(['.', '\'', '’']) || !word.contains(char::is_lowercase);
        let initials: String = telling_words(long).filter_map(|word| word.chars().next()).collect();
        short
            .split(' ')
            .filter(is_marked)
            .flat_map(telling_words)
            .filter(|word| word.len() > 1)
            .any(|word| {
                (0..initials.len()).any(|at| abbreviates(&word, &initials[at..]))
                    || telling_words(long).any(|whole| abbreviates(&word, &whole))
            })
    };
    let [run_together, other_together] =
        [one, other].map(|name| telling_words(name).collect::<String>());
    run_together == other_together
        || run_together.is_empty()
        || other_together.is_empty()
        || telling_words(one).any(|word| telling_words(other).any(|same| same == word))
        || shortens(one, other)
        || shortens(other, one)
}
