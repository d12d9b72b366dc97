//! Salesforce: defaults, owners, the role hierarchy, shares and parent-controlled records.

mod groups;
mod objects;
mod records;
mod tables;

use super::{Batch, Reader, Reading, Role};
use crate::sources::ReadError;

pub const READER: Reader =
    Reader { recognises: tables::recognises, by_name: &[], connects: false, read };

fn read(reading: &mut Reading) -> Result<Vec<Batch>, ReadError> {
    let mut batch = Batch::new("salesforce", "Salesforce", Role::System);
    let export = tables::Export::read(reading)?;
    let mut groups = groups::Groups::new(&export, &mut batch);
    records::read(reading, &export, &mut groups, &mut batch)?;
    groups.define_all(&mut batch);
    Ok(vec![batch])
}
