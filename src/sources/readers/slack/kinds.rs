//! The files of an export, and how each is recognised.

use crate::sources::import::{ATTACHMENT, FileKind, FileStart};

pub const USERS: FileKind = FileKind::reply("user list", "members", &["users", "org_users"]);
pub const CHANNELS: FileKind =
    FileKind::reply("conversation list", "channels", &["channels", "groups", "mpims", "dms"]);
pub const MESSAGES: FileKind = FileKind::reply("message file", "messages", &[]).by("ts");

pub const ALL: &[FileKind] = &[USERS, CHANNELS, ATTACHMENT];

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
