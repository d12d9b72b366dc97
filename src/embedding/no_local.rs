//! In place of `local`, in a build without the feature `local-model`.

use std::path::Path;

use super::embedder::Embedder;
use super::error::EmbedError;

pub fn load(_: &Path) -> Result<Box<dyn Embedder>, EmbedError> {
    Err(EmbedError::NoRuntime)
}
