//! Writes a native folder. Reading it back changes no outcome.

mod draft;
mod object;
mod rows;

use std::io;
use std::path::Path;

pub use draft::{Draft, IfExists};
pub use object::Object;

use super::{assistant, checks};
use crate::model::Records;
use crate::support::Progress;

/// Writes beside `path` and renames into place, so `path` never holds half a knowledge base.
pub fn write(
    records: &Records,
    path: &Path,
    if_exists: IfExists,
    progress: &Progress,
) -> io::Result<()> {
    if records.fact_log.is_some() {
        return Err(io::Error::other("a fact graph cannot be written as a native folder"));
    }
    Draft::write(path, if_exists, progress, |draft| {
        draft.file("kb.json", [rows::settings(records)])?;
        draft.file("users.jsonl", records.users.iter().map(rows::user))?;
        let lost_group = records.lost_group.iter().map(|_| Object::new().flaw(&records.lost_group));
        draft.table("groups", records.groups.iter().map(rows::group).chain(lost_group))?;
        draft.table("rules", records.rules.iter().map(rows::named_rule))?;
        if !records.no_docs_table || !records.docs.is_empty() {
            draft.file("docs.jsonl", records.docs.iter().map(|doc| rows::doc(doc)))?;
        }
        if records.no_docs_table || !records.chunks.is_empty() {
            draft.file("chunks.jsonl", records.chunks.iter().map(|chunk| rows::chunk(chunk)))?;
        }
        checks::write(draft, records)?;
        assistant::write(draft, records)
    })
}
