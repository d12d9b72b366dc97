//! The native format: a folder of tables. `docs/format.md` is its reference.

mod assistant;
mod checks;
mod folder;
mod items;
mod people;
mod rules;
mod saved_gaps;
mod settings;
pub mod starter;
#[cfg(test)]
pub(super) mod tests;
mod write;

pub(super) use items::{access, further_access};
pub(super) use people::{USER_ACCESS, group, user};
pub use write::{IfExists, write};

use super::account::{Account, Accounted};
use super::table::Choices;
use super::{Files, ReadError};
use crate::model::{Origin, Records};
use crate::support::Progress;
use folder::{Folder, files_of};

pub fn recognises(files: &Files) -> bool {
    let has = |table| files_of(files, table).next().is_some();
    has("users") && (has("docs") || has("chunks") || has("kb"))
}

/// True of a native folder that is not complete, too.
pub fn has_a_table(files: &Files) -> bool {
    ["users", "docs", "chunks", "kb"].iter().any(|table| files_of(files, table).next().is_some())
}

pub fn read(files: &Files, choices: &Choices, progress: &Progress) -> Result<Accounted, ReadError> {
    let mut folder = Folder::new(files, choices, progress);
    let mut records = Records { no_docs_table: !folder.has("docs"), ..Records::default() };
    let doubts = settings::read(&mut folder, &mut records)?;
    let missing = |table: &str| {
        if let Some(file) = folder.meant_for(table) {
            return file.origin().error(format!(
                "is not read, so there is no {table} table; save it as {table}.csv or {table}.json"
            ));
        }
        Origin::whole(files.name()).error(format!(
            "has no {table} table; add {table}.csv, {table}.json or {table}.jsonl, or see `sightline init` for a starter"
        ))
    };
    if !folder.has("users") {
        return Err(missing("users").into());
    }
    if !folder.has("docs") && !folder.has("chunks") {
        return Err(missing("docs").into());
    }
    people::read(&mut folder, &mut records)?;
    records.rules = folder.table("rules", rules::named_rule)?;
    records.docs = folder.table("docs", items::doc)?.into();
    records.chunks = folder.table("chunks", items::chunk)?.into();
    if folder.is_sheet("docs") {
        items::settle_links(records.docs.to_mut());
    }
    people::doubt_departments(&mut records);
    doubts.mark_flawed(&mut records);
    folder.doubt_absent_tables(&mut records);
    folder.doubt_empty_files(&mut records);
    checks::read(&mut folder, &mut records)?;
    assistant::read(&mut folder, &mut records)?;
    Ok(folder.close(&mut records).close(files, choices, records))
}

/// Adds the probes, scenarios and the like that lie beside the files of another format.
pub fn read_checks(
    files: &Files,
    records: &mut Records,
    progress: &Progress,
) -> Result<Account, ReadError> {
    let mut folder = Folder::new(files, &Choices::of_folder(files, &Default::default()), progress);
    checks::read(&mut folder, records)?;
    assistant::read(&mut folder, records)?;
    Ok(folder.close(records))
}

/// The tables that may lie beside a policy, which stands in for groups and rules.
pub fn read_beside_policy(
    files: &Files,
    progress: &Progress,
) -> Result<(Records, Account), ReadError> {
    let mut folder = Folder::new(files, &Choices::of_folder(files, &Default::default()), progress);
    let mut records = Records::default();
    let doubts = settings::read(&mut folder, &mut records)?;
    records.users =
        folder.table("users", |record| user(record, USER_ACCESS))?.into_iter().collect();
    records.docs = folder.table("docs", items::doc)?.into_iter().collect();
    records.chunks = folder.table("chunks", items::chunk)?.into_iter().collect();
    doubts.mark_flawed(&mut records);
    checks::read(&mut folder, &mut records)?;
    assistant::read(&mut folder, &mut records)?;
    let account = folder.close(&mut records);
    Ok((records, account))
}
