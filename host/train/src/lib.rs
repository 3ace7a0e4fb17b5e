//! Data sets and metrics. Knows nothing of WASM or LSP.

mod answers;
mod metrics;
mod table;

pub use answers::{AnswerSet, Row};
pub use metrics::{AnswerMetrics, LabelMetrics, VerdictMetrics};
