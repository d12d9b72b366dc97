//! Turns text into vectors, for search by meaning. It knows no viewer and no rule.
//!
//! A vector depends on its own text and the model alone: texts of different items never share a
//! batch, and nothing is fitted to a corpus.

mod choice;
mod download;
mod dump;
mod embedder;
mod encoder;
mod endpoint;
mod error;
mod hashed;
#[cfg(feature = "local-model")]
mod local;
#[cfg(not(feature = "local-model"))]
mod no_local;
mod passages;
mod similarity;
mod store;

#[cfg(test)]
pub mod tests;

pub use choice::{EncoderChoice, HAS_RUNTIME, check_runtime};
pub use download::{DEFAULT_MODEL, ModelFolder, default_folder, default_hub};
pub use dump::DumpShortfall;
#[cfg(any(test, feature = "bench"))]
pub use embedder::Embedder;
pub use encoder::Encoder;
pub use error::{EMBED_KEY_VARIABLE, EmbedError};
pub use passages::Embeddable;
pub use similarity::{Vectors, dot, dots};
