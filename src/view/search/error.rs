//! Why a search has no result.

use super::query::QueryTooLong;
use crate::embedding::EmbedError;
use crate::support::Cancelled;
use crate::support::packed::StoreError;

#[derive(Debug, Clone, thiserror::Error)]
pub enum SearchError {
    #[error(transparent)]
    Cancelled(#[from] Cancelled),
    #[error(transparent)]
    TooLong(#[from] QueryTooLong),
    #[error("the search index failed: {0}")]
    Index(#[from] tantivy::TantivyError),
    #[error("{0}")]
    Stored(String),
    #[error(transparent)]
    Embed(EmbedError),
}

impl From<EmbedError> for SearchError {
    fn from(error: EmbedError) -> Self {
        match error {
            EmbedError::Cancelled(cancelled) => cancelled.into(),
            error => Self::Embed(error),
        }
    }
}

impl From<StoreError> for SearchError {
    fn from(error: StoreError) -> Self {
        Self::Stored(error.to_string())
    }
}
