//! Why a search has no result.

use super::query::QueryTooLong;
use crate::support::Cancelled;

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
