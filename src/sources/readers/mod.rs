//! One reader for each kind of export, on top of [`import`](super::import).

mod atlassian;
mod confluence;
mod database;
mod directory;
mod documents;
mod drive;
pub mod index;
mod jira;
mod microsoft;
pub mod pairs;
mod reports;
mod salesforce;
mod slack;
#[cfg(test)]
pub mod test_helpers;
#[cfg(test)]
mod tests;

pub use directory::is_read_from_ldif;
pub use documents::document_text;
pub use reports::downloads;

use super::import::{self, Options, Reader};
use super::table::Choices;
use super::{Files, ReadError};
use crate::model::Records;
use crate::support::Progress;

/// Earlier readers get the first look at a file, and their names for a person win.
const READERS: &[Reader] = &[
    drive::READER,
    microsoft::READER,
    slack::READER,
    confluence::READER,
    jira::READER,
    salesforce::READER,
    directory::scim::READER,
    directory::ldif::READER,
    index::READER,
    database::sqlite::READER,
    database::postgres::READER,
    reports::READER,
    documents::READER,
    documents::holdings::READER,
];

pub fn import(files: &Files, options: &Options, progress: &Progress) -> Result<Records, ReadError> {
    let split = reports::workbooks::split(files);
    let files = split.as_ref().unwrap_or(files);
    let choices = Choices::of_folder(files, &options.mapping.choices).for_import();
    let Some(google) = reports::google::translate(files, choices, progress)? else {
        return import::run(files, READERS, options, progress);
    };
    let mut records = import::run(&google.files, READERS, options, progress)?;
    google.finish(&mut records);
    Ok(records)
}

/// Whether any file is a vendor's, and not just a table or a document that a reader could take.
pub fn has_replies(files: &Files) -> bool {
    // Only vendors' replies can be refused at this stage.
    let Ok(sorted) = import::sort(files, READERS, &Progress::default()) else { return true };
    let mut claims = READERS.iter().zip(sorted.claims);
    claims.any(|(reader, claims)| !reader.replies.is_empty() && !claims.is_empty())
}
