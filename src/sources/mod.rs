//! From files to records. Nothing after this module knows a format or a vendor.

mod account;
#[cfg(test)]
mod damage_tests;
mod dates;
mod error;
pub mod fetch;
mod files;
pub mod import;
mod limits;
pub mod native;
pub mod policies;
pub mod readers;
pub mod steps;
pub mod table;
pub mod vyasa;

pub use dates::{DateError, parse_expiry, parse_time};
pub use error::ReadError;
pub use files::{File, Files};

use std::collections::BTreeMap;

use crate::model::import::ImportReport;
use crate::model::{Origin, Records};
use crate::support::Progress;
use account::Accounted;
use import::Options;
use readers::pairs;
use table::Choices;

/// Reads whatever `files` hold, detected by content. Never runs a command or touches the network.
pub fn read(files: &Files, progress: &Progress) -> Result<Records, ReadError> {
    let records = read_choosing(files, &BTreeMap::new(), progress)?;
    let origin = Origin::whole(files.name());
    limits::PEOPLE.check(records.users.len(), &origin)?;
    limits::RECORDS.check(records.docs.len() + records.chunks.len(), &origin)?;
    Ok(records)
}

/// Whether [`read`] depends on nothing but the names and bytes of `files`. Other readers may look
/// at the clock, or at files that lie elsewhere.
pub fn is_self_contained(files: &Files) -> bool {
    native::recognises(files) && !vyasa::recognises(files) && !policies::recognises(files)
}

fn read_choosing(
    files: &Files,
    given: &BTreeMap<String, String>,
    progress: &Progress,
) -> Result<Records, ReadError> {
    let choices = Choices::of_folder(files, given);
    let as_native = || native::read(files, &choices, progress).map(Accounted::into_records);
    if policies::recognises(files) {
        Ok(policies::read(files, progress)?.by_default().into_records(progress)?)
    } else if vyasa::recognises(files) {
        vyasa::read(files, &choices, progress).map(Accounted::into_records)
    } else if native::recognises(files) {
        as_native()
    } else if pairs::recognises(files) {
        pairs::read(files, progress).map(Accounted::into_records)
    } else {
        match readers::import(files, &Options::default(), progress) {
            // It says which table is missing.
            Err(ReadError::Unreadable(_))
                if native::has_a_table(files) && !readers::has_replies(files) =>
            {
                as_native()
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
    let is_plain = native::recognises(files)
        || (!has_choices && (policies::recognises(files) || pairs::recognises(files)));
    let mut records = if is_plain {
        read_choosing(files, &options.mapping.choices, progress)?
    } else {
        readers::import(files, options, progress)?
    };
    let items = records.docs.iter().filter(|doc| !doc.container).count() + records.chunks.len();
    let bare = ImportReport { people: records.users.len(), items, ..ImportReport::default() };
    records.import.get_or_insert(bare.into());
    records.name.get_or_insert_with(|| files.name().into());
    Ok(records)
}
