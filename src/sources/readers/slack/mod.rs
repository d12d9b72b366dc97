//! Slack workspace exports. A channel is an item, and each thread in it is another.

mod channels;
mod kinds;
mod messages;
mod users;

use crate::sources::ReadError;
use crate::sources::import::{Batch, Intake, Reader, Role};

pub const READER: Reader =
    Reader { replies: kinds::ALL, fields: kinds::FIELDS, ..Reader::new(kinds::recognises, read) };

fn read(intake: &mut Intake) -> Result<Vec<Batch>, ReadError> {
    let mut batch = Batch::new("slack", "Slack", Role::System);
    batch.members_request = Some("conversations.members?channel={}, saved as members/{}.json");
    batch.users_request = "users.json from the export, or the replies of users.list";
    let workspaces = users::read(intake, &mut batch)?;
    let folders = channels::read(intake, &workspaces, &mut batch)?;
    messages::read(intake, folders, &mut batch)?;
    Ok(vec![batch])
}
