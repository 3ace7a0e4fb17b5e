//! The plugins that come with irac. They have the same rights as anyone's.

use anyhow::{Context, Result};
use irac_sandbox::{Limits, Plugin, Sandbox};

use crate::Home;

const BUNDLED: [(&str, &[u8]); 2] = [
    ("answers", include_bytes!("../../../plugin/built/answers.wasm")),
    ("roles", include_bytes!("../../../plugin/built/roles.wasm")),
];

pub fn load(home: &Home) -> Result<Vec<Plugin>> {
    let cache = home.cache.join("plugins");
    let sandbox = Sandbox::new(&cache, Limits::default()).with_context(|| {
        format!("cannot write to {}: set IRAC_HOME to another folder", cache.display())
    })?;
    BUNDLED
        .iter()
        .map(|(name, component)| {
            sandbox.load(component).with_context(|| format!("cannot load the plugin {name}"))
        })
        .collect()
}
