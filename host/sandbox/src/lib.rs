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
    Code, Description, Offer,
    irac::plugin::{
        annotations::{Annotations, Label, Section, Tone},
        answers, authorities,
        documents::Span,
        findings::{Edit, Finding, Fix, Related, Severity},
        models, navigation, roles, settings,
    },
};
pub use limits::{Limits, is_name};
pub use plugin::{Failure, Plugin};
pub use sandbox::Sandbox;
pub use state::Host;
