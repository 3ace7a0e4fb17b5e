//! Which authority each citation means.

use std::collections::HashMap;

use irac_plugin::{BlockKind, Document, pattern};

use crate::{Citation, Form, Kind, Reference, Reported, key, name, scan};

/// A pin further than this from a case's first page is more likely another case's.
const LONGEST_OPINION: u32 = 200;
/// Of the cases in one volume or of one name. It bounds the work for each short form.
const MOST_RIVALS: usize = 50;

pub struct Authority {
    pub kind: Kind,
    /// Its first full citation, as an index into [`Citations::all`].
    pub first: usize,
    /// For all but a reported one: "28 U.S.C. §" and "1332".
    pub named: Option<(String, String)>,
}

#[derive(Clone, Copy)]
pub struct Antecedent {
    pub at: usize,
    /// It ends a string of citations to several authorities.
    pub is_one_of_many: bool,
    /// False across pages, footnotes and parentheticals, where something else may be meant.
    pub is_sure: bool,
}

pub struct Resolved<'a> {
    pub citation: Citation<'a>,
    /// An index into [`Citations::authorities`].
    pub authority: Option<usize>,
    /// For an *id.*
    pub antecedent: Option<Antecedent>,
}

#[derive(Default)]
pub struct Citations<'a> {
    /// In the document's order.
    pub all: Vec<Resolved<'a>>,
    pub authorities: Vec<Authority>,
    /// Each of these leads to authorities.
    by_citation: HashMap<String, usize>,
    by_volume: HashMap<String, Vec<(usize, Option<u32>)>>,
    by_word: HashMap<String, Vec<usize>>,
    by_section: HashMap<String, String>,
}

fn volume_key(reference: &Reference) -> String {
    format!("{} {}", reference.volume.as_str(), reference.series())
}

/// "1332" for "1332(a)(1)".
fn whole_section(part: &str) -> String {
    part.split('(').next().unwrap_or(part).into()
}

impl<'a> Citations<'a> {
    pub fn of(document: &'a Document) -> Self {
        let mut this = Self::default();
        // A table of authorities repeats the text's citations, and comes before them.
        let is_listed = |prose: &str| prose.contains(".....");
        for citation in
            document.running_text().filter(|block| !is_listed(&block.prose)).flat_map(scan)
        {
            let authority = this.register(&citation);
            this.all.push(Resolved { citation, authority, antecedent: None });
        }
        // In text from a PDF, a page's footnotes stand between its last words and the next page's first.
        let page_ends: Vec<u32> = document
            .blocks
            .iter()
            .filter(|block| block.kind == BlockKind::PageNumber)
            .map(|block| block.span.start)
            .collect();
        // The last main citation in the text, and in the footnotes.
        let mut last = [None; 2];
        for at in 0..this.all.len() {
            let citation = &this.all[at].citation;
            let (chain, is_main) = (
                usize::from(citation.text.block.kind == BlockKind::Footnote),
                !citation.is_subordinate,
            );
            if matches!(citation.form, Form::Id { .. }) {
                let page = |at: usize| {
                    page_ends
                        .partition_point(|&end| end < this.all[at].citation.text.block.span.start)
                };
                let antecedent = this.antecedent(at, last[chain], last[1 - chain]).map(|found| {
                    let is_sure = found.is_sure
                        && page(found.at) == page(at)
                        && this.all[found.at].antecedent.is_none_or(|further| further.is_sure);
                    Antecedent { is_sure, is_one_of_many: found.is_one_of_many && is_sure, ..found }
                });
                this.all[at].antecedent = antecedent;
            }
            this.all[at].authority = this.all[at].authority.or_else(|| this.shortened(at));
            if is_main {
                last[chain] = Some(at);
            }
        }
        this
    }

