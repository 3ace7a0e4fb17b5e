//! Which file holds each authority, by its name and its opening words.

use irac_cite::{Citations, Kind, Reported, key, name};
use irac_plugin::{authorities::Source, pattern};

/// Of a text that has no caption. Further on, it cites others.
const FIRST_WORDS_BYTES: usize = 100;
const UNTELLING: [&str; 6] = ["united", "states", "state", "people", "commonwealth", "us"];

struct Title {
    words: Vec<String>,
    /// Its letters and digits, with a gap only around numbers, so that "367 U. S. 643" is " 367 us 643 ".
    numbered: String,
}

impl Title {
    fn new(text: &str) -> Self {
        let words = text
            .split(|letter: char| !letter.is_alphanumeric() && !matches!(letter, '\'' | '’'))
            .map(key)
            .filter(|word| !word.is_empty());
        Self { words: words.collect(), numbered: numbered(text) }
    }
}

fn numbered(text: &str) -> String {
    let parts = pattern!(r"\d+|[^\d]+")
        .find_iter(text)
        .map(|part| key(part.as_str()))
        .filter(|part| !part.is_empty());
    format!(" {} ", parts.collect::<Vec<_>>().join(" "))
}

/// In the order of `citations.authorities`.
pub fn matched<'a>(citations: &Citations, files: &'a [Source]) -> Vec<Option<&'a Source>> {
    let titles: Vec<[Title; 2]> = files
        .iter()
        .map(|file| {
            let stem = file.name.rsplit_once('.').map_or(&*file.name, |(stem, _)| stem);
            [Title::new(stem), Title::new(&caption(&file.opening))]
        })
        .collect();
    let best = |at: usize| {
        let authority = &citations.authorities[at];
        let fit = |title: &Title| match (&authority.named, citations.full(at).reported()) {
            (Some((source, part)), _) => of_named(authority.kind, source, part, title),
            (_, reported) => reported.map_or(0, |reported| of_reported(reported, title)),
        };
        let fits = files
            .iter()
            .zip(&titles)
            .map(|(file, titles)| (titles.iter().map(fit).sum::<u32>(), file));
        fits.filter(|(fit, _)| *fit > 0).rev().max_by_key(|(fit, _)| *fit).map(|(_, file)| file)
    };
    (0..citations.authorities.len()).map(best).collect()
}

/// The opening, up to its first paragraph of running text. A court's notice may come before it.
fn caption(opening: &str) -> String {
    let is_prose = |line: &str| {
        line.split(' ')
            .filter(|word| word.len() > 3 && word.starts_with(char::is_lowercase))
            .count()
            > 8
    };
    let notice = pattern!(
        r"^(?:NOTE|NOTICE|DISCLAIMER|WARNING)\b|^(?i:this (?:opinion|decision|disposition|memorandum))\b"
    );
    let lines = opening.split_inclusive('\n').filter(|line| !notice.is_match(line));
    let caption: String = lines.take_while(|line| !is_prose(line)).collect();
    if caption.is_empty() {
        opening[..opening.floor_char_boundary(FIRST_WORDS_BYTES)].into()
    } else {
        caption
    }
}

fn of_reported(reported: &Reported, title: &Title) -> u32 {
    let is_cited = reported
        .references
        .iter()
        .any(|reference| title.numbered.contains(&numbered(reference.written())));
    let whole = reported.name.as_ref().map_or("", |name| name.as_str());
    let parties = name::parties(whole).map_or(vec![whole], Vec::from);
    let has = |party: &&str| {
        let is_abbreviated = |word: &str| word.contains(['.', '\'', '’']) && !word.ends_with("’s");
        let (short, full): (Vec<&str>, Vec<&str>) =
            party.split(' ').partition(|word| is_abbreviated(word));
        let mut full = full.into_iter().flat_map(name::telling_words).peekable();
        match full.peek() {
            Some(_) => full.take(2).all(|word| title.words.contains(&word)),
            None => short.first().is_some_and(|short| {
                title.words.iter().any(|word| name::abbreviates(&key(short), word))
            }),
        }
    };
    let telling =
        |party: &&&str| name::telling_words(party).any(|word| !UNTELLING.contains(&word.as_str()));
    // "Mapp.pdf" is named for one party, and for nothing else.
    let is_short_name = !title.words.is_empty()
        && title.words.iter().all(|word| {
            !UNTELLING.contains(&word.as_str())
                && name::telling_words(whole).any(|own| own == *word)
        });
    let is_named = parties.iter().any(|party| telling(&party)) && parties.iter().all(has);
    // One suit has several decisions, and the title gives the place of another.
    let is_another = reported.references.iter().any(|reference| {
        let series = numbered(reference.reporter.as_str());
        title.numbered.match_indices(&series).any(|(at, _)| {
            title.numbered[..at].ends_with(char::is_numeric)
                && title.numbered[at + series.len()..].starts_with(char::is_numeric)
        })
    });
    if is_cited {
        4
    } else if is_another {
        0
    } else {
        2 * u32::from(is_named) + u32::from(is_short_name)
    }
}

fn of_named(kind: Kind, source: &str, part: &str, title: &Title) -> u32 {
    let source = if source == "Rule" { "Rules" } else { source };
    let wanted: Vec<String> =
        source.split([' ', '.']).map(key).filter(|word| !word.is_empty()).collect();
    // "Fed. R. Civ. P." is the start of each of the words of "Federal Rules of Civil Procedure".
    let telling: Vec<&String> =
        title.words.iter().filter(|word| !matches!(word.as_str(), "of" | "the" | "and")).collect();
    let is_spelled_out = !wanted.is_empty()
        && telling.windows(wanted.len()).any(|words| {
            wanted.iter().zip(words).all(|(short, word)| name::abbreviates(short, word))
        });
    let initials: String = wanted.iter().filter_map(|word| word.chars().next()).collect();
    let is_abbreviated = title.numbered.contains(numbered(source).trim_end())
        || kind == Kind::Rule && initials.len() > 2 && title.words.contains(&initials);
    let has_part = !part.is_empty()
        && title.numbered.contains(&numbered(part.split('(').next().unwrap_or(part)));
    let is_whole_work = matches!(kind, Kind::Rule | Kind::Record | Kind::Constitution)
        || !title.numbered.contains(char::is_numeric);
    match (is_spelled_out || is_abbreviated, has_part) {
        (true, true) => 4,
        (true, false) => u32::from(is_whole_work),
        // "Rule 56.md"
        (false, _) => {
            u32::from(kind == Kind::Rule && has_part && title.numbered.starts_with(" rule "))
        }
    }
}
