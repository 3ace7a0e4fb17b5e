//! Text as the words that a faithful quotation has to keep. Letter case and punctuation are not among them.

use std::ops::Range;

use irac_plugin::pattern;

pub struct Word {
    /// In lower case, with no apostrophes or brackets.
    pub key: String,
    pub range: Range<usize>,
}

/// Less footnotes' numbers, which cling to a word or its punctuation.
pub fn words(text: &str) -> Vec<Word> {
    let is_part =
        |letter: char| letter.is_alphanumeric() || matches!(letter, '\'' | '’' | '[' | ']');
    let (mut found, mut at) = (Vec::new(), 0);
    for run in text.split_inclusive(|letter| !is_part(letter)) {
        let whole = run.trim_end_matches(|letter| !is_part(letter));
        let stem = whole.trim_end_matches(|letter: char| {
            letter.is_ascii_digit() || matches!(letter, '[' | ']')
        });
        let before = text[..at].trim_end_matches(['.', ',', ';', '"', '”', ')']);
        let is_note = whole.len() - stem.len() <= "[99]".len()
            && whole[stem.len()..].contains(char::is_numeric)
            && match stem.trim_matches(['\'', '’']) {
                "" => {
                    whole.contains('[') || before.len() < at && before.ends_with(char::is_lowercase)
                }
                stem => stem.len() > 2 && stem.ends_with(char::is_lowercase),
            };
        let kept = if is_note { stem } else { whole };
        let key: String = kept
            .chars()
            .filter(|letter| letter.is_alphanumeric())
            .flat_map(char::to_lowercase)
            .collect();
        if !key.is_empty() {
            found.push(Word { key, range: at..at + kept.len() });
        }
        at += run.len();
    }
    found
}

pub enum Part {
    Word(Word),
    /// "[T]he", "regulat[ing]": what is outside the brackets has to be the source's.
    Changed {
        start: String,
        end: String,
    },
    /// "[the tenant]", which may stand for a few words or for none.
    Inserted,
    Ellipsis,
}

pub fn parts(quotation: &str) -> Vec<Part> {
    let marked = pattern!(
        r"(?:\. ?){3,}|…|(?:\* ?){3}|([A-Za-z]*)\[([^\]]{0,100})\](?:([A-Za-z'’]*)\[[^\]]{0,20}\])?([A-Za-z'’]*)"
    );
    let plain = |range: Range<usize>| {
        words(&quotation[range.clone()]).into_iter().map(move |word| {
            Part::Word(Word {
                range: range.start + word.range.start..range.start + word.range.end,
                ..word
            })
        })
    };
    let (mut parts, mut read) = (Vec::new(), 0);
    for found in marked.captures_iter(quotation) {
        let Some(whole) = found.get(0) else { continue };
        parts.extend(plain(read..whole.start()));
        read = whole.end();
        let [start, end] = [1, 4].map(|group| {
            found.get(group).map(|letters| irac_cite::key(letters.as_str())).unwrap_or_default()
        });
        parts.push(match found.get(2) {
            None => Part::Ellipsis,
            Some(inner)
                if inner.as_str().contains(' ')
                    || start.is_empty()
                        && found.get(3).is_none()
                        && (end.is_empty() || end == "s" && inner.len() > 2) =>
            {
                Part::Inserted
            }
            Some(_) => Part::Changed { start, end },
        });
    }
    parts.extend(plain(read..quotation.len()));
    parts
}