    /// The first full citation of an authority.
    pub fn full(&self, authority: usize) -> &Citation<'a> {
        &self.all[self.authorities[authority].first].citation
    }

    pub fn name(&self, authority: usize) -> Option<&'a str> {
        Some(self.full(authority).reported()?.name.as_ref()?.as_str())
    }

    /// The case that a short name fits best: by the words that they share, and then the latest before `at`.
    pub fn called(&self, short: &str, at: usize) -> Option<usize> {
        let words: Vec<String> = name::telling_words(short).collect();
        let rivals = words
            .iter()
            .map(|word| self.by_word.get(word).map_or(&[][..], Vec::as_slice))
            .min_by_key(|rivals| rivals.len())?;
        let fits = |&&authority: &&usize| {
            let own: Vec<String> =
                name::telling_words(self.name(authority).unwrap_or_default()).collect();
            words.iter().all(|word| own.contains(word))
        };
        let earlier = |&&authority: &&usize| {
            Some(self.authorities[authority].first).filter(|&first| first < at)
        };
        rivals.iter().take(MOST_RIVALS).filter(fits).max_by_key(earlier).copied()
    }

    fn add(&mut self, authority: Authority) -> usize {
        self.authorities.push(authority);
        self.authorities.len() - 1
    }

    fn named(&mut self, kind: Kind, source: &str, part: &str, first: usize) -> usize {
        let identity = format!("{} {part}", key(source));
        let known = self.by_citation.get(&identity).copied();
        let authority = known.unwrap_or_else(|| {
            self.add(Authority { kind, first, named: Some((source.into(), part.into())) })
        });
        self.by_citation.insert(identity.clone(), authority);
        self.by_section
            .entry(format!("{} {}", kind == Kind::Rule, whole_section(part)))
            .or_insert(identity);
        authority
    }

    /// The authority of a citation in full, which is to come next in `all`.
    fn register(&mut self, citation: &Citation<'a>) -> Option<usize> {
        match &citation.form {
            Form::Named { source, .. } if source == "Rule" => None,
            Form::Named { kind, source, part } => {
                Some(self.named(*kind, source, part, self.all.len()))
            }
            Form::Reported(reported) if !reported.is_short() => {
                Some(self.register_reported(reported))
            }
            _ => None,
        }
    }

    fn register_reported(&mut self, reported: &Reported<'a>) -> usize {
        let name = reported.name.as_ref().map_or("", |name| name.as_str());
        let identity = |reference: &Reference| {
            // A page that is still blank tells no case from another.
            let page = reference
                .page
                .as_ref()
                .map(|page| key(page.as_str()))
                .filter(|page| !page.is_empty());
            format!("{} {}", volume_key(reference), page.unwrap_or_else(|| key(name)))
        };
        let docket = reported
            .docket
            .iter()
            .filter(|_| reported.references.is_empty())
            .map(|docket| key(name) + &key(docket.as_str()));
        let identities: Vec<String> =
            reported.references.iter().map(identity).chain(docket).collect();
        let parent = || {
            let main = self.all.iter().rev().find(|other| !other.citation.is_subordinate)?;
            main.authority.filter(|_| {
                reported.history.is_some()
                    && reported.name.is_none()
                    && main.citation.reported().is_some()
            })
        };
        let known = parent().or_else(|| {
            identities.iter().find_map(|identity| self.by_citation.get(identity).copied())
        });
        let authority = known.unwrap_or_else(|| {
            self.add(Authority { kind: reported.kind, first: self.all.len(), named: None })
        });
        for (at, identity) in identities.into_iter().enumerate() {
            if let std::collections::hash_map::Entry::Vacant(vacant) =
                self.by_citation.entry(identity)
            {
                vacant.insert(authority);
                let reference = reported.references.get(at);
                reference.into_iter().for_each(|reference| {
                    self.by_volume
                        .entry(volume_key(reference))
                        .or_default()
                        .push((authority, reference.first_page()))
                });
            }
        }
        name::telling_words(name)
            .filter(|_| known.is_none())
            .for_each(|word| self.by_word.entry(word).or_default().push(authority));
        authority
    }

    fn antecedent(
        &self,
        at: usize,
        in_chain: Option<usize>,
        elsewhere: Option<usize>,
    ) -> Option<Antecedent> {
        let id = &self.all[at].citation;
        let unsure = |at| Antecedent { at, is_one_of_many: false, is_sure: false };
        if id.is_subordinate {
            return Some(unsure(at - 1));
        }
        let Some(last) = in_chain else { return elsewhere.map(unsure) };
        let gap = |earlier: &Citation<'a>, later: &Citation<'a>| {
            std::ptr::eq(earlier.text.block, later.text.block)
                .then(|| later.text.block.prose.get(earlier.end..later.text.range.start))?
        };
        let link = pattern!(
            r"^(?i)(?:;|,(?: and| with)?| and| with) (?:(?:but|see|also|generally|accord|cf\.|compare|contra|e\.g\.),? )*$"
        );
        let is_linked = |earlier, later| {
            gap(earlier, later).is_some_and(|gap| gap.len() < 40 && link.is_match(gap))
        };
        let main_before = self.all[..last].iter().rposition(|other| !other.citation.is_subordinate);
        let is_one_of_many = main_before.is_some_and(|before| {
            let [earlier, later] = [before, last].map(|at| &self.all[at]);
            // A comma also parts the sections of one code, and an order from its place in the Register.
            let are_cases = [earlier, later]
                .iter()
                .all(|one| one.citation.reported().is_some_and(|one| one.kind == Kind::Case));
            let end_of_history = &self.all[before..last]
                .iter()
                .map(|one| &one.citation)
                .max_by_key(|one| one.end)
                .unwrap_or(&earlier.citation);
            is_linked(end_of_history, &later.citation)
                && (are_cases
                    || gap(end_of_history, &later.citation).is_some_and(|gap| gap.starts_with(';')))
                && (earlier.authority != later.authority || later.authority.is_none())
                && !is_linked(&later.citation, id)
        });
        let is_same_block = std::ptr::eq(self.all[last].citation.text.block, id.text.block);
        let is_sure =
            id.text.block.kind != BlockKind::Footnote || is_same_block || elsewhere.is_none();
        Some(Antecedent { at: last, is_one_of_many, is_sure })
    }

    /// The authority of a citation that is not in full.
    fn shortened(&mut self, at: usize) -> Option<usize> {
        let Resolved { citation, antecedent, .. } = &self.all[at];
        let with_section = |is_rule: bool, part: &str| {
            let identity = self.by_section.get(&format!("{is_rule} {}", whole_section(part)))?;
            self.by_citation.get(identity).copied()
        };
        let (like, part) = match &citation.form {
            Form::Reported(reported) => return self.in_volume(reported, at),
            Form::Supra(name) => return self.called(name.as_str(), at),
            Form::Unknown => return None,
            Form::Id { section: None, .. } => return self.all[antecedent.as_ref()?.at].authority,
            Form::Id { section: Some(part), .. } => {
                (self.all[antecedent.as_ref()?.at].authority?, part.clone())
            }
            Form::Section(part) => (with_section(false, part)?, part.clone()),
            Form::Named { part, .. } => match with_section(true, part) {
                Some(like) => (like, part.clone()),
                None => return Some(self.named(Kind::Rule, "Rule", &part.clone(), at)),
            },
        };
        let Authority { kind, named, .. } = &self.authorities[like];
        let is_sectioned = matches!(kind, Kind::Statute | Kind::Regulation | Kind::Rule);
        let Some((source, _)) =
            named.clone().filter(|(source, _)| is_sectioned && !source.ends_with("No."))
        else {
            return Some(like);
        };
        Some(self.named(*kind, &source, &part, at))
    }

    fn in_volume(&self, short: &Reported, at: usize) -> Option<usize> {
        let (reference, rivals) = short
            .references
            .iter()
            .find_map(|one| Some((one, self.by_volume.get(&volume_key(one))?)))?;
        let pin = reference.pins.first().and_then(|pin| pin.page);
        let name = short.name.as_ref().map(|name| name.as_str());
        let ranked = rivals.iter().take(MOST_RIVALS).filter_map(|&(authority, page)| {
            let is_named =
                name.zip(self.name(authority)).map(|(short, full)| name::overlap(short, full));
            let holds_pin = pin
                .zip(page)
                .is_none_or(|(pin, page)| (page..page + LONGEST_OPINION).contains(&pin));
            // Writers coin short names, so one that fits no case proves nothing.
            let is_possible = is_named != Some(false)
                || holds_pin && name.is_some_and(|name| self.called(name, at).is_none());
            is_possible.then_some(((is_named == Some(true), holds_pin, page), authority))
        });
        ranked.max().map(|(_, authority)| authority)
    }
}
