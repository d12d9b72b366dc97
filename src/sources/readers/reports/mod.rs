//! The reports that an administrator can download, read as they are saved.

mod accounts;
pub mod downloads;
mod forms;
pub mod google;
mod items;
mod listing;
mod members;
mod names;
mod notes;
mod people;
mod sharepoint;
mod table;
#[cfg(test)]
mod tests;
mod windows;
pub mod workbooks;

use rustc_hash::FxHashSet;

use crate::sources::import::file_names::folder_of;
use crate::sources::import::{Batch, FileKind, FileStart, Intake, Reader};
use crate::sources::{File, ReadError};
use forms::Form;
use notes::Notes;

/// It adds to what earlier readers made, so it comes after the vendors and the directories.
pub const READER: Reader = Reader::new(recognises, read);

/// Some reports have lines that look like pairs of user and item.
pub fn is_report(file: &File) -> bool {
    Form::of_file(file).is_some_and(|form| form != Form::Members)
}

fn recognises(start: &FileStart) -> Option<FileKind> {
    let form = Form::of(start.file, start.bytes)?;
    // Alone, such a sheet is a table of who has what, whose reader asks what its words mean.
    let has_members =
        || start.files.all().iter().any(|file| Form::of_file(file) == Some(Form::Members));
    (form != Form::Folders || has_members()).then(|| form.kind())
}

fn read(intake: &mut Intake) -> Result<Vec<Batch>, ReadError> {
    let mut notes = Notes::new(intake.table_choices());
    people::read(intake, &mut notes)?;
    members::read(intake, &mut notes)?;
    accounts::read(intake, &mut notes)?;
    sharepoint::read(intake, &mut notes)?;
    windows::read(intake, &mut notes)?;
    for file in intake.files_of(Form::SiteCounts.kind()) {
        let message = "counts each site's permissions, and does not say who has them";
        notes.gap(&file.origin(), "counts", message, downloads::SHARING.remedy());
        intake.skip(file, "it holds counts, and no permissions");
    }
    // It has nothing to be recognised by, and a failed `icacls > share.txt` leaves just that.
    let folders: FxHashSet<_> = intake.claims.iter().map(|it| folder_of(&it.file.name)).collect();
    let is_beside = |it: &&File| it.extension() == "txt" && folders.contains(folder_of(&it.name));
    for file in intake.files.all().iter().filter(is_beside).filter(|it| it.is_blank()) {
        notes.gap(&file.origin(), "empty", "is empty", "Make the report again, or remove it.");
    }
    intake.gaps.extend(notes.into_gaps());
    Ok(Vec::new())
}
