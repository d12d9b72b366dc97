//! The files of an export, and how each is recognised.

use crate::sources::import::{ATTACHMENT, FileKind, FileStart};

pub const USERS: FileKind = "user list";
pub const CHANNELS: FileKind = "conversation list";
pub const MESSAGES: FileKind = "message file";

pub const BY_NAME: &[(&str, FileKind)] = &[
    ("users", USERS),
    ("org_users", USERS),
    ("channels", CHANNELS),
    ("groups", CHANNELS),
    ("mpims", CHANNELS),
    ("dms", CHANNELS),
    ("__uploads", ATTACHMENT),
    ("attachments", ATTACHMENT),
];

pub fn recognises(FileStart { json, file, .. }: &FileStart) -> Option<FileKind> {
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
        let is_named_so = ["channels", "mpims", "dms"]
            .contains(&crate::sources::import::file_names::stem(&file.name));
        (has(&["is_archived", "is_general"])
            || (has(&["members"]) && (is_named_so || has(&["created"]))))
        .then_some(CHANNELS)
    }
}
