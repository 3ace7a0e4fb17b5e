//! irac's own folders.

use std::{
    env,
    path::{self, Path, PathBuf},
};

use anyhow::{Context, Result};

use crate::SETTINGS_FILE;

#[derive(Clone, Debug)]
pub struct Home {
    /// Holds only what can be fetched or compiled again, and nothing of any document.
    pub cache: PathBuf,
    /// What the user has made, such as trained models.
    pub data: PathBuf,
    pub settings_file: PathBuf,
    /// Stands in for the hub. It holds each model in `owner/name`.
    pub mirror: Option<PathBuf>,
}

impl Home {
    pub fn locate() -> Result<Self> {
        if let Some(root) = env::var_os("IRAC_HOME").filter(|root| !root.is_empty()) {
            return Ok(Self::at(path::absolute(root)?));
        }
        let ((cache, config), data) = dirs::cache_dir()
            .zip(dirs::config_dir())
            .zip(dirs::data_local_dir())
            .context("there is no home folder: set IRAC_HOME")?;
        Ok(Self {
            cache: cache.join("irac").join("cache"),
            data: data.join("irac").join("data"),
            settings_file: config.join("irac").join(SETTINGS_FILE),
            mirror: None,
        })
    }

    pub fn at(root: PathBuf) -> Self {
        Self {
            cache: root.join("cache"),
            data: root.join("data"),
            settings_file: root.join(SETTINGS_FILE),
            mirror: None,
        }
    }

    /// `path` has no links in its folder.
    pub(crate) fn is_settings_file(&self, path: &Path) -> bool {
        crate::matter::folder_of(&self.settings_file)
            .is_some_and(|folder| folder.join(SETTINGS_FILE) == path)
    }

    /// Holds each matter's store.
    pub fn stores(&self) -> PathBuf {
        self.data.join("matters")
    }

    /// Holds a folder for each plugin that the user has added.
    pub fn plugins(&self) -> PathBuf {
        self.data.join("plugins")
    }

    /// Keeps libraries from sending telemetry, and from writing outside irac's folders.
    ///
    /// # Safety
    ///
    /// No other thread may be running, because this changes the environment.
    pub unsafe fn confine_libraries(&self) {
        let hub = [
            ("HF_XET_CACHE", self.cache.join("transfers").into()),
            ("HF_HUB_DISABLE_TELEMETRY", "1".into()),
        ];
        for (name, value) in
            irac_encoder::required_environment(&self.cache.join("shaders")).into_iter().chain(hub)
        {
            unsafe { env::set_var(name, value) };
        }
    }
}
