//! Google Drive, with the Admin Directory for its people.

mod directory;
mod permissions;
mod tree;

use super::detect::BODY;
use super::{Batch, Kind, Reader, Reading, Role, Sample};
use crate::sources::ReadError;

pub const READER: Reader = Reader {
    recognises,
    by_name: &[
        ("files", FILES),
        ("permissions", PERMISSIONS),
        ("drives", DRIVES),
        ("users", USERS),
        ("groups", GROUPS),
        ("members", MEMBERS),
        ("text", BODY),
    ],
    connects: false,
    read,
};

const FILES: Kind = "file list";
const PERMISSIONS: Kind = "permission list";
const DRIVES: Kind = "shared drive list";
const USERS: Kind = "user list";
const GROUPS: Kind = "group list";
const MEMBERS: Kind = "member list";

fn recognises(Sample { json, .. }: &Sample) -> Option<Kind> {
    Some(match json.text("kind") {
        "drive#fileList" | "drive#file" => FILES,
        "drive#permissionList" => PERMISSIONS,
        "drive#driveList" => DRIVES,
        "admin#directory#users" => USERS,
        "admin#directory#groups" => GROUPS,
        "admin#directory#members" => MEMBERS,
        // A request that names its fields gets no `kind`.
        _ if json.has("files[].id")
            && json.has_any("files[].", &["mimeType", "parents", "permissions"]) =>
        {
            FILES
        }
        _ if json.has("permissions[].role") && json.has("permissions[].type") => PERMISSIONS,
        _ if json.has("drives[].id") => DRIVES,
        _ if json.has("users[].primaryEmail") => USERS,
        _ if json.has("groups[].email") => GROUPS,
        _ if json.has("members[].role") && json.has("members[].type") => MEMBERS,
        _ => return None,
    })
}

fn read(reading: &mut Reading) -> Result<Vec<Batch>, ReadError> {
    let mut batch = Batch::new("drive", "Google Drive", Role::System);
    batch.members_request =
        Some("GET /admin/directory/v1/groups/{}/members, saved as members/{}.json");
    let directory = directory::read(reading, &mut batch)?;
    tree::read(reading, &directory, &mut batch)?;
    reading.add_bodies(&mut batch);
    Ok(vec![batch])
}
