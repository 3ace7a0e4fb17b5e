//! The paper's Tables 1 to 3: each base under each loss and regulariser.

use std::{fmt::Write, path::Path};

use anyhow::{Context, Result};
use itertools::{Itertools, iproduct};
use strum::VariantArray;

use crate::{
    Base, Event, Labelled, Learner, Loss, Machine, Observer, Recipe, Regularizer, Split,
    ledger::{Ledger, Run},
};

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

impl Grid<'_> {
    /// Returns the tables, in Markdown. Runs that `folder` has the results of are not done again.
    pub fn run(&self, folder: &Path) -> Result<String> {
        let mut ledger = Ledger::open(folder)?;
        let data = [&self.split.train, &self.split.dev].into_iter().chain(self.test).collect_vec();
        let recipe = |regularizer, loss, offset: u32| Recipe {
            regularizer,
            loss,
            schedule: self.recipe.schedule.with_seed_after(offset),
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
                if ledger.runs.contains_key(&key) {
                    continue;
                }
                let name =
                    format!("{}, {loss}, {regularizer}, seed {}", base.name, recipe.schedule.seed);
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
                let state = prepared.start(&fit, &mut network)?;
                let history = fit.complete(&mut network, state).with_context(|| name.clone())?;
                let dev = history.best().context("no epoch was run")?.dev;
                let test = prepared.sets.get(2).map(|test| network.figures(test)).transpose()?;
                ledger.record(key, Run { name, dev, test })?;
            }
        }

        let mut tables = String::new();
        for (number, &regularizer) in (1..).zip(Regularizer::VARIANTS) {
            let header = Ledger::header(["Base", "Loss"], self.test.is_some());
            writeln!(tables, "Table {number}: regularizer {regularizer}\n\n{header}")?;
            for (&loss, base) in iproduct!(Loss::VARIANTS, self.bases) {
                let keys = (0..self.seeds)
                    .map(|offset| base.fingerprint(&recipe(regularizer, loss, offset), &data));
                let keys: Vec<String> = keys.try_collect()?;
                writeln!(tables, "| {} | {loss} | {} |", base.name, ledger.cells(&keys))?;
            }
            tables.push('\n');
        }
        Ok(tables)
    }
}
