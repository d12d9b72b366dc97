//! Slack workspace exports. A channel is an item, and each thread in it is another.

mod channels;
mod messages;
mod users;

use super::detect::ATTACHMENT;
use super::{Batch, Kind, Reader, Reading, Role, Sample};
use crate::sources::ReadError;

pub const READER: Reader = Reader {
    recognises,
    by_name: &[
        ("users", USERS),
        ("org_users", USERS),
        ("channels", CHANNELS),
        ("groups", CHANNELS),
        ("mpims", CHANNELS),
        ("dms", CHANNELS),
        ("__uploads", ATTACHMENT),
        ("attachments", ATTACHMENT),
    ],
    connects: false,
    read,
};

const USERS: Kind = "user list";
const CHANNELS: Kind = "conversation list";
const MESSAGES: Kind = "message file";

fn recognises(Sample { json, file, .. }: &Sample) -> Option<Kind> {
    let has = |keys: &[&str]| json.has_any("[].", keys);
    if has(&["ts"]) && has(&["type", "subtype", "text"]) {
        Some(MESSAGES)
    } else if !has(&["id"]) {
        None
    } else if has(&["is_bot", "is_restricted", "real_name"])
        || (has(&["profile"]) && has(&["team_id", "deleted"]))
    {
        Some(USERS)
    } else {
        let is_named_so = ["channels", "mpims", "dms"].contains(&super::paging::stem(&file.name));
        (has(&["is_archived", "is_general"])
            || (has(&["members"]) && (is_named_so || has(&["created"]))))
        .then_some(CHANNELS)
    }
}

fn read(reading: &mut Reading) -> Result<Vec<Batch>, ReadError> {
    let mut batch = Batch::new("slack", "Slack", Role::System);
    batch.members_request = Some("conversations.members?channel={}");
    let workspaces = users::read(reading, &mut batch)?;
    let folders = channels::read(reading, &workspaces, &mut batch)?;
    messages::read(reading, folders, &mut batch)?;
    Ok(vec![batch])
}
