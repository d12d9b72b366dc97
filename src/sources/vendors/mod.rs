//! Imports: other systems' exports, read side by side and joined into one knowledge base.
//!
//! Each file goes to the first [`Reader`] that recognises its content. A reader hands over a
//! [`Batch`] in its source's own ids; the join makes one person of many accounts, and the merge
//! renames everything so that sources stay apart.

mod batch;
mod borrow;
mod confluence;
pub mod convert;
mod coverage;
mod cycles;
mod detect;
mod drive;
mod jira;
mod join;
pub mod mapping;
mod merge;
mod microsoft;
mod outline;
mod paging;
mod reading;
mod reply;
mod salesforce;
mod slack;
mod suggest;
#[cfg(test)]
mod tests;

use std::sync::Arc;

pub use batch::{Account, Batch, Role};
pub use detect::{Claim, Kind, Sample};
pub use outline::Outline;
pub use reading::Reading;

use super::{Files, ReadError};
use crate::model::import::{ImportReport, Mapping};
use crate::model::{Origin, Records};
use crate::support::Progress;
use crate::support::text::some_of;

/// Earlier readers get the first look at a file, and their names for a person win.
const READERS: &[Reader] = &[
    drive::READER,
    microsoft::READER,
    slack::READER,
    confluence::READER,
    jira::READER,
    salesforce::READER,
    super::directory::scim::READER,
    super::directory::ldif::READER,
    super::index::READER,
    super::database::sqlite::READER,
    super::database::postgres::READER,
    super::documents::READER,
    super::documents::holdings::READER,
];

pub struct Reader {
    /// What a file is, judged by its content, if it is this reader's.
    pub recognises: fn(&Sample) -> Option<Kind>,
    /// For a reply whose content says nothing (empty, broken, an error) and that lies among this
    /// reader's files: what it is, by its own name or its folder's.
    pub by_name: &'static [(&'static str, Kind)],
    /// Whether it also runs, without any file, when the user names a database server.
    pub connects: bool,
    /// An `Err` ends the whole import; one bad file goes to [`Reading::fail`] instead.
    pub read: fn(&mut Reading) -> Result<Vec<Batch>, ReadError>,
}

/// What the user adds to the files.
#[derive(Clone, Default, PartialEq)]
pub struct Options {
    /// Laid over the mapping file among the files, if there is one.
    pub mapping: Mapping,
    /// A server to connect to. It may hold a password, so it is never stored or shown.
    pub server: Option<String>,
}

/// Whether any file is a vendor's, and not just a table or a document that a reader could take.
pub fn recognises(files: &Files) -> bool {
    // Only vendors' replies can be refused at this stage.
    let Ok(sorted) = detect::sort(files, READERS, &Progress::default()) else { return true };
    let mut claims = READERS.iter().zip(sorted.claims);
    claims.any(|(reader, claims)| !reader.by_name.is_empty() && !claims.is_empty())
}

pub fn read(files: &Files, progress: &Progress) -> Result<Records, ReadError> {
    import(files, &Options::default(), progress)
}

/// The records of every source in `files`, with an [`ImportReport`].
pub fn import(files: &Files, options: &Options, progress: &Progress) -> Result<Records, ReadError> {
    let sorted = detect::sort(files, READERS, progress)?;
    let mut report = ImportReport::default();
    for file in &sorted.mappings {
        report.mapping.overlay(mapping::read(file)?);
    }
    report.mapping.overlay(options.mapping.clone());
    let mut reading = Reading::new(files, options.server.as_deref(), report, progress);
    for file in sorted.attachments {
        reading.skip(file, "it is an attachment, and only the messages are read");
    }
    for (file, problem) in sorted.unclaimed {
        match problem {
            Some(problem) => reading.fail(problem),
            None => reading.skip(file, "it is in no format that Sightline reads"),
        }
    }
    let mut batches = Vec::new();
    for (reader, claims) in READERS.iter().zip(sorted.claims) {
        if !claims.is_empty() || (reader.connects && options.server.is_some()) {
            batches.extend(reading.run(reader, claims)?);
        }
    }
    let (mut report, problems) = reading.finish();
    batches.retain(|batch| !batch.is_empty() || !batch.recognised.is_empty());
    if batches.is_empty() && report.questions.is_empty() {
        return Err(nothing_read(files, &report).into());
    }
    let mut records = merge::merge(batches, &mut report, progress)?;
    records.problems.extend(problems);
    records.import = Some(Arc::new(report));
    Ok(records)
}

fn nothing_read(files: &Files, report: &ImportReport) -> crate::model::Problem {
    let reasons: Vec<_> = report
        .skipped
        .iter()
        .map(|skipped| format!("{} ({})", skipped.file, skipped.why))
        .collect();
    let found = if reasons.is_empty() { "it holds no files".into() } else { some_of(&reasons, 3) };
    Origin::whole(files.name()).error(format!(
        "nothing here can be read: {found}. A knowledge base needs `users` and `docs` tables, or an export that `sightline import --help` lists"
    ))
}
