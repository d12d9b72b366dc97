//! A model, wherever it runs.

use super::error::EmbedError;
use crate::support::Progress;

pub trait Embedder: Send + Sync {
    /// Tells apart models that may give other vectors.
    fn identity(&self) -> String;

    /// One vector a text. The texts are a few, and all of one item or one question.
    fn embed(&self, texts: &[String], progress: &Progress) -> Result<Vec<Vec<f32>>, EmbedError>;

    /// Whether texts are sent to a server.
    fn is_remote(&self) -> bool {
        false
    }
}
