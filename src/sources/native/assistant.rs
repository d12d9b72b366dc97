//! Pending. Provenance, and the sources, curated and scenarios tables.

use std::io;

use super::folder::Folder;
use super::write::{Draft, Object};
use crate::model::Records;
use crate::model::assistant::Provenance;
use crate::sources::ReadError;
use crate::sources::table::Record;

/// Called for every doc.
pub fn provenance(_doc: &Record) -> Option<Box<Provenance>> {
    None
}

/// Called with `kb.json`, before any table is read.
pub fn settings(_settings: &Record, _records: &mut Records) {}

/// Called after the other tables are read.
pub fn read(_folder: &mut Folder, _records: &mut Records) -> Result<(), ReadError> {
    Ok(())
}

pub fn write_provenance(doc: Object, _provenance: &Provenance) -> Object {
    doc
}

pub fn write_settings(settings: Object, _records: &Records) -> Object {
    settings
}

pub fn write(_draft: &Draft, _records: &Records) -> io::Result<()> {
    Ok(())
}
