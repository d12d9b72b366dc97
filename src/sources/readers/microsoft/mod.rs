//! Microsoft 365: SharePoint and OneDrive items, Copilot connector items, and Entra's people.

mod connector;
mod items;
mod kinds;
mod people;
mod permissions;
mod sites;

use crate::sources::ReadError;
use crate::sources::import::{Batch, Intake, Reader, Role};

pub const READER: Reader =
    Reader { replies: kinds::ALL, fields: kinds::FIELDS, ..Reader::new(kinds::recognises, read) };

fn read(intake: &mut Intake) -> Result<Vec<Batch>, ReadError> {
    let mut batch = Batch::new("m365", "Microsoft 365", Role::System);
    batch.members_request = Some("GET /groups/{}/members, saved as members/{}.json");
    batch.users_request = people::USERS_REQUEST;
    let tenant = people::read(intake, &mut batch)?;
    items::read(intake, &tenant, &mut batch)?;
    connector::read(intake, &tenant, &mut batch)?;
    intake.add_bodies(&mut batch);
    Ok(vec![batch])
}
