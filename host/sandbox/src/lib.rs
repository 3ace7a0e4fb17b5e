//! Loads WASM plugins and holds them to their limits. Knows nothing of models or LSP.

mod convert;
mod limits;
mod plugin;
mod sandbox;
mod state;

mod bindings {
    wasmtime::component::bindgen!({ path: "../../wit", imports: { default: trappable } });
}

pub use bindings::{
    Code, Description,
    irac::plugin::{
        annotations::{Annotations, Label, Section, Tone},
        answers,
        documents::Span,
        findings::{Finding, Related, Severity},
        roles,
    },
};
pub use limits::Limits;
pub use plugin::{Failure, Plugin};
pub use sandbox::Sandbox;
pub use state::Host;
