//! When a stored snapshot may stand in for the files, and when one is written.

use std::path::Path;

use super::Error;
use crate::sources::{self, Files};
use crate::support::{Progress, packed};
use crate::view::Snapshot;

/// The snapshot in `folder` if it was made from the very bytes that are now at `path`. Otherwise
/// what `read` makes of them, which then takes its place.
pub(super) fn stored_or_read(
    path: &Path,
    folder: &Path,
    read: impl FnOnce(&Files) -> Result<Snapshot, Error>,
    progress: &Progress,
) -> Result<Snapshot, Error> {
    let files = Files::at(path)?;
    if !sources::is_self_contained(&files) || is_among_the_files(folder, path) {
        Snapshot::forget_stored(folder);
        return read(&files);
    }
    let (before, stored) =
        rayon::join(|| files.fingerprint(progress), || Snapshot::restore(folder, path));
    let before = before?;
    if let Some((snapshot, _)) = stored?.filter(|&(_, made_from)| Some(made_from) == before) {
        return Ok(snapshot);
    }
    Snapshot::forget_stored(folder);
    let snapshot = read(&files)?;
    // Files that changed while they were read would be stored under the wrong fingerprint.
    if let Some(before) = before.filter(|_| snapshot.can_be_stored())
        && files.fingerprint(progress)? == Some(before)
    {
        let stored = snapshot.store(folder, before, progress);
        progress.check()?;
        stored?;
    }
    Ok(snapshot)
}

/// A store there would be one of the files that it is made from. Hidden folders are not read.
fn is_among_the_files(folder: &Path, path: &Path) -> bool {
    let full = packed::create_private(folder).and_then(|()| folder.canonicalize());
    let (Ok(folder), Ok(path)) = (full, path.canonicalize()) else { return false };
    let is_hidden = |part: &std::ffi::OsStr| part.as_encoded_bytes().starts_with(b".");
    folder.strip_prefix(path).is_ok_and(|below| !below.iter().any(is_hidden))
}

#[cfg(test)]
mod tests;
