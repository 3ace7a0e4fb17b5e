//! The reporters' names and years, from the Free Law Project's reporters-db.

use std::{ops::RangeInclusive, sync::LazyLock};

/// Sorted by the key of each spelling. `reporters.py` writes it.
static ROWS: LazyLock<Vec<&str>> =
    LazyLock::new(|| include_str!("../reporters.tsv").lines().collect());

#[derive(Clone)]
pub struct Edition {
    /// As the Bluebook writes it.
    pub name: &'static str,
    pub years: RangeInclusive<u32>,
    /// Its volumes are years, and its pages number decisions.
    pub is_by_year: bool,
}

/// All that an abbreviation may stand for.
pub fn editions(key: &str) -> Vec<Edition> {
    let first = ROWS.partition_point(|row| row.split('\t').next() < Some(key));
    let edition = |row: &&'static str| {
        let mut cells = row.strip_prefix(key)?.strip_prefix('\t')?.split('\t');
        let (name, start, end) =
            (cells.next()?, cells.next()?.parse().ok()?, cells.next()?.parse().unwrap_or(u32::MAX));
        Some(Edition { name, years: start..=end, is_by_year: cells.next()? == "by-year" })
    };
    ROWS[first..].iter().map_while(edition).collect()
}
