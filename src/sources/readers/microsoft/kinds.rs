//! The files of an export, and how each is recognised.

use crate::sources::import::file_names::{folder_name, subject_of};
use crate::sources::import::{BODY, FileKind, FileStart};

pub const ITEMS: FileKind = "item list";
pub const DRIVES: FileKind = "drive list";
pub const PERMISSIONS: FileKind = "permission list";
pub const USERS: FileKind = "user list";
pub const GROUPS: FileKind = "group list";
pub const MEMBERS: FileKind = "member list";
pub const OWNERS: FileKind = "owner list";
pub const SITE_GROUPS: FileKind = "site group";
pub const CONNECTOR_ITEMS: FileKind = "connector item";
pub const EXTERNAL_GROUPS: FileKind = "external group";

const EXTERNAL_FOLDER: &str = "externalgroups";

pub const BY_NAME: &[(&str, FileKind)] = &[
    ("delta", ITEMS),
    ("permissions", PERMISSIONS),
    ("users", USERS),
    ("groups", GROUPS),
    ("members", MEMBERS),
    ("owners", OWNERS),
    ("sitegroups", SITE_GROUPS),
    (EXTERNAL_FOLDER, EXTERNAL_GROUPS),
    ("text", BODY),
];

pub fn recognises(FileStart { json, file, .. }: &FileStart) -> Option<FileKind> {
    let has = |keys: &[&str]| json.has_any("value[].", keys);
    let about = json.text("@odata.context").split_once('#').map_or("", |(_, about)| about);
    let is_list_of = |set: &str| {
        let is_named_so = subject_of(&file.name).series() == set && has(&["displayName", "mail"]);
        is_named_so || about.strip_prefix(set).is_some_and(|rest| !rest.contains('/'))
    };
    let is_directory_object = has(&["userPrincipalName"])
        || json.text("value[].@odata.type").starts_with("#microsoft.graph.");
    let is_lone_permission =
        json.has("roles") && json.has_any("", &["link", "invitation", "grantedTo", "grantedToV2"]);
    Some(match folder_name(&file.name) {
        _ if has(&["@search.score", "@search.action"]) => return None,
        _ if has(&["roles"]) || is_lone_permission || about.ends_with("/permissions") => {
            PERMISSIONS
        }
        _ if json.has("acl[].accessType")
            || has(&["acl"])
            || (json.has("properties") && json.has_any("", &["acl", "content.value"])) =>
        {
            CONNECTOR_ITEMS
        }
        _ if has(&["LoginName"]) || json.has("d.results[].LoginName") => SITE_GROUPS,
        _ if has(&["driveType"]) => DRIVES,
        _ if has(&["file", "folder", "parentReference", "root", "deleted"])
            || json.has("@odata.deltaLink") && about.contains("driveItem") =>
        {
            ITEMS
        }
        EXTERNAL_FOLDER if has(&["id"]) => EXTERNAL_GROUPS,
        "owners" if has(&["id"]) => OWNERS,
        "members" if has(&["id"]) => MEMBERS,
        _ if is_list_of("users") || (has(&["userPrincipalName"]) && !has(&["@odata.type"])) => {
            USERS
        }
        _ if is_list_of("groups")
            || (has(&["securityEnabled", "groupTypes"]) && !has(&["@odata.type"])) =>
        {
            GROUPS
        }
        _ if is_directory_object => MEMBERS,
        _ => return None,
    })
}
