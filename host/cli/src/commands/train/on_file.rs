//! Training on a data file: one model, or a grid.

use std::path::{Path, PathBuf};

use anyhow::Result;
use irac_classify::Task;
use irac_engine::{Model, RoleFiles, Settings, answer_checkpoint, retrain::HeldOut};
use irac_train::{
    Base, Grid, Recipe, Split, Summary, Training,
    roles::{self, RoleRecipe, RoleSplit, RoleTraining},
};

use super::{Run, recipe};
use crate::data;

pub enum Product {
    /// With its dev rows and its folder.
    Model(Box<Summary>, HeldOut, PathBuf),
    /// In Markdown.
    Tables(String),
}

impl Run<'_> {
    /// `out` is asked for once the data is known to be good.
    pub fn on_file(
        &self,
        task: Task,
        file: &Path,
        out: impl FnOnce() -> Result<PathBuf>,
    ) -> Result<Product> {
        match task {
            Task::Answers => self.answers(file, out),
            Task::Roles => self.roles(file, out),
        }
    }

    fn answers(&self, file: &Path, out: impl FnOnce() -> Result<PathBuf>) -> Result<Product> {
        let (arguments, changes, observer) =
            (self.arguments, &self.arguments.changes, self.watcher);
        let recipe = &recipe::read(
            &arguments.recipe,
            Recipe::NAMED,
            changes.fields(&changes.answers, &changes.roles)?,
            Recipe::new,
        )?;
        let [dev, test] = [&arguments.dev, &arguments.test]
            .map(|file| file.as_deref().map(data::labelled_answers).transpose());
        let (split, test) = (&Split::new(data::labelled_answers(file)?, dev?)?, test?);
        let in_use = self.in_use()?;
        let fallback =
            self.flags.answers.model.as_ref().or(recipe.base.as_ref()).unwrap_or(&in_use.model);
        let ((machine, device), out) = (&self.machine()?, &out()?);
        let bases =
            &self.bases(fallback, |name| Ok(answer_checkpoint(&self.engine.home, name)?.0.name))?;
        let (rows, dev_rows) = (split.train.rows(), split.dev.rows());
        observer.say(&format!(
            "Training on {device} ({}): {rows} rows, and {dev_rows} for dev.",
            recipe.depth
        ));
        Ok(if arguments.grid {
            let (seeds, test) = (arguments.seeds.unwrap_or(1), test.as_ref());
            Product::Tables(Grid { bases, recipe, seeds, split, test, machine, observer }.run(out)?)
        } else {
            Product::Model(
                Training { base: &bases[0], recipe, split, machine, observer }.run(out)?.into(),
                HeldOut::Answers(split.dev.clone()),
                out.clone(),
            )
        })
    }

    fn roles(&self, file: &Path, out: impl FnOnce() -> Result<PathBuf>) -> Result<Product> {
        let (arguments, changes, observer) =
            (self.arguments, &self.arguments.changes, self.watcher);
        let mut fields = changes.fields(&changes.roles, &changes.answers)?;
        if let Some(layers) = fields.get_mut("layers") {
            *layers = vec![layers.clone()].into();
        }
        let recipe = &recipe::read(&arguments.recipe, RoleRecipe::NAMED, fields, RoleRecipe::new)?;
        let [dev, test] = [&arguments.dev, &arguments.test]
            .map(|file| file.as_deref().map(data::labelled_sentences).transpose());
        let (split, test) =
            (&RoleSplit::new(data::labelled_sentences(file)?, dev?, recipe.dev_stride)?, test?);
        let in_use = self.in_use()?;
        let fallback =
            self.flags.roles.model.as_ref().or(recipe.base.as_ref()).unwrap_or(&in_use.roles_model);
        let ((machine, device), out) = (&self.machine()?, &out()?);
        let bases = self
            .bases(fallback, |name| Ok(RoleFiles::locate(&self.engine.home, name)?.encoder.name))?;
        let [rows, dev_rows] = [&split.train, &split.dev].map(|corpus| corpus.sentences().count());
        observer.say(&format!("Training on {device}: {rows} sentences, and {dev_rows} for dev."));
        let training =
            |base| RoleTraining { base, recipe, split, machine, observer, remembered: None };
        if !arguments.grid {
            return Ok(Product::Model(
                training(&bases[0]).run(out)?.into(),
                HeldOut::Roles(split.dev.clone()),
                out.clone(),
            ));
        }
        let table =
            |base| roles::grid(&training(base), test.as_ref(), arguments.seeds.unwrap_or(1), out);
        Ok(Product::Tables(bases.iter().map(table).collect::<Result<Vec<_>>>()?.join("\n")))
    }

    fn in_use(&self) -> Result<Settings> {
        let mut settings = self.settings.clone();
        settings.learn(self.matter, &[])?;
        Ok(settings)
    }

    /// Those that `--base` names, or else `fallback`, fetched. `checkpoint` gives the one behind a model.
    fn bases(
        &self,
        fallback: &str,
        checkpoint: impl Fn(&str) -> Result<String>,
    ) -> Result<Vec<Base>> {
        let here = std::env::current_dir()?;
        let mut names: Vec<String> =
            self.arguments.base.iter().map(|name| Model::anchored(name.clone(), &here)).collect();
        names.extend(names.is_empty().then(|| fallback.into()));
        let fetch = |name: &String| {
            let model =
                Model::fetch_or_substitute(&self.engine.home, &checkpoint(name)?, self.watcher)?;
            Ok(Base { name: model.name, folder: model.folder, adapter: model.adapter })
        };
        names.iter().map(fetch).collect()
    }
}
