//! Compiles and links plugins.

use std::path::Path;

use anyhow::{Context, Result, anyhow};
use wasmtime::{
    Cache, CacheConfig, Config, Engine,
    component::{Component, HasSelf, Linker},
};

use crate::{
    Limits, Plugin,
    bindings::{self, PluginPre},
    state::State,
};

const INTERFACE: &str = "irac:plugin@0.1";

pub struct Sandbox {
    linker: Linker<State>,
    limits: Limits,
}

impl Sandbox {
    /// `compile_cache` is an absolute path.
    pub fn new(compile_cache: &Path, limits: Limits) -> Result<Self> {
        let mut cache = CacheConfig::new();
        cache.with_directory(compile_cache);
        let mut config = Config::new();
        config.epoch_interruption(true).cache(Some(Cache::new(cache)?));
        let mut linker = Linker::new(&Engine::new(&config)?);
        // Nothing else is linked: no WASI, so no files, network, clock or standard streams.
        bindings::Plugin::add_to_linker::<_, HasSelf<_>>(&mut linker, |state| state)?;
        Ok(Self { linker, limits })
    }

    pub fn load(&self, component: &[u8]) -> Result<Plugin> {
        let component = Component::from_binary(self.linker.engine(), component)
            .map_err(|error| anyhow!("{}", error.root_cause()))
            .context("it is not a whole WebAssembly component")?;
        let linked = self
            .linker
            .instantiate_pre(&component)
            .and_then(PluginPre::new)
            .map_err(|error| anyhow!("{error}"))
            .with_context(|| format!("it does not fit the interface {INTERFACE}"))?;
        Plugin::new(linked, self.limits.clone())
    }
}
