//! The files of an export, and how each is recognised.

use crate::sources::import::{FileKind, FileStart};

pub const ISSUES: FileKind = "issue list";
pub const COMMENTS: FileKind = "comment list";
pub const PROJECTS: FileKind = "project list";
pub const SCHEME: FileKind = "permission scheme";
pub const ALL_SCHEMES: FileKind = "permission scheme list";
pub const ROLE: FileKind = "project role";
pub const SECURITY: FileKind = "security level member list";
pub const USERS: FileKind = "user list";
pub const MEMBERS: FileKind = "member list";
pub const PRODUCTS: FileKind = "application role list";
pub const DIRECTIONS: FileKind = "index";

pub const BY_NAME: &[(&str, FileKind)] = &[
    ("issues", ISSUES),
    ("comments", COMMENTS),
    ("projects", PROJECTS),
    ("schemes", SCHEME),
    ("roles", ROLE),
    ("security", SECURITY),
    ("users", USERS),
    ("members", MEMBERS),
    ("applicationroles", PRODUCTS),
];

pub fn recognises(FileStart { json, text, .. }: &FileStart) -> Option<FileKind> {
    let own_address = json.text("self");
    let is_project = |at: &str| {
        json.has_any(at, &["key"]) && json.has_any(at, &["lead", "projectTypeKey", "simplified"])
    };
    Some(match own_address {
        _ if json.has_any("issues[].", &["key", "fields"])
            || (json.has("key") && json.has("fields.summary")) =>
        {
            ISSUES
        }
        _ if json.has("comments") && json.has("startAt") => COMMENTS,
        _ if json.has("permissionSchemes") => ALL_SCHEMES,
        _ if json.has("permissions[].holder") || own_address.contains("/permissionscheme/") => {
            SCHEME
        }
        _ if json.has("actors") && json.has("id") => ROLE,
        _ if json.has("values[].issueSecurityLevelId") => SECURITY,
        _ if json.has("values[].accountId") || own_address.contains("/group/member") => MEMBERS,
        _ if is_project("values[].") || is_project("[].") || is_project("") => PROJECTS,
        _ if json.has("[].accountId") => USERS,
        _ if json.has("[].key") && json.has_any("[].", &["groups", "groupDetails"]) => PRODUCTS,
        _ if own_address.contains("/issuesecurityschemes/") && json.has("levels") => DIRECTIONS,
        "" if json.has("Administrators") && text.contains("/role/") => DIRECTIONS,
        _ => return None,
    })
}
