//! The framework that reads other systems' exports side by side, and joins them. It has no reader.
//!
//! Each file goes to the first [`Reader`] that recognises its content. A reader hands over a
//! [`Batch`] in its source's own ids; the join makes one person of many accounts, and the merge
//! renames everything so that sources stay apart.
//!
//! Whatever a reader does not account for is a gap by default: a file that looks like data and
//! that it skips or never asks for, a list that is cut short, a field whose name suggests access,
//! an open question, and a source with no list of users.

pub mod access_lists;
mod batch;
mod borrow;
mod claim;
mod coverage;
pub mod cycles;
mod detect;
pub mod fields;
pub mod file_names;
mod gaps;
mod intake;
mod join;
mod lists;
pub mod manifest;
pub mod mapping;
mod merge;
mod outline;
mod paging;
mod reply;
mod suggest;
mod writers;

use std::sync::Arc;

pub use batch::{Account, Batch, ById, Role, admit, allow, grant, perhaps, unknown_writers};
pub use claim::{ATTACHMENT, BODY, Bearing, ClaimedFile, FileKind, FileStart, START_BYTES};
pub use detect::{Reader, sort};
pub use intake::Intake;
pub use lists::{List, rival_copy};
pub use outline::Outline;
pub use paging::{PageEvidence, Shortfall};
pub use reply::{Head, Id, Time, or_default, stated};

use super::{Files, ReadError};
use crate::model::import::{ImportReport, Mapping};
use crate::model::{Assumption, Origin, Records};
use crate::support::Progress;
use crate::support::text::some_of;

/// What the user adds to the files.
#[derive(Clone, Default, PartialEq)]
pub struct Options {
    /// Laid over the mapping file among the files, if there is one.
    pub mapping: Mapping,
    /// A server to connect to. It may hold a password, so it is never stored or shown.
    pub server: Option<String>,
}

/// The records of every source in `files`, with an [`ImportReport`].
pub fn run(
    files: &Files,
    readers: &[Reader],
    options: &Options,
    progress: &Progress,
) -> Result<Records, ReadError> {
    let sorted = detect::sort(files, readers, progress)?;
    let mut report = ImportReport::default();
    for file in &sorted.mappings {
        report.mapping.overlay(mapping::read(file)?);
    }
    report.mapping.overlay(options.mapping.clone());
    let mut intake = Intake::new(files, options.server.as_deref(), report, progress);
    let mut assumed_by_fetches = Vec::new();
    for file in sorted.manifests {
        match manifest::FetchManifest::read(file) {
            Ok(manifest) => {
                intake.gaps.extend(manifest.gaps(file, files));
                assumed_by_fetches.extend(manifest.assumptions(file));
                if manifest.finished.is_none() {
                    intake.pass_over(file, "its fetch has not finished; run that again");
                }
            }
            Err(problem) => intake.fail(problem),
        }
    }
    for (file, why) in sorted.harmless {
        intake.pass_over(file, why);
    }
    for (file, problem) in sorted.unclaimed {
        match problem {
            Some(problem) if !intake.is_excused(file) => intake.fail(problem),
            _ => intake.skip(file, "it is in no format that Sightline reads"),
        }
    }
    for (reader, claims) in readers.iter().zip(sorted.claims) {
        if !claims.is_empty() || (reader.connects && options.server.is_some()) {
            intake.begin(claims, reader.fields);
            let mut read = (reader.read)(&mut intake)?;
            intake.end(&mut read);
            intake.earlier.extend(read);
        }
    }
    let mut batches = std::mem::take(&mut intake.earlier);
    let mut chosen = intake.table_choices().assumptions(files);
    let is_repeat =
        |it: &Assumption| batches.iter().any(|batch| batch.assumptions.contains(&it.message));
    chosen.retain(|it| !is_repeat(it));
    let (mut report, problems, gaps) = intake.finish();
    batches.retain(|batch| !batch.is_empty() || !batch.recognised.is_empty());
    if batches.is_empty() && report.questions.is_empty() {
        return Err(nothing_read(files, &report).into());
    }
    let mut records = merge::merge(batches, &mut report, progress)?;
    records.problems.extend(problems);
    gaps::drop_repeats(&mut records.gaps, &gaps);
    records.gaps.extend(gaps);
    records.assumptions.extend(chosen.into_iter().chain(assumed_by_fetches));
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
