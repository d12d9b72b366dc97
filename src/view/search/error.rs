//! Why a search has no result.

use super::query::QueryTooLong;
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
}

impl From<StoreError> for SearchError {
    fn from(error: StoreError) -> Self {
        Self::Stored(error.to_string())
    }
}
