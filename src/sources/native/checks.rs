//! Pending. The probes, injections, questions and lessons tables.

use std::io;

use super::folder::Folder;
use super::write::Draft;
use crate::model::Records;
use crate::sources::ReadError;

pub fn read(_folder: &mut Folder, _records: &mut Records) -> Result<(), ReadError> {
    Ok(())
}

pub fn write(_draft: &Draft, _records: &Records) -> io::Result<()> {
    Ok(())
}
