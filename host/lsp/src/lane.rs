//! Findings and labels are made on separate threads, so that neither waits for the other's model.

use std::sync::{Arc, Mutex, PoisonError};

use anyhow::Result;
use irac_engine::{Engine, Home};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Lane {
    Findings,
    Labels,
}

impl Lane {
    pub const ALL: [Self; 2] = [Self::Findings, Self::Labels];
}

/// Made by whichever thread first needs it, so that the server starts at once.
pub struct SharedEngine {
    pub home: Home,
    engine: Mutex<Option<Arc<Engine>>>,
}

impl SharedEngine {
    pub fn new(home: Home) -> Arc<Self> {
        Arc::new(Self { home, engine: Mutex::default() })
    }

    pub fn get(&self) -> Result<Arc<Engine>> {
        let mut engine = self.engine.lock().unwrap_or_else(PoisonError::into_inner);
        Ok(match &*engine {
            Some(engine) => engine.clone(),
            None => engine.insert(Engine::new(self.home.clone())?).clone(),
        })
    }
}
