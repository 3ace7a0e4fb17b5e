//! Words to lines, and lines to columns.

use itertools::Itertools;

use super::{
    usual,
    words::{SPACE, Word},
};

/// Two columns have at least this many words each.
const FEWEST_IN_COLUMN: usize = 60;

#[derive(Clone)]
pub struct Line {
    /// From left to right. Never empty.
    pub words: Vec<Word>,
    pub baseline: f64,
    pub size: f64,
}

impl Line {
    fn new(mut words: Vec<Word>) -> Self {
        words.sort_by(|one, other| one.left.total_cmp(&other.left));
        // Some programs make bold by printing twice.
        words.dedup_by(|next, word| {
            next.text == word.text && next.left - word.left < 0.1 * word.size
        });
        let of = |length: fn(&Word) -> f64| {
            usual(words.iter().map(|word| (length(word), word.text.len()))).unwrap_or_default()
        };
        Self { baseline: of(|word| word.baseline), size: of(|word| word.size), words }
    }

    pub fn left(&self) -> f64 {
        self.words[0].left
    }

    pub fn right(&self) -> f64 {
        self.words[self.words.len() - 1].right
    }

    /// A footnote's number, where it is called or where it begins.
    pub fn is_mark(&self, word: &Word) -> bool {
        self.baseline - word.baseline > 0.15 * self.size
            && word.text.chars().all(|mark| mark.is_ascii_digit() || matches!(mark, '*' | '†'))
    }

    /// Each word, and whether a space comes before it.
    pub fn spaced(&self) -> impl Iterator<Item = (bool, &Word)> {
        let gaps =
            self.words.windows(2).map(|pair| pair[1].left - pair[0].right >= SPACE * self.size);
        [false].into_iter().chain(gaps).zip(&self.words)
    }

    /// Without footnotes' marks.
    pub fn text(&self) -> String {
        let words = self.spaced().filter(|(_, word)| !self.is_mark(word));
        words
            .flat_map(|(is_spaced, word)| [if is_spaced { " " } else { "" }, &word.text])
            .collect::<String>()
            .trim()
            .into()
    }
}

/// From top to bottom.
pub fn lines(mut words: Vec<Word>) -> Vec<Line> {
    words.sort_by(|one, other| one.baseline.total_cmp(&other.baseline));
    let mut rows: Vec<Vec<Word>> = Vec::new();
    for word in words {
        match rows.last_mut() {
            // Far enough to take in a raised number, which comes first.
            Some(row) if word.baseline - row[0].baseline < 0.62 * word.size.max(row[0].size) => {
                row.push(word)
            }
            _ => rows.push(vec![word]),
        }
    }
    rows.into_iter().map(Line::new).collect()
}

/// In reading order. A line across both columns ends the columns above it.
pub fn columns(words: Vec<Word>) -> Vec<Vec<Line>> {
    let whole = lines(words.clone());
    let Some((gutter, crossings)) = gutter(&words, &whole) else { return vec![whole] };
    let place = |word: &Word| {
        let above =
            crossings.partition_point(|crossing| crossing + 0.62 * word.size < word.baseline);
        let is_across = crossings
            .get(above)
            .is_some_and(|crossing| crossing - word.baseline < 0.62 * word.size);
        (above, if is_across { 2 } else { u8::from(word.left > gutter) })
    };
    let parts =
        words.into_iter().into_group_map_by(place).into_iter().sorted_by_key(|(place, _)| *place);
    parts.map(|(_, words)| lines(words)).collect()
}

/// With the baselines of the lines that cross it.
fn gutter(words: &[Word], whole: &[Line]) -> Option<(f64, Vec<f64>)> {
    let (left, right) =
        words.iter().flat_map(|word| [word.left, word.right]).minmax().into_option()?;
    let crossings = |x: f64| -> Vec<f64> {
        let covers =
            |word: &Word| word.left - 0.4 * word.size < x && x < word.right + 0.4 * word.size;
        whole
            .iter()
            .filter(|line| line.words.iter().any(covers))
            .map(|line| line.baseline)
            .collect()
    };
    let tried = (45..=55).map(|percent| left + (right - left) * f64::from(percent) / 100.0);
    let (x, crossings) =
        tried.map(|x| (x, crossings(x))).min_by_key(|(_, crossings)| crossings.len())?;
    // A table has gutters too, but its words do not fill the space between them.
    let is_column = |is_right: bool| {
        let own = words
            .iter()
            .filter(|word| {
                (word.left > x) == is_right
                    && !crossings.iter().any(|y| (y - word.baseline).abs() < 1.0)
            })
            .cloned()
            .collect_vec();
        let (count, inked) =
            (own.len(), own.iter().map(|word| word.right - word.left).sum::<f64>());
        count >= FEWEST_IN_COLUMN && inked > 0.6 * lines(own).len() as f64 * (right - left) / 2.0
    };
    (2 * crossings.len() < whole.len() && is_column(false) && is_column(true))
        .then_some((x, crossings))
}
