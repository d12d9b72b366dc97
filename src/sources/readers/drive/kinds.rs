//! The files of an export, and how each is recognised.

use crate::sources::import::fields::KnownFields;
use crate::sources::import::{BODY, FileKind, FileStart};

pub const FILES: FileKind = FileKind::reply("file list", "files", &["files"]).or_alone();
pub const PERMISSIONS: FileKind =
    FileKind::reply("permission list", "permissions", &["permissions"]).about(subject);
pub const DRIVES: FileKind = FileKind::reply("shared drive list", "drives", &["drives"]);
pub const USERS: FileKind = FileKind::reply("user list", "users", &["users"]).by("primaryEmail");
pub const GROUPS: FileKind = FileKind::reply("group list", "groups", &["groups"]);
pub const MEMBERS: FileKind =
    FileKind::reply("member list", "members", &["members"]).about(subject);
pub const DOMAINS: FileKind =
    FileKind::reply("domain list", "domains", &["domains"]).by("domainName");

pub const FIELDS: KnownFields = KnownFields {
    used: "expirationTime inheritedPermissionsDisabled restrictions suspended",
    harmless: &[
        ("capabilities can*", "they say what the caller may do"),
        (
            "contentRestrictions downloadRestriction* restrictedFor* adminManagedRestrictions itemDownloadRestriction effectiveDownloadRestrictionWithContext",
            "they limit editing and downloading, and not reading",
        ),
        ("properties appProperties customSchemas labelInfo", "they hold an owner's own data"),
        ("sshPublicKeys", "they open servers, and not Drive"),
    ],
};

pub const ALL: &[FileKind] = &[FILES, PERMISSIONS, DRIVES, USERS, GROUPS, MEMBERS, DOMAINS, BODY];

/// Drive's own replies do not say what they are about. Those made from a report do.
fn subject(head: &serde_json::Value) -> Option<crate::model::Name> {
    head["about"].as_str().map(Into::into)
}

pub fn recognises(FileStart { json, .. }: &FileStart) -> Option<FileKind> {
    Some(match json.text("kind") {
        "drive#fileList" | "drive#file" => FILES,
        "drive#permissionList" => PERMISSIONS,
        "drive#driveList" => DRIVES,
        "admin#directory#users" => USERS,
        "admin#directory#groups" => GROUPS,
        "admin#directory#members" => MEMBERS,
        "admin#directory#domains" => DOMAINS,
        // A request that names its fields gets no `kind`.
        _ if json.has("files[].id")
            && json.has_any("files[].", &["mimeType", "parents", "permissions"]) =>
        {
            FILES
        }
        _ if json.has("permissions[].role") && json.has("permissions[].type") => PERMISSIONS,
        _ if json.has("domains[].domainName") => DOMAINS,
        _ if json.has("drives[].id") => DRIVES,
        _ if json.has("users[].primaryEmail") => USERS,
        _ if json.has("groups[].email") => GROUPS,
        _ if json.has("members[].role") && json.has("members[].type") => MEMBERS,
        _ => return None,
    })
}
