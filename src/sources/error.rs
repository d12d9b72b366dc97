//! Why nothing could be read.

use crate::model::Problem;
use crate::support::Cancelled;

/// A mistake in one record is a [`Problem`] in the records instead.
#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    #[error(transparent)]
    Unreadable(#[from] Problem),
    #[error(transparent)]
    Cancelled(#[from] Cancelled),
}
