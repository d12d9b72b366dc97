//! From files to records. Nothing after this module knows a format or a vendor.

mod dates;
mod error;
mod files;
pub mod import;
mod limits;
pub mod native;
pub mod readers;
pub mod table;
pub mod vyasa;

pub use dates::{DateError, parse_expiry, parse_time};
pub use error::ReadError;
pub use files::{File, Files};

use crate::model::Records;
use crate::model::import::ImportReport;
use crate::support::Progress;
use import::Options;
use readers::pairs;

/// Reads whatever `files` hold, detected by content. Never runs a command or touches the network.
pub fn read(files: &Files, progress: &Progress) -> Result<Records, ReadError> {
    if vyasa::recognises(files) {
        vyasa::read(files, progress)
    } else if native::recognises(files) {
        native::read(files, progress)
    } else if pairs::recognises(files) {
        pairs::read(files, progress)
    } else {
        match readers::import(files, &Options::default(), progress) {
            // It says which table is missing.
            Err(ReadError::Unreadable(_))
                if native::has_a_table(files) && !readers::has_replies(files) =>
            {
                native::read(files, progress)
            }
            outcome => outcome,
        }
    }
}

/// As [`read`], with the user's choices. The records always have a report, if only a bare one.
pub fn read_to_import(
    files: &Files,
    options: &Options,
    progress: &Progress,
) -> Result<Records, ReadError> {
    let has_choices = options.server.is_some() || !options.mapping.choices.is_empty();
    let is_plain = native::recognises(files) || (!has_choices && pairs::recognises(files));
    let mut records =
        if is_plain { read(files, progress)? } else { readers::import(files, options, progress)? };
    let items = records.docs.iter().filter(|doc| !doc.container).count() + records.chunks.len();
    let bare = ImportReport { people: records.users.len(), items, ..ImportReport::default() };
    records.import.get_or_insert(bare.into());
    records.name.get_or_insert_with(|| files.name().into());
    Ok(records)
}
