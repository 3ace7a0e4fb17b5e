//! Finds ONNX Runtime, or fetches it on first use.

use std::{
    env::{self, consts},
    fs::{self, File},
    io,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use anyhow::{Context, Result, ensure};
use irac_encoder::Runtime;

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
    /// The copy that the settings name, else one beside the binary, else the one in the cache.
    pub fn locate(home: &Home, settings: &Settings) -> Result<Self> {
        let beside = env::current_exe()?.with_file_name(library_file("onnxruntime"));
        if let Some(library) = settings.runtime.clone().or(beside.exists().then_some(beside)) {
            return Ok(Self { library, pin: None });
        }
        let platform = format!("{}-{}", consts::OS, consts::ARCH);
        let pin = PINS.runtimes.get(&platform).with_context(|| {
            format!(
                "irac cannot fetch {NAME} for {platform}: set `runtime` in {} to a copy of it",
                home.settings_file.display()
            )
        })?;
        let versions =
            pin.wheels.keys().map(|wheel| wheel.replace("==", "-")).collect::<Vec<_>>().join("+");
        Ok(Self {
            library: home.cache.join("runtimes").join(versions).join(library_file("onnxruntime")),
            pin: Some(pin),
        })
    }

    fn folder(&self) -> &Path {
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
        .args([
            "--no-deps",
            "--only-binary=:all:",
            "--python-version=3.12",
            "--platform",
            &pin.platform,
        ])
        .args(["--require-hashes", "--requirement=requirements.txt"])
        .current_dir(wheels.path())
        .env("TMPDIR", wheels.path())
        .stdin(Stdio::null())
        .output()
        .context("a build from source needs Python 3 and pip, once, to download it")?;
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

fn unpack_libraries(wheel: &Path, folder: &Path) -> Result<()> {
    let mut archive = zip::ZipArchive::new(File::open(wheel)?)?;
    for index in 0..archive.len() {
        let mut entry = archive.by_index(index)?;
        let path = entry.enclosed_name().unwrap_or_default();
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        if name.contains(consts::DLL_SUFFIX) && !name.contains("pybind") {
            let mut file = File::create(folder.join(&*name))?;
            io::copy(&mut entry, &mut file)?;
            file.sync_all()?;
        }
    }
    Ok(())
}
