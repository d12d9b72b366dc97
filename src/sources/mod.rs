//! From files to records. Nothing after this module knows a format or a vendor.

mod database;
mod dates;
mod directory;
pub mod documents;
mod files;
pub mod index;
mod limits;
mod lists;
pub mod native;
mod pairs;
pub mod table;
#[cfg(test)]
mod test_helpers;
pub mod vendors;
pub mod vyasa;

pub use dates::{parse_expiry, parse_time};
pub use files::{File, Files};

use crate::model::{Problem, Records};
use crate::support::{Cancelled, Progress};

/// Why nothing could be read. A mistake in one record is a [`Problem`] in the records instead.
#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    #[error(transparent)]
    Unreadable(#[from] Problem),
    #[error(transparent)]
    Cancelled(#[from] Cancelled),
}

/// Reads whatever `files` hold, detected by content. Never runs a command or touches the network.
pub fn read(files: &Files, progress: &Progress) -> Result<Records, ReadError> {
    if vyasa::recognises(files) {
        vyasa::read(files, progress)
    } else if native::recognises(files) {
        native::read(files, progress)
    } else if pairs::recognises(files) {
        pairs::read(files, progress)
    } else {
        match vendors::read(files, progress) {
            // It says which table is missing.
            Err(ReadError::Unreadable(_))
                if native::has_a_table(files) && !vendors::recognises(files) =>
            {
                native::read(files, progress)
            }
            outcome => outcome,
        }
    }
}
