//! Finds a checkpoint's folder, or fetches it from the Hugging Face hub on first use.

use std::{
    fs::{self, File},
    io::Write,
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Context, Result, anyhow, bail, ensure};
use futures_util::StreamExt;
use hf_hub::{HFClient, HFError};
use irac_encoder::{Tokenizer, Weights};
use sha2::{Digest, Sha256};
use tokio::time::timeout;

use crate::{
    Home, Task, Watch, fetch,
    pins::{self, PINS},
};

const REFUSALS: &str = "refusals";
/// A download that has been silent for this long is given up.
const PATIENCE: Duration = Duration::from_secs(300);

#[derive(Debug)]
struct Refused;

impl std::fmt::Display for Refused {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "the hub does not have this model, or refuses to serve it")
    }
}

fn refusal_file(home: &Home, name: &str) -> PathBuf {
    home.cache.join(REFUSALS).join(name.replace('/', "--"))
}

pub struct Model {
    pub name: String,
    pub folder: PathBuf,
    is_from_hub: bool,
    pin: Option<&'static pins::Checkpoint>,
}

impl Model {
    /// `name` is an absolute path, or `owner/name` on the hub.
    pub fn locate(home: &Home, name: &str) -> Result<Self> {
        if Path::new(name).is_absolute() {
            ensure!(Path::new(name).is_dir(), "there is no model folder {name}");
            return Ok(Self {
                name: name.into(),
                folder: name.into(),
                is_from_hub: false,
                pin: None,
            });
        }
        let is_part = |part: &str| {
            part.starts_with(|c: char| c.is_ascii_alphanumeric())
                && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
        };
        let is_hub_name =
            name.split_once('/').is_some_and(|(owner, model)| is_part(owner) && is_part(model));
        ensure!(
            is_hub_name,
            "the model {name:?} is neither a folder nor an owner/name on the Hugging Face hub"
        );
        let pin = PINS.checkpoints.get(name);
        let folder =
            home.cache.join("models").join(name).join(pin.map_or("main", |pin| &pin.revision));
        Ok(Self { name: name.into(), folder, is_from_hub: true, pin })
    }

    /// Makes the name of a folder in or under `folder` absolute, and leaves a name on the hub as it is.
    pub fn anchored(name: String, folder: &Path) -> String {
        let path = folder.join(&name);
        if name.starts_with('.') || path.is_dir() {
            path.components().collect::<PathBuf>().to_string_lossy().into()
        } else {
            name
        }
    }

    /// Fetches the model or, if the hub refuses it and it has one, its substitute. That choice is
    /// told once, and stands until [`Self::forget_refusals`].
    pub fn fetch_or_substitute(home: &Home, name: &str, watch: &dyn Watch) -> Result<Self> {
        let fetched = |name: &str| {
            Self::locate(home, name).and_then(|model| model.fetch(watch).map(drop).map(|()| model))
        };
        let Some(substitute) = PINS.substitutes.get(name) else { return fetched(name) };
        let refusal = refusal_file(home, name);
        if !refusal.exists() {
            match fetched(name) {
                Err(error) if error.is::<Refused>() => {
                    watch.warn(&format!(
                        "the hub refuses {name}, so irac will use {substitute} in its place until `irac setup` is run again"
                    ));
                    fs::create_dir_all(home.cache.join(REFUSALS))?;
                    fs::write(refusal, substitute)?;
                }
                other => return other,
            }
        }
        fetched(substitute)
    }

    /// The model, or its substitute if the hub is known to refuse it.
    pub fn locate_or_substitute(home: &Home, name: &str) -> Result<Self> {
        let substitute = PINS.substitutes.get(name).filter(|_| refusal_file(home, name).exists());
        Self::locate(home, substitute.map_or(name, String::as_str))
    }

    pub fn forget_refusals(home: &Home) -> Result<()> {
        let refusals = home.cache.join(REFUSALS);
        Ok(if refusals.exists() { fs::remove_dir_all(refusals) } else { Ok(()) }?)
    }

    pub fn needs_fetching(&self) -> bool {
        self.is_from_hub && !fetch::is_whole(&self.folder)
    }

    pub fn fetch(&self, watch: &dyn Watch) -> Result<&Path> {
        if self.is_from_hub {
            fetch::ensure_folder(&self.folder, |folder| {
                let runtime = tokio::runtime::Builder::new_multi_thread().enable_all().build()?;
                runtime.block_on(self.download(folder, watch)).with_context(|| {
                    format!("cannot download {} (check the name and the network, then run `irac setup`)", self.name)
                })
            })?;
        }
        Ok(&self.folder)
    }

    async fn download(&self, folder: &Path, watch: &dyn Watch) -> Result<()> {
        let client = HFClient::builder().cache_enabled(false).retry_max_attempts(2).build()?;
        let first_of = async |files: &[&str]| -> Result<bool> {
            for file in files {
                if self
                    .download_file(&client, file, folder, watch)
                    .await
                    .with_context(|| file.to_string())?
                {
                    return Ok(true);
                }
            }
            Ok(false)
        };
        let needed: Vec<Vec<&str>> = match self.pin.filter(|pin| !pin.files.is_empty()) {
            Some(pin) => pin.files.keys().map(|file| vec![file.as_str()]).collect(),
            None => {
                first_of(&[Tokenizer::SETTINGS_FILE]).await?;
                vec![vec!["config.json"], Tokenizer::FILES.into(), Weights::FILES.into()]
            }
        };
        for files in needed {
            if !first_of(&files).await? {
                return Err(anyhow!(Refused).context(format!("it has no {}", files.join(" or "))));
            }
        }
        Ok(())
    }

    /// False if the hub has no such file.
    async fn download_file(
        &self,
        client: &HFClient,
        name: &str,
        folder: &Path,
        watch: &dyn Watch,
    ) -> Result<bool> {
        let task = Task::Download(&self.name);
        watch.step(task, 0, 0)?;
        let (owner, model) = hf_hub::split_id(&self.name);
        let repository = client.model(owner, model);
        let request = repository
            .download_file_stream()
            .filename(name)
            .maybe_revision(self.pin.map(|pin| pin.revision.clone()))
            .send();
        let (size, mut stream) =
            match timeout(PATIENCE, request).await.context("the hub did not answer")? {
                Err(HFError::EntryNotFound { .. }) => return Ok(false),
                Err(
                    HFError::Forbidden { .. }
                    | HFError::AuthRequired { .. }
                    | HFError::RepoNotFound { .. },
                ) => {
                    bail!(Refused)
                }
                response => response?,
            };
        let (mut file, mut hash, mut done) = (File::create(folder.join(name))?, Sha256::new(), 0);
        while let Some(chunk) =
            timeout(PATIENCE, stream.next()).await.context("the download stalled")?
        {
            let chunk = chunk.context("the download was cut short")?;
            file.write_all(&chunk)?;
            hash.update(&chunk);
            done += chunk.len() as u64;
            watch.step(task, done, size.unwrap_or(0))?;
        }
        file.sync_all()?;
        ensure!(size.is_none_or(|size| done >= size), "the download was cut short");
        if let Some(pinned) = self.pin.and_then(|pin| pin.files.get(name)) {
            ensure!(
                *pinned == hex::encode(hash.finalize()),
                "the download is damaged: its SHA-256 is not the pinned one"
            );
        }
        Ok(true)
    }
}
