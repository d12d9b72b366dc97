//! Confluence Cloud: the space and every restricted ancestor must agree.

mod kinds;
mod pages;
mod people;
mod restrictions;
mod spaces;

use crate::sources::ReadError;
use crate::sources::import::{Batch, Intake, Reader, Role};

pub const READER: Reader = Reader {
    replies: kinds::ALL,
    fields: kinds::FIELDS,
    site: super::atlassian::site,
    ..Reader::new(kinds::recognises, read)
};

fn read(intake: &mut Intake) -> Result<Vec<Batch>, ReadError> {
    let mut batch = Batch::new("confluence", "Confluence", Role::System);
    batch.members_request =
        Some("GET /wiki/rest/api/group/{}/membersByGroupId, saved as members/{}.json");
    batch.users_request = people::USERS_REQUEST;
    let people = people::read(intake, &mut batch)?;
    pages::read(intake, &people, &mut batch)?;
    Ok(vec![batch])
}
