//! The table of authorities, and the links from short forms.

use irac_cite::{Citation, Citations, Kind, Reported};
use irac_plugin::{Entry, Field, Link, Mention};

/// Its name in JSON, and its heading.
fn wording(kind: Kind) -> (&'static str, &'static str) {
    match kind {
        Kind::Case => ("case", "Cases"),
        Kind::Constitution => ("constitution", "Constitutional provisions"),
        Kind::Statute => ("statute", "Statutes"),
        Kind::Regulation => ("regulation", "Regulations"),
        Kind::Rule => ("rule", "Rules"),
        Kind::Other => ("other", "Other authorities"),
        Kind::Record => ("record", "Record"),
    }
}

struct Row<'a> {
    kind: Kind,
    name: Option<&'a str>,
    citation: String,
    mentions: Vec<&'a Citation<'a>>,
}

impl Row<'_> {
    fn title(&self) -> String {
        self.name.map_or(self.citation.clone(), |name| format!("{name}, {}", self.citation))
    }
}

fn without_pins(reported: &Reported) -> String {
    let places: Vec<&str> = reported
        .docket
        .iter()
        .map(|docket| docket.as_str())
        .chain(reported.references.iter().map(|one| one.written()))
        .collect();
    places.join(", ")
        + &reported.date.as_ref().map(|date| format!(" ({})", date.as_str())).unwrap_or_default()
}

/// In the order of `citations.authorities`.
fn rows<'a>(citations: &'a Citations<'a>) -> Vec<Row<'a>> {
    let mut mentions = vec![Vec::new(); citations.authorities.len()];
    for resolved in &citations.all {
        resolved
            .authority
            .into_iter()
            .for_each(|authority| mentions[authority].push(&resolved.citation));
    }
    let row = |(authority, mentions): (&irac_cite::Authority, Vec<&'a Citation<'a>>)| {
        let reported =
            mentions.iter().filter_map(|mention| mention.reported()).filter(|one| !one.is_short());
        let (history, main): (Vec<&Reported>, Vec<_>) =
            reported.partition(|one| one.history.is_some() && one.name.is_none());
        // A case may be mentioned in passing before it is cited with its name and date.
        let fullest = main
            .iter()
            .rev()
            .max_by_key(|one| (one.name.is_some(), one.date.is_some()))
            .or(history.first());
        let mut citation = match &authority.named {
            Some((source, part)) => format!("{source} {part}").trim().into(),
            None => fullest.map(|one| without_pins(one)).unwrap_or_default(),
        };
        for (step, phrase) in history
            .iter()
            .filter_map(|step| Some((without_pins(step), step.history.as_ref()?.as_str())))
        {
            if !citation.contains(&step) {
                citation += &format!(", {phrase}, {step}");
            }
        }
        Row {
            kind: authority.kind,
            name: fullest.and_then(|one| Some(one.name.as_ref()?.as_str())),
            citation,
            mentions,
        }
    };
    citations.authorities.iter().zip(mentions).map(row).collect()
}

/// Letters without regard to case, and numbers by their size, so that § 9 comes before § 10.
fn sort_key(title: &str) -> Vec<(u64, String)> {
    let words =
        title.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty());
    let word = |word: &str| {
        let rest = word.trim_start_matches(|digit: char| digit.is_ascii_digit());
        (word[..word.len() - rest.len()].parse().unwrap_or(u64::MAX), rest.to_lowercase())
    };
    words.map(word).collect()
}

pub fn entries(citations: &Citations) -> Vec<Entry> {
    let field = |name: &str, value: &str| Field { name: name.into(), value: value.into() };
    let mention = |citation: &&Citation| Mention {
        span: citation.text.span(),
        fields: Vec::from_iter(citation.pin().map(|pin| field("pin", pin))),
    };
    let mut rows = rows(citations);
    rows.sort_by_cached_key(|row| (row.kind, sort_key(&row.title())));
    let entry = |row: &Row| Entry {
        group: wording(row.kind).1.into(),
        title: row.title(),
        fields: vec![
            field("kind", wording(row.kind).0),
            field("name", row.name.unwrap_or(&row.citation)),
            field("citation", &row.citation),
        ],
        mentions: row.mentions.iter().map(mention).collect(),
    };
    rows.iter().map(entry).collect()
}

pub fn links(citations: &Citations) -> Vec<Link> {
    let mut links = Vec::new();
    for (authority, row) in rows(citations).iter().enumerate() {
        let full = citations.full(authority);
        // "Id. § 1367(a)" is the first mention of its section, and still needs explaining.
        let is_short = |mention: &&&Citation| {
            !std::ptr::eq(**mention, full)
                || mention.reported().is_none() && !mention.text.as_str().contains(&row.citation)
        };
        let link = |mention: &&Citation| Link {
            span: mention.text.span(),
            target: full.text.span(),
            explanation: row.title(),
        };
        links.extend(row.mentions.iter().filter(is_short).map(link));
    }
    links
}
