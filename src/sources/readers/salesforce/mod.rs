//! Salesforce: defaults, owners, the role hierarchy, shares and parent-controlled records.

mod groups;
mod objects;
mod parents;
mod records;
mod rows;
mod sharing;
mod tables;

use crate::sources::ReadError;
use crate::sources::import::{Batch, Intake, Reader, Role};

pub const READER: Reader =
    Reader { fields: tables::FIELDS, ..Reader::new(tables::recognises, read) };

fn read(intake: &mut Intake) -> Result<Vec<Batch>, ReadError> {
    let mut batch = Batch::new("salesforce", "Salesforce", Role::System);
    batch.users_request = "the User table, saved as User.csv";
    let export = tables::Export::read(intake)?;
    let mut groups = groups::Groups::new(&export, &mut batch);
    records::read(intake, &export, &mut groups, &mut batch)?;
    groups.define_all(&mut batch);
    Ok(vec![batch])
}
