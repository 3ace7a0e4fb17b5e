//! BERT, RoBERTa and DeBERTa-v3 checkpoints, run on ONNX Runtime. Knows nothing of law.

mod adapter;
mod batch;
mod checkpoint;
mod config;
mod device;
mod encoder;
mod onnx;
mod random;
mod runtime;
mod self_check;
mod tokenizer;
pub mod transformer;
mod weights;

pub use adapter::{ADAPTER_FILE, adapter_names};
pub use batch::{Batch, Sequence};
pub use checkpoint::Checkpoint;
pub use config::{Architecture, Config};
pub use device::{Device, DeviceChoice, GpuFailed};
pub use encoder::Encoder;
pub use onnx::Precision;
pub use random::random_sequences;
pub use runtime::{Runtime, required_environment};
pub use self_check::{Comparison, cosine, self_check};
pub use tokenizer::Tokenizer;
pub use transformer::Output;
pub use weights::{Tensor, Weights};
