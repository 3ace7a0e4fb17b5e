//! Checks that a cited source says what the document claims, where the matter has that source.

mod align;
mod claims;
mod files;
mod quotes;
mod source;
mod words;

use std::collections::{BTreeMap, HashMap};

use irac_cite::{Citation, Citations, Kind};
use irac_plugin::{
    Code, Description, Document, Entry, Field, Finding, Mention, Offer, Plugin, Severity,
    authorities,
};

use crate::source::{Place, Source};

struct Support;

irac_plugin::plugin!(Support);

/// A code and its summary.
type Fault = (&'static str, &'static str);

const UNCHECKED: Fault =
    ("support/unchecked", "A source that is not among the matter's authorities");
const FAULTS: [Fault; 6] = [
    quotes::ALTERED,
    quotes::NOT_FOUND,
    quotes::WRONG_PAGE,
    claims::CONTRADICTED,
    claims::NOT_FOUND,
    UNCHECKED,
];

/// A citation, with its source if the matter has that.
struct Cited<'a> {
    citation: &'a Citation<'a>,
    authority: Option<usize>,
    source: Option<(&'a Source, Place)>,
}

/// By the start of their block, and in order.
type ByBlock<'a> = HashMap<u32, Vec<Cited<'a>>>;

/// None if the matter has no folder of authorities.
fn with_sources<T>(document: &Document, work: impl FnOnce(&Citations, &ByBlock) -> T) -> Option<T> {
    let citations = Citations::of(document);
    let files = if citations.authorities.is_empty() { None } else { authorities::sources() }?;
    let matched = files::matched(&citations, &files);
    let mut sources = HashMap::new();
    matched
        .iter()
        .flatten()
        .for_each(|file| _ = sources.entry(file.id).or_insert_with(|| Source::read(file)));
    let mut by_block = ByBlock::new();
    for resolved in &citations.all {
        let source = resolved.authority.and_then(|authority| {
            let source = &sources[&matched[authority]?.id];
            Some((source, source.place(&citations, authority, resolved)?))
        });
        let cited = Cited { citation: &resolved.citation, authority: resolved.authority, source };
        by_block.entry(resolved.citation.text.block.span.start).or_default().push(cited);
    }
    Some(work(&citations, &by_block))
}

fn by_authority<'a>(by_block: &'a ByBlock<'a>) -> BTreeMap<usize, Vec<&'a Cited<'a>>> {
    let mut mentions = BTreeMap::<_, Vec<&Cited>>::new();
    by_block.values().flatten().for_each(|cited| {
        cited
            .authority
            .into_iter()
            .for_each(|authority| mentions.entry(authority).or_default().push(cited))
    });
    mentions.values_mut().for_each(|all| all.sort_by_key(|cited| cited.citation.text.span().start));
    mentions
}

impl Plugin for Support {
    fn describe() -> Description {
        Description {
            codes: FAULTS.map(|(id, summary)| Code::new(id, summary)).into(),
            reports: vec![Offer { name: "sources".into(), title: "Cited sources".into() }],
            ..irac_plugin::description!()
        }
    }

    fn check(document: &Document) -> Vec<Finding> {
        let check = |citations: &Citations, by_block: &ByBlock| {
            let mut findings = quotes::check(document, by_block);
            findings.extend(claims::check(document, by_block));
            let missing = by_authority(by_block).into_iter().filter(|(authority, mentions)| {
                mentions[0].source.is_none()
                    && citations.authorities[*authority].kind != Kind::Record
            });
            let message = "Unchecked: irac did not find this source in the authorities folder.";
            findings.extend(missing.map(|(_, mentions)| {
                Finding::new(mentions[0].citation.text.span(), UNCHECKED.0, Severity::Hint, message)
            }));
            findings
        };
        with_sources(document, check).unwrap_or_default()
    }

    fn report(_: &str, document: &Document) -> Vec<Entry> {
        let entry = |mentions: Vec<&Cited>| {
            let (cited, file) = (
                mentions[0].citation.text.as_str(),
                mentions[0].source.as_ref().map(|(source, _)| source.name.as_str()),
            );
            let fields = [("citation", Some(cited)), ("file", file)].into_iter().filter_map(
                |(name, value)| Some(Field { name: name.into(), value: value?.into() }),
            );
            Entry {
                group: if file.is_some() { "Checked" } else { "Unchecked" }.into(),
                title: file.map_or(cited.into(), |file| format!("{cited}, against {file}")),
                fields: fields.collect(),
                mentions: mentions
                    .iter()
                    .map(|one| Mention { span: one.citation.text.span(), fields: Vec::new() })
                    .collect(),
            }
        };
        let mut entries: Vec<Entry> = with_sources(document, |_, by_block| {
            by_authority(by_block).into_values().map(entry).collect()
        })
        .unwrap_or_default();
        entries.sort_by(|one, other| one.group.cmp(&other.group));
        entries
    }
}
