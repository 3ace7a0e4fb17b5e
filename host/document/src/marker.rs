//! The number, letter or bullet that starts an item or a heading.

use std::sync::LazyLock;

use regex::Regex;

use crate::Span;

#[derive(Clone, Debug)]
pub struct Marker {
    pub text: String,
    pub source: Span,
}

// "v." is far more often the middle of a case name than a fifth item.
static ENUMERATOR: LazyLock<Regex> = LazyLock::new(|| {
    let number = r"(?:\d{1,3}|[A-Za-z]|[ivx]{2,5}|[IVX]{2,6})";
    let dotted = r"(?:\d{1,3}|[A-Za-uw-z]|[ivx]{2,5}|[IVX]{2,6})\.";
    Regex::new(&format!(r"^({dotted}|\(?{number}\)|\[[A-Za-z]\]|[-*•●▪◦–]) (\S+)")).unwrap()
});

/// The marker at the start of a line, if more follows it.
pub fn leading(text: &str) -> Option<&str> {
    let found = ENUMERATOR.captures(text)?;
    let (marker, next) = (found.get(1)?.as_str(), found.get(2)?.as_str());
    // "U. S. Steel" and "J. R. Smith" start with initials, where "I. A. The" has two markers.
    let is_initial =
        |word: &str| word.len() == 2 && word.ends_with('.') && word.starts_with(char::is_uppercase);
    let initials = is_initial(marker) && is_initial(next) && next != "A.";
    (!initials && next != "*").then_some(marker)
}

pub fn is_bullet(marker: &str) -> bool {
    !marker.contains(char::is_alphanumeric)
}

/// Whether `next` comes straight after `previous` in one list.
pub fn follows(previous: &str, next: &str) -> bool {
    let [previous, next] =
        [previous, next].map(|marker| marker.trim_matches(|c: char| !c.is_alphanumeric()));
    const ROMAN: [&str; 12] =
        ["i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x", "xi", "xii"];
    match (previous.parse::<u32>(), next.parse::<u32>(), previous.as_bytes(), next.as_bytes()) {
        (Ok(previous), Ok(next), ..) => previous.checked_add(1) == Some(next),
        (.., [previous], [next]) if previous + 1 == *next => true,
        _ => ROMAN.windows(2).any(|pair| {
            pair[0].eq_ignore_ascii_case(previous) && pair[1].eq_ignore_ascii_case(next)
        }),
    }
}
