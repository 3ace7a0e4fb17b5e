//! What the model is asked about one candidate, and how its answers add up to a score.

use itertools::Itertools;

use crate::Excerpt;

/// One input to the model.
pub struct Probe {
    pub premise: String,
    pub hypothesis: String,
    /// Negative where the candidate denies the hypothesis.
    pub weight: f32,
    pub passage: Vec<Excerpt>,
}

/// One way to look at the candidate. It scores as its weakest statement does.
pub struct View {
    pub weight: f32,
    /// For each statement that must hold, the probes whose mean tests it.
    pub statements: Vec<Vec<Probe>>,
}

pub struct Inquiry(pub Vec<View>);

impl Inquiry {
    pub fn probes(&self) -> impl Iterator<Item = &Probe> + Clone {
        self.0.iter().flat_map(|view| &view.statements).flatten()
    }

    /// From each probe's margin, the candidate's score and the passage that did most to make it so.
    pub fn conclude(&self, margins: &[f32]) -> (f32, Vec<Excerpt>) {
        let pulls =
            self.probes().zip(margins).map(|(probe, margin)| probe.weight * margin).collect_vec();
        let mut remaining = pulls.iter();
        let mut mean = |probes: &Vec<Probe>| {
            remaining.by_ref().take(probes.len()).sum::<f32>()
                / probes.iter().map(|probe| probe.weight.abs()).sum::<f32>()
        };
        let view = |view: &View| {
            view.weight * view.statements.iter().map(&mut mean).fold(f32::INFINITY, f32::min)
        };
        let score: f32 = self.0.iter().map(view).sum();
        let quoting = self.probes().zip(&pulls).filter(|(probe, _)| !probe.passage.is_empty());
        let deciding = quoting.max_by(|(_, a), (_, b)| (*a * score).total_cmp(&(*b * score)));
        (score, deciding.map(|(probe, _)| probe.passage.clone()).unwrap_or_default())
    }
}
