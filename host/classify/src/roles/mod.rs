//! Labels each sentence's role, after Santosh, Sarwat, Abdou and Grabmair, "Mind Your Neighbours".

pub mod algebra;
mod citation;
mod corrections;
pub mod crf;
mod cues;
mod features;
mod head;
mod labeller;
mod lstm;
mod model;
mod neighbours;

pub use features::{Encoding, Features, Pooling, Scales, SentenceEncoder};
pub use head::{Context, Decoder, Head, Tilt};
pub use labeller::{Labeller, Role};
pub use model::{LabelledText, Manifest, RoleModel};
pub use neighbours::{Datastore, Mix, Neighbourhood};
