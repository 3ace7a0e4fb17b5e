//! The paper's Tables 1 to 3: each base under each loss and regulariser.

use std::{collections::BTreeMap, fmt::Write as _, fs, io::Write, path::Path};

use anyhow::{Context, Result};
use itertools::{Itertools, iproduct};
use serde::{Deserialize, Serialize};
use strum::VariantArray;

use crate::{
    Base, Event, Figures, Interrupted, Labelled, Loss, Machine, Observer, Recipe, Regularizer,
    Split,
};

const RESULTS_FILE: &str = "grid.json";

pub struct Grid<'a> {
    pub bases: &'a [Base],
    /// Its seed is the first of `seeds`.
    pub recipe: &'a Recipe,
    pub seeds: u32,
    pub split: &'a Split,
    /// Scored once for each run, with the epoch that dev chose.
    pub test: Option<&'a Labelled>,
    pub machine: &'a Machine<'a>,
    pub observer: &'a dyn Observer,
}

#[derive(Deserialize, Serialize)]
struct Run {
    name: String,
    dev: Figures,
    test: Option<Figures>,
}

impl Grid<'_> {
    /// Returns the tables, in Markdown. Runs that `folder` has the results of are not done again.
    pub fn run(&self, folder: &Path) -> Result<String> {
        fs::create_dir_all(folder)
            .with_context(|| format!("cannot write to {}", folder.display()))?;
        let path = folder.join(RESULTS_FILE);
        let mut runs: BTreeMap<String, Run> = match fs::read(&path) {
            Ok(json) => serde_json::from_slice(&json)
                .with_context(|| format!("{} is damaged", path.display()))?,
            Err(_) => BTreeMap::new(),
        };
        let data = [&self.split.train, &self.split.dev].into_iter().chain(self.test).collect_vec();
        let recipe = |regularizer, loss, offset: u32| Recipe {
            regularizer,
            loss,
            seed: self.recipe.seed.wrapping_add(offset),
            ..self.recipe.clone()
        };
        let cells =
            || iproduct!(Regularizer::VARIANTS.iter().copied(), Loss::VARIANTS.iter().copied());
        cells().try_for_each(|(regularizer, loss)| recipe(regularizer, loss, 0).validate())?;

        let total = self.bases.len() * cells().count() * self.seeds as usize;
        let mut done = 0..;
        for base in self.bases {
            let mut prepared = None;
            for ((offset, (regularizer, loss)), done) in
                iproduct!(0..self.seeds, cells()).zip(&mut done)
            {
                let recipe = recipe(regularizer, loss, offset);
                let key = base.fingerprint(&recipe, &data)?;
                if runs.contains_key(&key) {
                    continue;
                }
                let name = format!("{}, {loss}, {regularizer}, seed {}", base.name, recipe.seed);
                self.observer.on(Event::Run { name: &name, done, runs: total });
                let prepared = match &prepared {
                    Some(prepared) => prepared,
                    None => prepared.insert(base.prepare(
                        &recipe,
                        &data,
                        self.machine,
                        self.observer,
                    )?),
                };
                let (fit, (_, mut network)) = (
                    prepared.fit(&recipe, self.observer),
                    prepared.network(&recipe, self.machine)?,
                );
                let mut state = prepared.start(&fit, &network)?;
                if !fit
                    .run(&mut network, &mut state, |_, _| Ok(()))
                    .with_context(|| name.clone())?
                {
                    return Err(Interrupted.into());
                }
                network.trained = state.best;
                let dev = state.history.best().context("no epoch was run")?.dev;
                let test =
                    prepared.sets.get(2).map(|test| Figures::of(&network, test)).transpose()?;
                runs.insert(key, Run { name, dev, test });
                let mut file = tempfile::NamedTempFile::new_in(folder)?;
                file.write_all(&serde_json::to_vec_pretty(&runs)?)?;
                file.persist(&path)?;
            }
        }

        let mut tables = String::new();
        let (tested, more) =
            if self.test.is_some() { (" Test F1 | Test accuracy |", "---|---|") } else { ("", "") };
        for (number, &regularizer) in (1..).zip(Regularizer::VARIANTS) {
            writeln!(
                tables,
                "Table {number}: regularizer {regularizer}\n\n| Base | Loss | Dev F1 | Dev accuracy |{tested}\n|---|---|---|---|{more}"
            )?;
            for (&loss, base) in iproduct!(Loss::VARIANTS, self.bases) {
                let keys = (0..self.seeds)
                    .map(|offset| base.fingerprint(&recipe(regularizer, loss, offset), &data));
                let seeds: Vec<&Run> = keys.map_ok(|key| &runs[&key]).try_collect()?;
                let (dev, test) = (
                    seeds.iter().map(|run| run.dev).collect_vec(),
                    seeds.iter().filter_map(|run| run.test).collect_vec(),
                );
                let columns = [dev, test]
                    .into_iter()
                    .filter(|figures| !figures.is_empty())
                    .flat_map(|figures| {
                        [
                            spread(figures.iter().map(|figures| figures.macro_f1)),
                            spread(figures.iter().map(|figures| figures.accuracy)),
                        ]
                    });
                writeln!(tables, "| {} | {loss} | {} |", base.name, columns.format(" | "))?;
            }
            tables.push('\n');
        }
        Ok(tables)
    }
}

/// The mean, and the sample's standard deviation if there is more than one value.
fn spread(values: impl Iterator<Item = f64>) -> String {
    let values = values.collect_vec();
    let (count, mean) = (values.len() as f64, values.iter().sum::<f64>() / values.len() as f64);
    let deviation =
        (values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / (count - 1.0)).sqrt();
    if values.len() > 1 { format!("{mean:.3} ± {deviation:.3}") } else { format!("{mean:.3}") }
}
