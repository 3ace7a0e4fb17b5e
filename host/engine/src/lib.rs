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
mod matter;
mod pins;
mod plugins;
pub mod retrain;
mod roles;
mod runtime;
mod settings;
mod source;
mod watch;

pub use annotation::{Annotations, Label, Section, Tone};
pub use answers::{answer_checkpoint, calibrate};
pub use engine::{Engine, Labelled, Report};
pub use finding::{Finding, Note, Related, Severity};
pub use home::Home;
pub use host::Subject;
pub use hub::Model;
pub use irac_classify::Reading;
pub use irac_encoder::Device;
pub use irac_store::{Correction, Entry, Store, create_private};
pub use matter::Matter;
pub use roles::RoleFiles;
pub use runtime::RuntimeFiles;
pub use settings::{AnswerLayer, Layer, RoleLayer, SETTINGS_FILE, Settings};
pub use source::{read_data, read_document, read_text};
pub use watch::{Cancelled, Progress, Task, TrainingReport, Unwatched, Watch};
