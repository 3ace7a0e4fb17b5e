//! One file's text, and the part of it that a citation points to.

use std::{cell::OnceCell, collections::HashMap, ops::RangeInclusive};

use irac_cite::{Citations, Kind, Resolved};
use irac_plugin::{
    authorities::{self, Paragraph},
    pattern,
};

use crate::words::{Word, words};

pub struct Source {
    pub id: u32,
    pub name: String,
    pub paragraphs: Vec<Paragraph>,
    /// The rule or the section that each paragraph is under: by its title, and by the last two bare numbers
    /// since. Those may be running heads, for what comes lower on the page or for a title that was lost.
    sections: Vec<[Option<String>; 3]>,
    index: OnceCell<Index>,
}

pub struct Index {
    /// Each with its paragraph.
    pub words: Vec<(usize, Word)>,
    pub places: HashMap<String, Vec<usize>>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Place {
    Anywhere,
    Pages(Vec<RangeInclusive<u32>>),
    /// With its subdivisions: "12" and "(h)(3)".
    Section(String, String),
}

impl Source {
    pub fn read(file: &authorities::Source) -> Self {
        let paragraphs = authorities::read(file.id, 0, u32::MAX);
        let title =
            pattern!(r"^(?i:rule|§|section|sec\.) ?(\d(?:[\w.-]*\w)?)(?:\.?$|([.:]| [A-Z—–-]))");
        let mut latest = [None, None, None];
        let under = |paragraph: &Paragraph| {
            let is_title = paragraph.text.starts_with(['R', '§', 'S'])
                && (paragraph.is_heading
                    || paragraph.text.starts_with('§')
                    || paragraph.text.len() < 120);
            match is_title.then(|| title.captures(&paragraph.text)).flatten() {
                Some(found) if found.get(2).is_some() => {
                    latest = [Some(found[1].to_owned()), None, None]
                }
                Some(found) if latest[1].as_deref() != Some(&found[1]) => {
                    latest[2] = latest[1].replace(found[1].to_owned())
                }
                _ => {}
            }
            latest.clone()
        };
        Self {
            id: file.id,
            name: file.name.clone(),
            sections: paragraphs.iter().map(under).collect(),
            paragraphs,
            index: OnceCell::new(),
        }
    }

    pub fn index(&self) -> &Index {
        self.index.get_or_init(|| {
            let all = self.paragraphs.iter().enumerate().flat_map(|(at, paragraph)| {
                words(&paragraph.text).into_iter().map(move |word| (at, word))
            });
            let (words, mut places) =
                (all.collect::<Vec<_>>(), HashMap::<String, Vec<usize>>::new());
            for (at, (_, word)) in words.iter().enumerate() {
                match places.get_mut(&word.key) {
                    Some(known) => known.push(at),
                    None => _ = places.insert(word.key.clone(), vec![at]),
                }
            }
            Index { words, places }
        })
    }

    /// None if the file has other sections of the same work, and not this one.
    pub fn place(
        &self,
        citations: &Citations,
        authority: usize,
        Resolved { citation, antecedent, .. }: &Resolved,
    ) -> Option<Place> {
        let own = &citations.authorities[authority];
        if let Some((_, part)) =
            own.named.as_ref().filter(|_| !matches!(own.kind, Kind::Record | Kind::Constitution))
        {
            let section = part.split('(').next().unwrap_or(part);
            let mut known = self.sections.iter().flatten().flatten().peekable();
            return if known.peek().is_none() {
                Some(Place::Anywhere)
            } else {
                known
                    .any(|known| known == section)
                    .then(|| Place::Section(section.into(), part[section.len()..].into()))
            };
        }
        // The file's pages have to be those of a reporter that is cited, and not a slip opinion's or another's.
        let first = self
            .paragraphs
            .iter()
            .flat_map(|paragraph| &paragraph.pages)
            .map(|page| page.number)
            .next();
        let references = citations.full(authority).references();
        let paged = references.iter().position(|one| {
            one.first_page().zip(first).is_some_and(|(cited, first)| {
                (cited.saturating_sub(1)..=cited + 5).contains(&first)
            })
        });
        let pins = paged.and_then(|at| match citation.references() {
            [] => (at == 0 && antecedent.is_none_or(|antecedent| antecedent.is_sure))
                .then_some(&citation.pins),
            own => {
                own.iter().find(|one| one.series() == references[at].series()).map(|one| &one.pins)
            }
        });
        let pages: Vec<_> = pins.into_iter().flatten().filter_map(irac_cite::Pin::pages).collect();
        Some(if pages.is_empty() { Place::Anywhere } else { Place::Pages(pages) })
    }

    fn page(&self, paragraph: usize, at: usize) -> Option<u32> {
        self.paragraphs[paragraph]
            .pages
            .iter()
            .rfind(|page| page.at as usize <= at)
            .map(|page| page.number)
    }

    /// True also where it cannot be told. `leeway` is in pages.
    pub fn is_at(&self, place: &Place, (paragraph, at): (usize, usize), leeway: u32) -> bool {
        match place {
            Place::Anywhere => true,
            Place::Section(section, _) => {
                self.sections[paragraph].iter().flatten().any(|own| own == section)
            }
            Place::Pages(cited) => self.page(paragraph, at).is_none_or(|page| {
                cited.iter().any(|pages| {
                    *pages.start() <= page + leeway && page <= pages.end().saturating_add(leeway)
                })
            }),
        }
    }

    /// The numbers of the paragraphs at a place. `leeway` is in pages.
    pub fn passage(&self, place: &Place, leeway: u32) -> Vec<usize> {
        let text = |at: usize| self.paragraphs[at].text.as_str();
        let is_cited = |&at: &usize| {
            [0, text(at).len()].iter().any(|&end| self.is_at(place, (at, end), leeway))
        };
        let all: Vec<usize> = (0..self.paragraphs.len()).filter(is_cited).collect();
        let Place::Section(_, subdivisions) = place else { return all };
        let &[b'(', letter @ b'a'..=b'y', b')', ..] = subdivisions.as_bytes() else { return all };
        // An item "(i)" goes on in lower case, and a subdivision "(i)" does not.
        let opens = |at: usize, letter: u8| matches!(text(at).as_bytes(), &[b'(', own, b')', b' ', next, ..] if own == letter && !next.is_ascii_lowercase());
        let inside = |is_inside: &mut bool, &at: &usize| {
            *is_inside =
                opens(at, letter) || *is_inside && !(b'a'..=b'z').any(|other| opens(at, other));
            Some(is_inside.then_some(at))
        };
        let own: Vec<usize> = all.iter().scan(false, inside).flatten().collect();
        if own.is_empty() { all } else { own }
    }

    /// In the terms of `like`: "on page 655".
    pub fn whereabouts(&self, like: &Place, (paragraph, at): (usize, usize)) -> String {
        match (like, self.sections[paragraph].iter().flatten().next(), self.page(paragraph, at)) {
            (Place::Section(..), Some(section), _) => format!("in rule or section {section}"),
            (Place::Pages(_), _, Some(page)) => format!("on page {page}"),
            _ => "elsewhere".into(),
        }
    }
}
