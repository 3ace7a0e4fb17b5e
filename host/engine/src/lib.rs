//! Settings, downloads and caches: a document in, findings out. Knows nothing of LSP or terminals.

mod annotation;
mod answers;
mod engine;
mod fetch;
mod finding;
mod home;
mod host;
mod hub;
mod loaded;
mod pins;
mod plugins;
mod roles;
mod runtime;
mod settings;
mod source;
mod watch;

pub use annotation::{Annotations, Label, Section, Tone};
pub use answers::calibrate;
pub use engine::{Engine, Labelled, Report};
pub use finding::{Finding, Note, Related, Severity};
pub use home::Home;
pub use host::Subject;
pub use hub::Model;
pub use irac_classify::Reading;
pub use irac_encoder::Device;
pub use roles::RoleFiles;
pub use runtime::RuntimeFiles;
pub use settings::{AnswerLayer, Layer, RoleLayer, SETTINGS_FILE, Settings, matter_settings_file};
pub use source::{read_document, read_text};
pub use watch::{Cancelled, Progress, Task, Unwatched, Watch};
