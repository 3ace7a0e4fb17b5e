//! Lists that have the shape of a question's options.

use std::ops::Range;

use irac_plugin::{Text, pattern};

use crate::{Candidate, outline::Entry, text::label};

const MOST_OPTIONS: usize = 8;
/// In bytes.
const LONG_OPTION: usize = 600;
const LETTERS: [&str; MOST_OPTIONS] = ["a", "b", "c", "d", "e", "f", "g", "h"];

pub struct List<'a> {
    /// The entries that hold the options.
    pub entries: Range<usize>,
    /// The entry that ends with the stem, and its text up to the options.
    pub stem: (usize, Text<'a>),
    pub options: Vec<Candidate<'a>>,
    pub is_lettered: bool,
}

impl List<'_> {
    /// A rule's elements run on into each other: "a duty;", "a breach; and".
    pub fn is_chained(&self) -> bool {
        let runs_on = |option: &Candidate| {
            [";", ",", ":", " and", " or"].iter().any(|end| option.text[0].as_str().ends_with(end))
        };
        self.options.iter().any(runs_on)
    }
}

pub fn lists<'a>(entries: &[Entry<'a>]) -> Vec<List<'a>> {
    let mut lists = Vec::new();
    let mut at = 0;
    while at < entries.len() {
        let list = in_blocks(entries, at).or_else(|| in_line(entries, at));
        at = list.as_ref().map_or(at + 1, |list| list.entries.end);
        lists.extend(list);
    }
    lists
}

fn in_blocks<'a>(entries: &[Entry<'a>], first: usize) -> Option<List<'a>> {
    let (stem, marker) = (first.checked_sub(1)?, entries[first].marker()?);
    let is_lettered = label(marker).eq_ignore_ascii_case("a");
    // "(1)" is how a rule's elements are numbered, and hardly ever a quiz's options.
    let is_numbered = marker == "1." || marker == "1)";
    let is_bulleted = label(marker).is_empty()
        && (entries[stem].marker() != Some(marker)
            || depth(&entries[stem]) < depth(&entries[first]));
    if !is_lettered && !is_numbered && !is_bulleted {
        return None;
    }
    let belongs = |(place, entry): &(usize, &Entry)| {
        let Some(own) = entry.marker() else { return false };
        if is_lettered {
            // A provision that follows the options may have the next letter by chance.
            let is_provision =
                entry.text.range.len() > LONG_OPTION.max(4 * entries[first].text.range.len());
            let expected =
                |letter: &&str| marker.replace('a', letter).replace('A', &letter.to_uppercase());
            LETTERS.get(*place).map(expected).is_some_and(|expected| own == expected)
                && !is_provision
        } else {
            let in_order = if is_numbered {
                own == marker || label(own).parse() == Ok(place + 1)
            } else {
                own == marker
            };
            in_order
                && depth(entry) == depth(&entries[first])
                && !entry.text.as_str().ends_with('?')
        }
    };
    let option = |(place, entry): (usize, &Entry<'a>)| Candidate {
        label: LETTERS.get(place).map(|&letter| letter.into()),
        text: vec![Text::whole(entry.text.block)],
    };
    let options: Vec<_> = entries[first..]
        .iter()
        .enumerate()
        .take(MOST_OPTIONS + 1)
        .take_while(belongs)
        .map(option)
        .collect();
    // Numbered items with options of their own are questions.
    let has_sublist = !is_lettered
        && entries
            .get(first + options.len())
            .and_then(Entry::marker)
            .is_some_and(|next| label(next).eq_ignore_ascii_case("a"));
    let list = List {
        entries: first..first + options.len(),
        stem: (stem, entries[stem].text.clone()),
        options,
        is_lettered,
    };
    ((2..=MOST_OPTIONS).contains(&list.options.len()) && !has_sublist).then_some(list)
}

fn depth(entry: &Entry) -> u32 {
    entry.text.block.depth
}

/// "Which is void? (A) A lease. (B) A deed. (C) A will."
fn in_line<'a>(entries: &[Entry<'a>], at: usize) -> Option<List<'a>> {
    let text = &entries[at].text;
    let stem_end = text.as_str().find("? (")? + 1;
    let rest = text.after(stem_end);
    let mut markers = Vec::new();
    for marker in pattern!(r"\([A-Ha-h]\) ").find_iter(rest.as_str()) {
        if LETTERS
            .get(markers.len())
            .is_some_and(|letter| marker.as_str()[1..2].eq_ignore_ascii_case(letter))
        {
            markers.push(marker.range());
        }
    }
    let option = |(place, marker): (usize, &Range<usize>)| {
        let text = rest
            .part(marker.end..markers.get(place + 1).map_or(rest.range.len(), |next| next.start));
        (!text.is_empty())
            .then(|| Candidate { label: Some(LETTERS[place].into()), text: vec![text] })
    };
    let options: Vec<_> = markers.iter().enumerate().map(option).collect::<Option<_>>()?;
    (options.len() >= 3 && markers[0].start == 0).then(|| List {
        entries: at..at + 1,
        stem: (at, text.part(0..stem_end)),
        options,
        is_lettered: true,
    })
}
