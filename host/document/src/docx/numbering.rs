//! Automatic numbers, which are nowhere in the text: Word counts them as it lays out the page.

use std::collections::{HashMap, HashSet};

use roxmltree::Node;

use super::{attribute, child, name, styles::Styles, value};

const LEVELS: usize = 9;
const LONGEST_PATTERN: usize = 100;

#[derive(Default)]
pub struct Numbering<'a> {
    lists: HashMap<&'a str, Node<'a, 'a>>,
    definitions: HashMap<&'a str, Node<'a, 'a>>,
    /// By definition: lists that share one go on from each other, unless they restart.
    counts: HashMap<&'a str, [Option<u32>; LEVELS]>,
    restarted: HashSet<(&'a str, usize)>,
}

fn at_level<'a>(parent: Node<'a, 'a>, tag: &str, level: usize) -> Option<Node<'a, 'a>> {
    parent.children().find(|node| {
        name(*node) == tag && attribute(*node, "ilvl").and_then(|at| at.parse().ok()) == Some(level)
    })
}

impl<'a> Numbering<'a> {
    pub fn new(root: Option<Node<'a, 'a>>) -> Self {
        let by_id = |tag: &str, id: &str| {
            root.iter()
                .flat_map(Node::children)
                .filter(|node| name(*node) == tag)
                .filter_map(|node| Some((attribute(node, id)?, node)))
                .collect()
        };
        Self {
            lists: by_id("num", "numId"),
            definitions: by_id("abstractNum", "abstractNumId"),
            ..Self::default()
        }
    }

    /// Counts the paragraph, and returns its level and its number as Word shows it.
    pub fn next(
        &mut self,
        paragraph: Node<'a, 'a>,
        styles: &Styles<'a>,
    ) -> Option<(usize, String)> {
        let inherited = |path| styles.chain(paragraph).find_map(|node| value(node, path));
        let id = inherited("pPr/numPr/numId")?;
        let list = *self.lists.get(id)?;
        let defined = |list| {
            value(list, "abstractNumId").and_then(|id| Some((id, *self.definitions.get(id)?)))
        };
        let own = defined(list)?;
        let linked = || {
            defined(*self.lists.get(value(
                styles.named(value(own.1, "numStyleLink")).next()?,
                "pPr/numPr/numId",
            )?)?)
        };
        let (shared, definition) = linked().unwrap_or(own);
        let level = inherited("pPr/numPr/ilvl")
            .map_or(Some(0), |level| level.parse().ok())
            .filter(|&level| level < LEVELS)?;

        let described = |level| {
            at_level(list, "lvlOverride", level)
                .and_then(|change| child(change, "lvl"))
                .or_else(|| at_level(definition, "lvl", level))
        };
        let restart = |level| {
            value(at_level(list, "lvlOverride", level)?, "startOverride")?.parse::<u32>().ok()
        };
        let start = |level| {
            restart(level).or_else(|| value(described(level)?, "start")?.parse().ok()).unwrap_or(0)
        };
        let counts = self.counts.entry(shared).or_default();
        if restart(level).is_some() && self.restarted.insert((id, level)) {
            counts[level] = None;
        }
        counts[level] = Some(counts[level].map_or(start(level), |count| count.saturating_add(1)));
        for (deeper, count) in counts.iter_mut().enumerate().skip(level + 1) {
            // It names the deepest level, from 1, that starts this one again.
            let last = described(deeper).and_then(|node| value(node, "lvlRestart")?.parse().ok());
            if last.is_none_or(|last: usize| level < last) {
                *count = None;
            }
        }

        let is_legal = described(level)
            .and_then(|node| child(node, "isLgl"))
            .is_some_and(|flag| !matches!(attribute(flag, "val"), Some("0" | "false" | "off")));
        let format = |at| {
            let own = described(at).and_then(|node| value(node, "numFmt"));
            own.filter(|own| !is_legal || own.starts_with("decimal")).unwrap_or("decimal")
        };
        if format(level) == "bullet" {
            return Some((level, "•".into()));
        }
        let mut text = value(described(level)?, "lvlText")
            .filter(|text| text.len() <= LONGEST_PATTERN)?
            .to_owned();
        for (at, count) in counts.iter().enumerate().take(level + 1) {
            text = text.replace(
                &format!("%{}", at + 1),
                &written(count.unwrap_or_else(|| start(at)), format(at)),
            );
        }
        Some((level, text))
    }
}

fn written(number: u32, format: &str) -> String {
    const ROMAN: [(u32, &str); 9] = [
        (100, "c"),
        (90, "xc"),
        (50, "l"),
        (40, "xl"),
        (10, "x"),
        (9, "ix"),
        (5, "v"),
        (4, "iv"),
        (1, "i"),
    ];
    let lower = match format {
        "none" => String::new(),
        "decimalZero" => format!("{number:02}"),
        _ if !(1..400).contains(&number) => number.to_string(),
        // After z come aa and bb.
        "lowerLetter" | "upperLetter" => char::from(b'a' + ((number - 1) % 26) as u8)
            .to_string()
            .repeat(number.div_ceil(26) as usize),
        "lowerRoman" | "upperRoman" => {
            let digits = ROMAN.iter().scan(number, |rest, &(worth, digit)| {
                Some(digit.repeat((std::mem::replace(rest, *rest % worth) / worth) as usize))
            });
            digits.collect()
        }
        _ => number.to_string(),
    };
    if format.starts_with("upper") { lower.to_uppercase() } else { lower }
}
