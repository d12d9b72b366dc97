//! The files of an export, and how each is recognised.

use crate::sources::import::fields::KnownFields;
use crate::sources::import::file_names::{folder_name, subject_of};
use crate::sources::import::{FileKind, FileStart};

pub const CONTENT: FileKind =
    FileKind::reply("page list", "results", &["pages", "content"]).or_alone();
pub const ANCESTORS: FileKind = FileKind::reply("ancestor list", "results", &["ancestors"]);
pub const RESTRICTIONS: FileKind =
    FileKind::reply("restriction", "results", &["restrictions"]).or_alone();
pub const SPACES: FileKind = FileKind::reply("space list", "results", &["spaces"]);
pub const PERMISSIONS: FileKind =
    FileKind::reply("space permission list", "results", &["permissions"]);
pub const ASSIGNMENTS: FileKind =
    FileKind::reply("role assignment list", "results", &["role-assignments"]);
pub const ROLES: FileKind = FileKind::reply("space role list", "results", &["space-roles"]);
pub const GROUPS: FileKind = FileKind::reply("group list", "results", &["groups"]);
pub const MEMBERS: FileKind =
    FileKind::reply("member list", "results", &["members"]).by("accountId");
pub const USERS: FileKind = FileKind::reply("user list", "results", &["users"]).by("accountId");

pub const FIELDS: KnownFields = KnownFields {
    used: "restrictions",
    harmless: &[
        ("_expandable _links restrictionsHash", "they point to other replies"),
        ("body metadata properties extensions", "they hold a page's own data"),
    ],
};

const CONTENT_TYPES: [&str; 8] =
    ["page", "blogpost", "folder", "whiteboard", "database", "embed", "attachment", "comment"];

pub const ALL: &[FileKind] = &[
    CONTENT,
    ANCESTORS,
    RESTRICTIONS,
    SPACES,
    PERMISSIONS,
    ASSIGNMENTS,
    ROLES,
    GROUPS,
    MEMBERS,
    USERS,
];

pub fn recognises(FileStart { json, file, .. }: &FileStart) -> Option<FileKind> {
    let is_content = |at: &str| {
        let is_typed = CONTENT_TYPES.contains(&json.text(&format!("{at}type")));
        let is_placed = json.has_any(at, &["status", "space", "ancestors"]);
        json.has_any(at, &["title"]) && (json.has_any(at, &["spaceId"]) || (is_typed && is_placed))
    };
    let is_user_list =
        folder_name(&file.name) != "members" && subject_of(&file.name).series() == "users";
    Some(match json.text("results[].type") {
        _ if is_content("results[].") || is_content("") || json.has("results[].ancestors") => {
            CONTENT
        }
        _ if json.has_any(
            "",
            &["restrictions.user", "read.restrictions", "results[].restrictions.user"],
        ) =>
        {
            RESTRICTIONS
        }
        _ if json.has("results[].principal.principalType") => ASSIGNMENTS,
        _ if json.has("results[].operation.key") => PERMISSIONS,
        _ if json.has("results[].spacePermissions") => ROLES,
        _ if json.has("results[].key") && json.has("results[].name") => SPACES,
        _ if json.has("results[].accountId") && is_user_list => USERS,
        _ if json.has("results[].accountId") => MEMBERS,
        "group" => GROUPS,
        kind if CONTENT_TYPES.contains(&kind) && json.has("results[].title") => CONTENT,
        kind if CONTENT_TYPES.contains(&kind) => ANCESTORS,
        "" if json.text("_links.base").ends_with("/wiki")
            && json.text("_links.self").ends_with("/group") =>
        {
            GROUPS
        }
        _ => return None,
    })
}
