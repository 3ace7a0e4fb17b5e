//! A quiz's answer key, which is hidden from the model and overrides it.

use std::collections::HashMap;

use irac_plugin::{Text, pattern};

use crate::{
    Candidate,
    outline::{Entry, Section},
    text::{label, ordinal},
};

#[derive(Clone)]
pub struct Key<'a> {
    /// The right option, from 0.
    pub option: usize,
    pub source: Text<'a>,
}

fn key<'a>(letter: &str, source: Text<'a>) -> Option<Key<'a>> {
    Some(Key { option: ordinal(letter)?.checked_sub(1)?, source })
}

/// "The correct answer is B", "Answer: (b)", "B is correct".
pub fn stated<'a>(entry: &Entry<'a>) -> Option<Key<'a>> {
    // A bare "A" with a word after it is an article, unless that word is "is" or "because".
    let statement = pattern!(
        r"^(?i:(?:the )?(?:correct |right |best )?(?:answer|ans\.?|choice|option|key|correct|solution)(?: is:?|:| [—–-]|\.) (?:option |choice )?)",
        r"(?:\(?([A-Ha-h1-8])(?:[).,:;]|$| [—–(-]| because| is)|([B-H]) )",
        r"|^(?i:answer |choice |option )?\(?([A-H])\)? is (?:the )?(?:correct|right|best)\b",
    );
    let whole = Text::whole(entry.text.block);
    whole.sentences().take(3).chain([whole.clone()]).find_map(|sentence| {
        let letter =
            statement.captures(sentence.as_str())?.iter().skip(1).flatten().next()?.as_str();
        key(letter, sentence)
    })
}

/// "B." alone, or with its reasons, as under an "Answer" heading.
pub fn bare<'a>(entry: &Entry<'a>) -> Option<Key<'a>> {
    let letter = pattern!(r"^\(?([A-Ha-h])(?:[).:]|$| [—–-] )")
        .captures(entry.text.as_str())
        .and_then(|parts| parts.get(1));
    let marker = entry
        .marker()
        .map(label)
        .filter(|marker| marker.len() == 1 && marker.starts_with(char::is_alphabetic));
    key(letter.map(|letter| letter.as_str()).or(marker)?, Text::whole(entry.text.block))
}

/// An option with "(correct)" or a tick after it, which is then taken off.
pub fn ticked<'a>(options: &mut [Candidate<'a>]) -> Option<Key<'a>> {
    options.iter_mut().enumerate().find_map(|(option, candidate)| {
        let text = candidate.text[0].clone();
        let tick = pattern!(r"(?i) ?(?:[(\[]correct(?: answer)?[)\]]|✓|✔|✅)$")
            .find(text.as_str())
            .filter(|tick| tick.start() > 0)?;
        candidate.text[0] = text.part(0..tick.start());
        Some(Key { option, source: text.after(tick.start()) })
    })
}

/// A key at the end, by question number: "1. B", or "1-B, 2-C". Its entries are claimed.
pub fn listed<'a>(entries: &mut [Entry<'a>]) -> HashMap<usize, Key<'a>> {
    let pair = pattern!(
        r"(?:^|[ ,;])(?i:q|question )?(\d+) ?[.:)=–-] ?\(?([A-Ha-h])(?:\)|\b[.,;]|\b$|\b )"
    );
    let mut keys = HashMap::new();
    for entry in entries.iter_mut().filter(|entry| {
        matches!(entry.section, Section::AnswerKey | Section::Answers) && !entry.claimed
    }) {
        let number = entry.marker().and_then(|marker| label(marker).parse().ok());
        let mut found = Vec::from_iter(number.zip(bare(entry).or_else(|| stated(entry))));
        let is_terse = entry.text.as_str().split(' ').all(|word| word.len() <= 8);
        for parts in pair.captures_iter(if is_terse { entry.text.as_str() } else { "" }) {
            let source = entry.text.part(
                parts.get(1).map_or(0, |number| number.start())
                    ..parts.get(2).map_or(0, |letter| letter.end()),
            );
            found.extend(parts[1].parse().ok().zip(key(&parts[2], source)));
        }
        entry.claimed = entry.section == Section::AnswerKey || !found.is_empty();
        keys.extend(found);
    }
    keys
}
