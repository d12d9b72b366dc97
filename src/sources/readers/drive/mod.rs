//! Google Drive, with the Admin Directory for its people.

mod copies;
mod directory;
mod kinds;
mod permissions;
mod tree;

use crate::sources::ReadError;
use crate::sources::import::{Batch, Intake, Reader, Role};

pub const READER: Reader = Reader {
    replies: kinds::ALL,
    fields: kinds::FIELDS,
    site: |json| json.has("users[].customerId").then(|| json.text("users[].customerId").into()),
    ..Reader::new(kinds::recognises, read)
};

fn read(intake: &mut Intake) -> Result<Vec<Batch>, ReadError> {
    let mut batch = Batch::new("drive", "Google Drive", Role::System);
    batch.members_request =
        Some("GET /admin/directory/v1/groups/{}/members, saved as members/{}.json");
    batch.users_request = directory::USERS_REQUEST;
    let directory = directory::read(intake, &mut batch)?;
    tree::read(intake, &directory, &mut batch)?;
    intake.add_bodies(&mut batch);
    Ok(vec![batch])
}
