//! Where vectors come from.

use std::path::{Path, PathBuf};

use super::download::{DEFAULT_MODEL, default_folder};
use super::dump::DumpedVectors;
use super::encoder::Encoder;
use super::endpoint::RemoteModel;
use super::error::{EMBED_KEY_VARIABLE, EmbedError};
#[cfg(feature = "local-model")]
use super::local::load;
#[cfg(not(feature = "local-model"))]
use super::no_local::load;
use crate::model::KnowledgeBase;
use crate::support::Progress;

/// Whether this build can run a model itself.
pub const HAS_RUNTIME: bool = cfg!(feature = "local-model");

#[derive(Debug, Clone, PartialEq)]
pub enum EncoderChoice {
    /// With no folder, the model that `model download` fetched.
    Local(Option<PathBuf>),
    Endpoint {
        address: String,
        model: String,
        /// An index dump whose vectors this endpoint made.
        dump: Option<PathBuf>,
    },
}

impl Default for EncoderChoice {
    fn default() -> Self {
        Self::Local(None)
    }
}

pub fn check_runtime() -> Result<(), EmbedError> {
    if HAS_RUNTIME { Ok(()) } else { Err(EmbedError::NoRuntime) }
}

impl EncoderChoice {
    /// Fetches no model. `kb` is what a dump's records are of, and vectors are kept in `index_dir`.
    pub fn open(
        &self,
        kb: &KnowledgeBase,
        index_dir: Option<&Path>,
        progress: &Progress,
    ) -> Result<Encoder, EmbedError> {
        match self {
            Self::Local(named) => {
                check_runtime()?;
                let folder = named.clone().map_or_else(default_folder, Ok)?;
                if named.is_none() && !DEFAULT_MODEL.is_in(&folder) {
                    return Err(EmbedError::NoModel);
                }
                progress.begin("Loading the model", 0)?;
                Encoder::new(load(&folder)?, index_dir, progress)
            }
            Self::Endpoint { address, model, dump } => {
                let key = std::env::var(EMBED_KEY_VARIABLE).ok();
                let remote = RemoteModel::new(address, model, key.as_deref())?;
                progress.begin("Trying the endpoint", 0)?;
                let encoder = Encoder::new(Box::new(remote), index_dir, progress)?;
                if let Some(dump) = dump {
                    encoder.adopt(DumpedVectors::read(dump, encoder.dimensions(), kb, progress)?);
                }
                Ok(encoder)
            }
        }
    }
}
