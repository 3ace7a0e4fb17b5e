//! Each of the paper's methods against the baseline, over several seeds.

use std::{fmt::Write, path::Path};

use anyhow::Result;
use irac_classify::roles::Neighbourhood;
use itertools::{Itertools, iproduct};

use super::{
    Corpus, RoleRecipe, RoleTraining,
    network::labels_of,
    prepared::{to_learn, to_read},
    training::Fitted,
    tuning,
};
use crate::{
    Event, Fit,
    fit::State,
    ledger::{Ledger, Run},
};

const NO_METHOD: &str =
    "contrast = 'none'\nmemory-bank = 0\nprototypes = 'none'\nneighbours = 'none'";

/// Each method's stage, name and changes to the recipe. Those at inference share the baseline's head.
const METHODS: [(&str, &str, &str); 12] = [
    ("", "Baseline", ""),
    ("Inference", "Nearest neighbours", "neighbours = 'nearest'"),
    ("Inference", "Single prototype", "neighbours = 'single-prototype'"),
    ("Inference", "Multiple prototypes", "neighbours = 'multiple-prototypes'"),
    ("Training", "Contrastive", "contrast = 'plain'"),
    ("Training", "Contrastive, memory bank", "contrast = 'plain'\nmemory-bank = 64"),
    ("Training", "Discourse-aware", "contrast = 'discourse'"),
    ("Training", "Discourse-aware, memory bank", "contrast = 'discourse'\nmemory-bank = 64"),
    ("Training", "Single prototype", "prototypes = 'single'"),
    ("Training", "Multiple prototypes", "prototypes = 'multiple'"),
    ("Head", "No CRF", "output = 'linear'"),
    ("Head", "No CRF or context", "output = 'linear'\ncontext = 'none'\nposition = false"),
];

/// Returns the table, in Markdown. Runs that `folder` has the results of are not done again.
pub fn grid(
    training: &RoleTraining,
    test: Option<&Corpus>,
    seeds: u32,
    folder: &Path,
) -> Result<String> {
    let (mut ledger, baseline, observer) =
        (Ledger::open(folder)?, training.recipe.changed(NO_METHOD)?, training.observer);
    let recipe = |changes: &str, offset| -> Result<RoleRecipe> {
        Ok(RoleRecipe {
            schedule: baseline.schedule.with_seed_after(offset),
            ..baseline.changed(changes)?
        })
    };
    let key = |recipe: &RoleRecipe| training.base.fingerprint(recipe, &(training.split, test));
    let (mut prepared, mut last_head) = (None, None);
    for (done, (offset, (_, method, changes))) in iproduct!(0..seeds, METHODS).enumerate() {
        let recipe = &recipe(changes, offset)?;
        if ledger.runs.contains_key(&key(recipe)?) {
            continue;
        }
        let name = format!("{method}, seed {}", recipe.schedule.seed);
        observer.on(Event::Run { name: &name, done, runs: METHODS.len() * seeds as usize });
        let prepared = match &prepared {
            Some(prepared) => prepared,
            None => prepared.insert(training.prepare(test)?),
        };
        let head_key = key(&RoleRecipe { neighbours: Neighbourhood::None, ..recipe.clone() })?;
        let fitted = match last_head.take().filter(|(key, _)| *key == head_key) {
            Some((_, fitted)) => fitted,
            None => {
                let (train, dev) =
                    (&to_learn(&prepared.sets[0], recipe), &to_read(&prepared.sets[1]));
                let mut network = prepared.network(recipe, train, training.machine);
                Fit { recipe, train, dev, observer }.complete(&mut network, State::default())?;
                let mut fitted = Fitted::new(network, &prepared.sets[0]);
                fitted.calibrate(&prepared.sets[1]);
                fitted
            }
        };
        let mix = fitted.tune(recipe.neighbours, &prepared.sets[1]);
        let figures = prepared.sets[1..]
            .iter()
            .map(|set| {
                tuning::figures(&fitted.probabilities(mix, set), &labels_of(set.iter().flatten()))
            })
            .collect_vec();
        ledger
            .record(key(recipe)?, Run { name, dev: figures[0], test: figures.get(1).copied() })?;
        last_head = Some((head_key, fitted));
    }

    let mut table = format!(
        "On {}\n\n{}\n",
        training.base.name,
        Ledger::header(["Stage", "Method"], test.is_some())
    );
    for (stage, method, changes) in METHODS {
        let keys: Vec<String> =
            (0..seeds).map(|offset| key(&recipe(changes, offset)?)).try_collect()?;
        writeln!(table, "| {stage} | {method} | {} |", ledger.cells(&keys))?;
    }
    Ok(table)
}
