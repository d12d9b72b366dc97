//! The files of an export, and how each is recognised.

use crate::model::Name;
use crate::sources::import::fields::KnownFields;
use crate::sources::import::file_names::{folder_name, folder_of, stem, subject_of};
use crate::sources::import::{ATTACHMENT, Bearing, FileKind, FileStart};

pub const USERS: FileKind = FileKind::reply("user list", "members", &["users", "org_users"]);
pub const CHANNELS: FileKind =
    FileKind::reply("conversation list", "channels", &["channels", "groups", "mpims", "dms"]);
pub const MEMBERS: FileKind = FileKind::reply("member list", "members", &["members"]);
pub const MESSAGES: FileKind =
    FileKind::reply("message file", "messages", &[]).by("ts").bearing(Bearing::Content);
const EXTRAS: FileKind = FileKind::reply(
    "other part of an export",
    "",
    &[
        "integration_logs",
        "access_logs",
        "content_flags",
        "canvases",
        "lists",
        "huddle_transcripts",
        "file_conversations",
    ],
)
.bearing(Bearing::Harmless("it holds no conversation, and says nothing of who reads one"));

pub const ALL: &[FileKind] = &[USERS, CHANNELS, MEMBERS, ATTACHMENT, EXTRAS];

pub const FIELDS: KnownFields = KnownFields {
    used: "is_restricted is_ultra_restricted guest_expiration_ts expiration_ts",
    harmless: &[
        ("status_expiration huddle_state_expiration_ts fields", "they describe a person"),
        (
            "properties posting_restricted_to threads_restricted_to",
            "they limit posting, and not reading",
        ),
    ],
};

pub fn recognises(FileStart { json, file, .. }: &FileStart) -> Option<FileKind> {
    // An export's files are bare lists, and the Web API's replies wrap theirs.
    let is_reply = json.has("ok");
    let has = |keys: &[&str]| json.has_any("[].", keys);
    if is_reply && json.has("channels") {
        return Some(CHANNELS);
    } else if is_reply && json.has("members") && !json.has("members[].id") {
        let lists_ids = json.has("members[]") || folder_name(&file.name) == "members";
        return Some(if lists_ids { MEMBERS } else { USERS });
    } else if is_reply && json.has("members") {
        return Some(USERS);
    } else if is_reply && json.has("messages") {
        return Some(MESSAGES);
    }
    if has(&["ts"]) && has(&["type", "subtype", "text"]) {
        Some(MESSAGES)
    } else if !has(&["id"]) {
        None
    } else if has(&["is_bot", "is_restricted", "real_name"])
        || (has(&["profile"]) && has(&["team_id", "deleted"]))
    {
        Some(USERS)
    } else {
        let is_named_so = ["channels", "mpims", "dms"].contains(&stem(&file.name));
        (has(&["is_archived", "is_general"])
            || (has(&["members"]) && (is_named_so || has(&["created"]))))
        .then_some(CHANNELS)
    }
}

/// The name under which the pages of a list go: `teams/one/users.json` for `teams/one/users.2.json`.
pub fn list_name(file: &str) -> Name {
    format!("{}/{}.json", folder_of(file), subject_of(file).series()).trim_start_matches('/').into()
}
