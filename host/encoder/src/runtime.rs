//! Loads ONNX Runtime, with its telemetry off.

use std::{
    env,
    ffi::OsString,
    path::{self, Path, PathBuf},
    sync::{Arc, Mutex, OnceLock, PoisonError},
};

use anyhow::{Context, Result, anyhow, ensure};
use ort::{
    environment::Environment,
    ep::cuda::{CUDA_DYLIBS, CUDNN_DYLIBS},
    util::preload_dylib,
};

const TELEMETRY_SWITCH: &str = "ORT_DISABLE_TELEMETRY";

/// Variables that a program must set before it starts a thread. The runtime and the graphics
/// drivers take these settings in no other way.
pub fn required_environment(shader_cache: &Path) -> [(&'static str, OsString); 4] {
    [
        (TELEMETRY_SWITCH, "1".into()),
        // Only `webgpu`, asked for by name, goes on to use a software driver.
        ("ORT_WEBGPU_EP_ALLOW_SOFTWARE_ADAPTER", "1".into()),
        ("MESA_SHADER_CACHE_DIR", shader_cache.into()),
        ("__GL_SHADER_DISK_CACHE_PATH", shader_cache.into()),
    ]
}

pub struct Runtime {
    pub(crate) environment: Environment,
    pub library: PathBuf,
    webgpu_library: Option<PathBuf>,
    webgpu_registration: OnceLock<Result<(), String>>,
}

impl Runtime {
    /// A process holds one runtime, so the first call that succeeds decides which.
    pub fn load(library: &Path, webgpu_library: Option<&Path>) -> Result<&'static Self> {
        static LOADED: Mutex<Option<&'static Runtime>> = Mutex::new(None);
        let mut loaded = LOADED.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(runtime) = *loaded {
            return Ok(runtime);
        }
        ensure!(
            env::var_os(TELEMETRY_SWITCH).is_some_and(|value| value == "1"),
            "ONNX Runtime would upload telemetry, because {TELEMETRY_SWITCH} is not 1"
        );
        let library = path::absolute(library)?;
        ensure!(library.exists(), "the file is missing");
        ensure!(library.metadata()?.len() > 0, "the file is empty");
        let environment = ort::init_from(&library)
            .map_err(|error| match error {
                ort::LoadDynamicError::BadVersion { version_str, .. } => {
                    anyhow!(
                        "version {version_str} is too old: irac needs 1.{} or later",
                        ort::MINOR_VERSION
                    )
                }
                ort::LoadDynamicError::Dlopen { error, .. } => error.into(),
                other => other.into(),
            })?
            .with_telemetry(false)
            // Failures come back as errors. The rest of its log is noise to irac's users.
            .with_logger(Arc::new(|_, _, _, _, _| {}))
            .build()?;
        environment.set_log_level(ort::logging::LogLevel::Error);
        let webgpu_library = webgpu_library.map(path::absolute).transpose()?;
        let runtime =
            Self { environment, library, webgpu_library, webgpu_registration: OnceLock::new() };
        Ok(loaded.insert(Box::leak(Box::new(runtime))))
    }

    /// Fails where no NVIDIA driver is installed.
    pub fn require_cuda_driver() -> Result<()> {
        // Given a bare name, Windows would also look in the current folder, which may be a matter's.
        let windows = || {
            Path::new(&env::var_os("SystemRoot").unwrap_or("C:\\Windows".into()))
                .join("System32\\nvcuda.dll")
        };
        preload_dylib(&if cfg!(windows) { windows() } else { "libcuda.so.1".into() })
            .context("there is no NVIDIA driver")
    }

    /// The provider asks for NVIDIA's libraries by name alone, and would not find those beside it.
    pub(crate) fn preload_cuda(&self) -> Result<()> {
        let names = CUDA_DYLIBS.iter().chain(CUDNN_DYLIBS);
        let mut beside =
            names.map(|name| self.library.with_file_name(name)).filter(|path| path.exists());
        Ok(beside.try_for_each(|path| preload_dylib(&path))?)
    }

    pub(crate) fn register_webgpu(&self) -> Result<()> {
        let register = || {
            let library = self
                .webgpu_library
                .as_ref()
                .ok_or("this runtime has no WebGPU provider beside it")?;
            self.environment
                .register_ep_library("webgpu", library)
                .map_err(|error| error.to_string())
        };
        self.webgpu_registration.get_or_init(register).clone().map_err(|reason| anyhow!(reason))
    }
}
