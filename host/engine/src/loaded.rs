//! The models in memory.

use std::{
    path::Path,
    sync::{Arc, Mutex, PoisonError},
};

use anyhow::Result;
use irac_classify::Trained;
use irac_encoder::Device;

/// One editor may have two matters open, each with a model of its own.
const KEPT: usize = 2;

/// The most recently used comes last.
pub struct Loaded<T>(Mutex<Vec<(String, Arc<T>)>>);

impl<T> Default for Loaded<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T> Loaded<T> {
    /// A folder that has been trained again since it was loaded counts as another model.
    pub fn get(
        &self,
        name: &str,
        device: Device,
        load: impl FnOnce() -> Result<T>,
    ) -> Result<Arc<T>> {
        let written =
            Path::new(name).join(Trained::FILE).metadata().and_then(|file| file.modified());
        let key = format!("{name} {device} {:?}", written.ok());
        let mut loaded = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let model = match loaded.iter().position(|(known, _)| *known == key) {
            Some(at) => loaded.remove(at).1,
            None => {
                if loaded.len() == KEPT {
                    loaded.remove(0);
                }
                Arc::new(load()?)
            }
        };
        loaded.push((key, model.clone()));
        Ok(model)
    }
}
