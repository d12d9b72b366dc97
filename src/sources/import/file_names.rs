//! What the name and the folder of a saved reply say about it.

use crate::model::Name;

/// What a file's name says: `hr@acme.test.2.json` is page 2 about `hr@acme.test`.
pub struct Subject<'a> {
    pub id: &'a str,
    pub page: u64,
}

impl Subject<'_> {
    /// The name without a trailing number, so that `users1` and `users-2` are one list.
    pub fn series(&self) -> Name {
        self.id.trim_end_matches(|c: char| c.is_ascii_digit() || "-_ ()".contains(c)).into()
    }
}

pub fn subject_of(file: &str) -> Subject<'_> {
    let stem = stem(file);
    let numbered = [".", ".page", "-page", "_page"].iter().find_map(|mark| {
        let (id, page) = stem.rsplit_once(mark)?;
        Some(Subject { id, page: page.trim_start_matches(['-', '_']).parse().ok()? })
    });
    numbered.unwrap_or(Subject { id: stem, page: 1 })
}

/// Whether a name such as `issues/HR2.json` is a subject's own, and not page 2 of `HR`.
pub fn is_numbered_subject(file: &str, folder: &str) -> bool {
    let bare = subject_of(file).id.trim_end_matches(|c: char| c.is_ascii_digit()).to_lowercase();
    let is_plain = ["page", "part", folder].iter().any(|word| bare.ends_with(word));
    folder_name(file) == folder && bare.ends_with(char::is_alphabetic) && !is_plain
}

/// The file's own name, without its extension.
pub fn stem(file: &str) -> &str {
    let base = file.rsplit('/').next().unwrap_or(file);
    base.rsplit_once('.').map_or(base, |(stem, _)| stem)
}

/// The folder that holds the file; `""` at the top.
pub fn folder_of(file: &str) -> &str {
    file.rsplit_once('/').map_or("", |(folder, _)| folder)
}

/// Nearest first, ending with the top, which is `""`.
pub fn folders_above(file: &str) -> impl Iterator<Item = &str> {
    file.rmatch_indices('/').map(|(at, _)| &file[..at]).chain([""])
}

/// The name of the folder that holds the file.
pub fn folder_name(file: &str) -> &str {
    file.rsplit('/').nth(1).unwrap_or("")
}

/// Page 10 comes after page 9, whichever way the pages are numbered.
pub fn page_order(file: &str) -> (Name, usize, &str, u64) {
    let subject = subject_of(file);
    (subject.series(), subject.id.len(), subject.id, subject.page)
}
