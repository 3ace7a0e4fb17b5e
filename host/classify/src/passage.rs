//! Finds the passage of a background that bears most on a candidate.

use std::{collections::BTreeSet, iter};

use itertools::Itertools;

use crate::{
    Excerpt,
    clauses::{Clause, clauses},
    search::{Index, Terms},
};

/// The model reads a short premise better than a long one, even when the long one holds more.
const MOST_WORDS: usize = 100;
const MOST_CLAUSES: usize = 8;
/// A clause joins the passage if it scores this share of the best clause's score.
const LEAST_SHARE: f32 = 0.3;
/// Added to the share of the best clause's neighbours.
const NEIGHBOUR_BONUS: f32 = 0.3;

pub struct Passages<'a> {
    paragraphs: &'a [String],
    clauses: Vec<Clause>,
    index: Index,
}

impl<'a> Passages<'a> {
    pub fn new(paragraphs: &'a [String]) -> Self {
        let clauses = clauses(paragraphs);
        let searchable = |at: usize| {
            let chain =
                with_lead_ins(&clauses, at).map(|at| clauses[at].excerpt.clone()).collect_vec();
            format!("{} {}", clauses[at].caption, read(paragraphs, &chain))
        };
        let index = Index::new((0..clauses.len()).map(searchable));
        Self { paragraphs, clauses, index }
    }

    pub fn read(&self, passage: &[Excerpt]) -> String {
        read(self.paragraphs, passage)
    }

    /// The best clauses for the weighted queries, with their lead-ins, in the background's order.
    pub fn best(&self, queries: &[(&Terms, f32)]) -> Vec<Excerpt> {
        let mut own = vec![0.0; self.clauses.len()];
        for (terms, weight) in queries {
            iter::zip(&mut own, self.index.scores(terms))
                .for_each(|(sum, score)| *sum += weight * score);
        }
        let Some(best) = (0..own.len())
            .rev()
            .max_by(|&a, &b| own[a].total_cmp(&own[b]))
            .filter(|&best| own[best] > 0.0)
        else {
            return Vec::new();
        };
        // A rule's exception or its next item is rarely far from it, and may share few of its words.
        let is_beside = |at: usize| {
            let (clause, best_clause) = (&self.clauses[at], &self.clauses[best]);
            clause.lead_in.is_some()
                && (clause.lead_in == best_clause.lead_in || clause.lead_in == Some(best))
                || at.abs_diff(best) == 1
                    && clause.caption == best_clause.caption
                    && clause.excerpt.paragraph == best_clause.excerpt.paragraph
        };
        let score = |at: usize| {
            if at == best {
                f32::INFINITY
            } else {
                own[at] / own[best] + if is_beside(at) { NEIGHBOUR_BONUS } else { 0.0 }
            }
        };
        let ranked = (0..own.len())
            .filter(|&at| score(at) >= LEAST_SHARE)
            .sorted_by(|&a, &b| score(b).total_cmp(&score(a)));
        let mut chosen = BTreeSet::new();
        let mut words = 0;
        for at in ranked.take(MOST_CLAUSES) {
            let added =
                with_lead_ins(&self.clauses, at).filter(|at| !chosen.contains(at)).collect_vec();
            let more: usize = added.iter().map(|&at| self.clauses[at].words).sum();
            if chosen.is_empty() || words + more <= MOST_WORDS {
                chosen.extend(added);
                words += more;
            }
        }
        merged(chosen.into_iter().map(|at| self.clauses[at].excerpt.clone()))
    }
}

fn with_lead_ins(clauses: &[Clause], at: usize) -> impl Iterator<Item = usize> {
    iter::successors(Some(at), |&at| clauses[at].lead_in)
}

/// Joins excerpts that only a space divides.
pub fn merged(excerpts: impl Iterator<Item = Excerpt>) -> Vec<Excerpt> {
    let joined = excerpts.coalesce(|left, right| {
        if left.paragraph == right.paragraph && left.span.end + 1 >= right.span.start {
            Ok(Excerpt { span: left.span.start..right.span.end, ..left })
        } else {
            Err((left, right))
        }
    });
    joined.collect()
}

fn read(paragraphs: &[String], passage: &[Excerpt]) -> String {
    passage.iter().map(|excerpt| &paragraphs[excerpt.paragraph][excerpt.span.clone()]).join(" ")
}
