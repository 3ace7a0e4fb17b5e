//! Finds ONNX Runtime, or fetches it on first use.

use std::{
    env::{self, consts},
    fs::{self, File},
    io,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use anyhow::{Context, Result, ensure};
use irac_encoder::{Device, Runtime};
use itertools::Itertools;
use sha2::{Digest, Sha256};

use crate::{
    Home, Settings, Task, Watch, fetch,
    pins::{self, PINS},
};

const NAME: &str = "ONNX Runtime";

fn library_file(name: &str) -> String {
    format!("{}{name}{}", consts::DLL_PREFIX, consts::DLL_SUFFIX)
}

pub struct RuntimeFiles {
    pub library: PathBuf,
    /// Set when the library is irac's own to fetch.
    pin: Option<&'static pins::Runtime>,
}

impl RuntimeFiles {
    /// The copy that the settings name; else the one for CUDA, if that is asked for or has been
    /// fetched; else one beside the binary; else the one in the cache.
    pub fn locate(home: &Home, settings: &Settings) -> Result<Self> {
        let given = |library| Ok(Self { library, pin: None });
        if let Some(library) = settings.runtime.clone() {
            return given(library);
        }
        let platform = format!("{}-{}", consts::OS, consts::ARCH);
        if let Some(cuda) = PINS.cuda_runtimes.get(&platform).map(|pin| Self::pinned(home, pin)) {
            if settings.device == Device::Cuda {
                // Before a download of more than a gigabyte.
                Runtime::require_cuda_driver()
                    .context("cannot use the device cuda (`--device cpu` always works)")?;
                return Ok(cuda);
            }
            if settings.device == Device::Auto && !cuda.needs_fetching() {
                return Ok(cuda);
            }
        }
        let beside =
            env::current_exe()?.canonicalize()?.with_file_name(library_file("onnxruntime"));
        if beside.exists() {
            return given(beside);
        }
        let pin = PINS.runtimes.get(&platform).with_context(|| {
            format!(
                "irac cannot fetch {NAME} for {platform}: set `runtime` in {} to a copy of it",
                home.settings_file.display()
            )
        })?;
        Ok(Self::pinned(home, pin))
    }

    fn pinned(home: &Home, pin: &'static pins::Runtime) -> Self {
        let digest = hex::encode(&Sha256::digest(pin.wheels.values().join(" "))[..8]);
        let library = home.cache.join("runtimes").join(digest).join(library_file("onnxruntime"));
        Self { library, pin: Some(pin) }
    }

    pub fn folder(&self) -> &Path {
        self.library.parent().unwrap_or(&self.library)
    }

    pub fn needs_fetching(&self) -> bool {
        self.pin.is_some() && !fetch::is_whole(self.folder())
    }

    pub fn load(&self, home: &Home, watch: &dyn Watch) -> Result<&'static Runtime> {
        let settings_file = home.settings_file.display();
        if let Some(pin) = self.pin {
            fetch::ensure_folder(self.folder(), |folder| {
                watch.step(Task::Download(NAME), 0, 0)?;
                download(pin, folder).with_context(|| {
                    format!("cannot fetch {NAME} (run `irac setup` to try again, or set `runtime` in {settings_file} to a copy of it)")
                })
            })?;
        }
        let webgpu = self.library.with_file_name(library_file("onnxruntime_providers_webgpu"));
        Runtime::load(&self.library, webgpu.exists().then_some(&webgpu)).with_context(|| {
            let remedy = match self.pin {
                Some(_) => "delete its folder, and irac will fetch it again".into(),
                None => format!("correct or remove the `runtime` setting, as in {settings_file}"),
            };
            format!("cannot load {NAME} from {} ({remedy})", self.library.display())
        })
    }
}

/// Microsoft's wheels hold the plain libraries. pip knows the user's package index and checks the hashes.
fn download(pin: &pins::Runtime, folder: &Path) -> Result<()> {
    let wheels = tempfile::tempdir_in(folder)?;
    let requirements: Vec<String> =
        pin.wheels.iter().map(|(wheel, hash)| format!("{wheel} --hash=sha256:{hash}")).collect();
    fs::write(wheels.path().join("requirements.txt"), requirements.join("\n"))?;
    // Isolated, and in an empty folder, so that a `pip.py` planted in a matter is never run.
    let pip = Command::new(if cfg!(windows) { "python" } else { "python3" })
        .args([
            "-I",
            "-B",
            "-m",
            "pip",
            "download",
            "--quiet",
            "--no-input",
            "--no-cache-dir",
            "--disable-pip-version-check",
        ])
        .args(["--no-deps", "--only-binary=:all:", "--python-version=3.12"])
        .args(pin.platforms.iter().map(|platform| format!("--platform={platform}")))
        .args(["--require-hashes", "--requirement=requirements.txt"])
        .current_dir(wheels.path())
        .env("TMPDIR", wheels.path())
        .stdin(Stdio::null())
        .output()
        .context("it takes Python 3 and pip, once, to download it")?;
    let log = String::from_utf8_lossy(&pip.stderr);
    let errors: Vec<&str> = log.lines().filter(|line| !line.starts_with("WARNING")).collect();
    ensure!(pip.status.success(), "pip failed: {}", errors.join(" ").trim());

    for entry in fs::read_dir(wheels.path())? {
        let path = entry?.path();
        if path.extension().is_some_and(|extension| extension == "whl") {
            unpack_libraries(&path, folder)?;
        }
    }
    Ok(fs::rename(folder.join(&pin.library), folder.join(library_file("onnxruntime")))?)
}

/// With their licences.
fn unpack_libraries(wheel: &Path, folder: &Path) -> Result<()> {
    let file_name = wheel.file_name().unwrap_or_default().to_string_lossy();
    let package = file_name.split('-').next().unwrap_or_default();
    let mut archive = zip::ZipArchive::new(File::open(wheel)?)?;
    for index in 0..archive.len() {
        let mut entry = archive.by_index(index)?;
        let path = entry.enclosed_name().unwrap_or_default();
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let is_terms =
            ["LICENSE", "License", "ThirdPartyNotices"].iter().any(|start| name.starts_with(start));
        let name = if is_terms {
            format!("{package}-{name}")
        } else if name.contains(consts::DLL_SUFFIX) && !name.contains("pybind") {
            name.into()
        } else {
            continue;
        };
        let mut file = File::create(folder.join(name))?;
        io::copy(&mut entry, &mut file)?;
        file.sync_all()?;
    }
    Ok(())
}
