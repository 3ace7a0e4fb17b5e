//! Each plugin makes its findings and its labels on separate threads, so that nothing waits for
//! another's model, or for a plugin that hangs.

use std::sync::{Arc, Mutex, PoisonError};

use anyhow::Result;
use irac_engine::{Engine, Home};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Pass {
    Findings,
    Labels,
}

/// It works on one buffer at a time.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Lane {
    pub pass: Pass,
    pub plugin: String,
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
