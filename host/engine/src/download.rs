//! Brings a checkpoint's files from the Hugging Face hub or from a copy of it, and checks their hashes.

use std::{
    fs::File,
    io::{BufRead, BufReader, Write},
    path::Path,
    time::Duration,
};

use anyhow::{Context, Result, anyhow, bail, ensure};
use futures_util::StreamExt;
use hf_hub::{HFClient, HFError};
use irac_encoder::{Tokenizer, Weights};
use sha2::{Digest, Sha256};
use tokio::time::timeout;

use crate::{Task, Watch, pins};

/// A download that has been silent for this long is given up.
const PATIENCE: Duration = Duration::from_secs(300);

#[derive(Debug)]
pub struct Refused;

impl std::fmt::Display for Refused {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "the model is not there, or is refused")
    }
}

pub struct Download<'a> {
    pub name: &'a str,
    pub pin: Option<&'a pins::Checkpoint>,
    pub folder: &'a Path,
    pub watch: &'a dyn Watch,
}

impl Download<'_> {
    pub fn copy_from(&self, mirror: &Path) -> Result<()> {
        let source = mirror.join(self.name);
        let copy = |name: &str| {
            let path = source.join(name);
            if !path.exists() {
                return Ok(false);
            }
            let mut arrival = Arrival::new(self, name, path.metadata()?.len())?;
            let mut reader = BufReader::with_capacity(1 << 20, File::open(path)?);
            while let chunk @ [_, ..] = reader.fill_buf()? {
                let length = chunk.len();
                arrival.add(chunk)?;
                reader.consume(length);
            }
            arrival.finish().map(|()| true)
        };
        self.each_file(copy)
            .with_context(|| format!("cannot install {} from {}", self.name, source.display()))
    }

    pub fn over_the_network(&self) -> Result<()> {
        let runtime = tokio::runtime::Builder::new_multi_thread().enable_all().build()?;
        let _context = runtime.enter();
        let client = HFClient::builder().cache_enabled(false).retry_max_attempts(2).build()?;
        self.each_file(|name| runtime.block_on(self.download(&client, name))).with_context(|| {
            format!(
                "cannot download {} (check the name and the network, then run `irac setup`)",
                self.name
            )
        })
    }

    /// `bring` gives false where there is no such file.
    fn each_file(&self, bring: impl Fn(&str) -> Result<bool>) -> Result<()> {
        let first_of = |files: &[&str]| -> Result<bool> {
            for file in files {
                if bring(file).with_context(|| file.to_string())? {
                    return Ok(true);
                }
            }
            Ok(false)
        };
        let needed: Vec<Vec<&str>> = match self.pin.filter(|pin| !pin.files.is_empty()) {
            Some(pin) => pin.files.keys().map(|file| vec![file.as_str()]).collect(),
            None => {
                first_of(&[Tokenizer::SETTINGS_FILE])?;
                vec![vec!["config.json"], Tokenizer::FILES.into(), Weights::FILES.into()]
            }
        };
        for files in needed {
            if !first_of(&files)? {
                return Err(anyhow!(Refused).context(format!("it has no {}", files.join(" or "))));
            }
        }
        Ok(())
    }

    async fn download(&self, client: &HFClient, name: &str) -> Result<bool> {
        self.watch.step(Task::Download(self.name), 0, 0)?;
        let (owner, model) = hf_hub::split_id(self.name);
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
                ) => bail!(Refused),
                response => response?,
            };
        let mut arrival = Arrival::new(self, name, size.unwrap_or(0))?;
        while let Some(chunk) =
            timeout(PATIENCE, stream.next()).await.context("the download stalled")?
        {
            arrival.add(&chunk.context("the download was cut short")?)?;
        }
        arrival.finish().map(|()| true)
    }
}

/// One file, as it is written.
struct Arrival<'a> {
    download: &'a Download<'a>,
    name: &'a str,
    file: File,
    hash: Sha256,
    done: u64,
    /// 0 if it is not known.
    size: u64,
}

impl<'a> Arrival<'a> {
    fn new(download: &'a Download, name: &'a str, size: u64) -> Result<Self> {
        let file = File::create(download.folder.join(name))?;
        Ok(Self { download, name, file, hash: Sha256::new(), done: 0, size })
    }

    fn add(&mut self, chunk: &[u8]) -> Result<()> {
        self.file.write_all(chunk)?;
        self.hash.update(chunk);
        self.done += chunk.len() as u64;
        self.download.watch.step(Task::Download(self.download.name), self.done, self.size)
    }

    fn finish(self) -> Result<()> {
        self.file.sync_all()?;
        ensure!(self.done >= self.size, "the download was cut short");
        let pinned = self.download.pin.and_then(|pin| pin.files.get(self.name));
        ensure!(
            pinned.is_none_or(|pinned| *pinned == hex::encode(self.hash.finalize())),
            "the file is damaged: its SHA-256 is not the pinned one"
        );
        Ok(())
    }
}
