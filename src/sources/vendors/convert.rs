//! From the sources that the user names to a native folder.

use std::io;
use std::path::{Path, PathBuf};

use super::Options;
use crate::model::Records;
use crate::model::import::ImportReport;
use crate::sources::native::{self, IfExists};
use crate::sources::{self, Files, ReadError, pairs};
use crate::support::Progress;

/// Whether a source is a database's address and not a path.
pub fn is_server(source: &str) -> bool {
    ["postgres://", "postgresql://"].iter().any(|scheme| source.starts_with(scheme))
}

/// Takes a native folder or a pair file too; those need no choices and get a bare report.
pub fn read(files: &Files, options: &Options, progress: &Progress) -> Result<Records, ReadError> {
    let has_choices = options.server.is_some() || !options.mapping.choices.is_empty();
    let is_plain = native::recognises(files) || (!has_choices && pairs::recognises(files));
    let mut records = if is_plain {
        sources::read(files, progress)?
    } else {
        super::import(files, options, progress)?
    };
    let items = records.docs.iter().filter(|doc| !doc.container).count() + records.chunks.len();
    records.import.get_or_insert(
        ImportReport { people: records.users.len(), items, ..ImportReport::default() }.into(),
    );
    records.name.get_or_insert_with(|| files.name().into());
    Ok(records)
}

/// Replacing a folder that holds one of `sources` would destroy it, so that is refused.
pub fn write(
    records: &Records,
    sources: &[PathBuf],
    out: &Path,
    if_exists: IfExists,
    progress: &Progress,
) -> io::Result<()> {
    let is_within = |source: &&PathBuf| {
        source
            .canonicalize()
            .ok()
            .zip(out.canonicalize().ok())
            .is_some_and(|(source, out)| source.starts_with(out))
    };
    if let Some(source) = sources.iter().find(is_within) {
        return Err(io::Error::other(format!(
            "{} is being imported, so it is not written over; choose another folder",
            source.display()
        )));
    }
    native::write(records, out, if_exists, progress)
}
