//! What a sentence's spelling tells of its role. It costs next to nothing, covers words that the
//! encoder is not given, and keeps the capitals that an uncased encoder loses.
//!
//! Trained heads depend on every detail here: a change needs a new model format.

use std::{hash::Hasher, sync::LazyLock};

use itertools::Itertools;
use regex::{Regex, RegexSet};

/// Words and pairs of words are hashed into this many.
pub const BUCKETS: usize = 1 << 15;
const MOST_WORDS: usize = 200;
const MEASURES: usize = 6;
pub const SIGNS: usize = PATTERNS.len() + MEASURES;

const UNFINISHED: usize = 0;
const HAS_VERB: usize = 1;
const PATTERNS: [&str; 28] = [
    r#"[^.?!:;,"')\]]$"#,
    r"(?i)\b(is|are|was|were|does|do|did|has|have|cannot|must|should|lacks?|lacked|erred|fails?|failed|violates?|applies|not)\b",
    r"\?$",
    r":$",
    r"^\(?\w{1,3}[.)] ",
    r"^(\(?\w{1,3}[.)] )*(?i:whether\b|if [^.]*, whether\b)",
    r"(?i)\b(question|issue)s?\b.*\bwhether\b|\b(decide|determine|resolve|consider|asks?) whether\b|\bthis (case|appeal) (concerns|presents|involves|challenges|raises|requires|turns)",
    r"(?i)\b(we|I|the court) (\w+ )?(hold|conclude|affirm|reverse|vacate|remand|find|would|discern)s?\b|\b(is|are|be) (\w+ )?(affirmed|reversed|vacated|granted|denied|dismissed|remanded)\b",
    r"(?i)\b(argue|contend|assert|maintain|urge|insist|suggest|respond|counter|claim)s? that\b|\b(argument|contention|reliance|theory)s?\b",
    r"(?i)\b(district|trial|lower|circuit|superior|bankruptcy) (court|judge)|court of appeals|\bthe (panel|board|jury|majority|commission)\b|\bbelow\b",
    r"(?i)\b(plaintiff|defendant|petitioner|respondent|appell(ant|ee))s?\b",
    r"\b(held|found|concluded|reasoned|determined|stated|explained|acknowledged|declared|noted|observed|ruled|viewed|rejected|granted|denied|filed|testified)\b",
    r"\b(January|February|March|April|May|June|July|August|September|October|November|December) \d",
    r"\b(provides?|defines?|prohibits?|requires?|authorizes?|states|directs|permits|shall)\b",
    r"\b(has|have) (\w+ )?(held|recognized|explained|said|stated|made clear)\b|^(In|And in) [A-Z]\w+",
    r"\b(would|could)\b",
    r"\bshould\b",
    r"\b(not|no|nothing|never|neither|nor|cannot)\b",
    r"(?i)\b(here|this case|these cases|instant|at bar|present case)\b",
    r"(?i)\b(thus|therefore|accordingly|hence|reasons)\b",
    r"^(But|Yet|Nor|And|Indeed|Moreover|Even|That|Those|Nothing)\b",
    r"\b(plainly|clearly|simply|hardly|merely|surely|readily|indisputably|unambiguously|mistaken|incorrect|wrong|erroneous|misplaced|merit)\b",
    r"\b(I|me|my)\b",
    r"\b([Ww]e|our|us)\b",
    "\"",
    r" v\.? |\d (U\. ?S\.|F\.|S\. ?Ct|[A-Z]\.[A-Z]\.\dd)",
    r"§|U\.S\.C|C\.F\.R|\b[Ss]ection \d",
    r"¶|\b(Pet\. App|J\.A|R|Tr|ECF|Dkt|Doc|Ex|Compl|Br|ER|CT|RT)\b\.? ?(No|at|\d)",
];

static SIGN_SET: LazyLock<RegexSet> = LazyLock::new(|| {
    // Unicode's word boundaries would keep the fast engine from any text that has a "§".
    let ascii = |pattern: &&str| {
        pattern.replace(r"\b", r"(?-u:\b)").replace(r"\w", "[[:word:]]").replace(r"\d", "[0-9]")
    };
    RegexSet::new(PATTERNS.iter().map(ascii)).expect("valid patterns")
});
static TOKEN: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\w+|\S").expect("a valid pattern"));

/// Each is near 0 or 1.
pub fn signs(text: &str) -> [f32; SIGNS] {
    let mut signs = [0.0; SIGNS];
    SIGN_SET.matches(text).into_iter().for_each(|at| signs[at] = 1.0);
    let words = text.split(' ').filter(|word| word.starts_with(char::is_alphabetic)).collect_vec();
    let count = words.len().max(1) as f32;
    let share =
        |test: fn(&str) -> bool| words.iter().filter(|word| test(word)).count() as f32 / count;
    let measures: [f32; MEASURES] = [
        signs[UNFINISHED] * signs[HAS_VERB],
        signs[UNFINISHED] * f32::from(words.len() >= 6),
        count.ln() / 2.0 - 1.5,
        share(|word| word.starts_with(char::is_uppercase)),
        share(|word| !word.contains(char::is_lowercase)),
        (8.0 * share(|word| word.ends_with("ed") || ["was", "were", "had"].contains(&word)))
            .min(1.0),
    ];
    signs[PATTERNS.len()..].copy_from_slice(&measures);
    signs
}

fn shape(token: &str) -> &str {
    match token.chars().next() {
        Some(first) if first.is_numeric() => "#0",
        Some(first) if first.is_lowercase() => "#a",
        Some(first) if first.is_uppercase() => {
            if token.len() > 1 && !token.contains(char::is_lowercase) { "#A" } else { "#Aa" }
        }
        _ => token,
    }
}

/// The buckets of its words, its pairs of words and its pairs of word shapes. Never empty.
pub fn buckets(text: &str) -> Vec<u32> {
    let tokens = TOKEN.find_iter(text).take(MOST_WORDS).map(|token| token.as_str()).collect_vec();
    let word = |token: &&str| if shape(token) == "#0" { "0".into() } else { token.to_lowercase() };
    let words: Vec<String> = tokens.iter().map(word).collect();
    let bucket = |parts: &[&str]| {
        let mut hash = fnv::FnvHasher::default();
        parts.iter().for_each(|part| hash.write(&[part.as_bytes(), b" "].concat()));
        ((hash.finish() >> 17) % BUCKETS as u64) as u32
    };
    let framed = |inner: Vec<_>| [vec!["^"], inner, vec!["$"]].concat();
    let words = framed(words.iter().map(String::as_str).collect());
    let shapes = framed(tokens.iter().map(|token| shape(token)).collect());
    let runs = words.windows(1).chain(words.windows(2)).chain(shapes.windows(2));
    runs.chain(words.get(..3)).map(bucket).sorted().dedup().collect()
}
