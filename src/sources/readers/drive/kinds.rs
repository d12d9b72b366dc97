//! The files of an export, and how each is recognised.

use crate::sources::import::{BODY, FileKind, FileStart};

pub const FILES: FileKind = "file list";
pub const PERMISSIONS: FileKind = "permission list";
pub const DRIVES: FileKind = "shared drive list";
pub const USERS: FileKind = "user list";
pub const GROUPS: FileKind = "group list";
pub const MEMBERS: FileKind = "member list";

pub const BY_NAME: &[(&str, FileKind)] = &[
    ("files", FILES),
    ("permissions", PERMISSIONS),
    ("drives", DRIVES),
    ("users", USERS),
    ("groups", GROUPS),
    ("members", MEMBERS),
    ("text", BODY),
];

pub fn recognises(FileStart { json, .. }: &FileStart) -> Option<FileKind> {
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
