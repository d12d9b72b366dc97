//! The files of an export, and how each is recognised.

use crate::model::{Name, name};
use crate::sources::import::fields::KnownFields;
use crate::sources::import::{FileKind, FileStart, Head};

pub const ISSUES: FileKind =
    FileKind::reply("issue list", "issues", &["issues"]).by("key").or_alone();
pub const COMMENTS: FileKind =
    FileKind::reply("comment list", "comments", &["comments"]).about(issue_of);
pub const PROJECTS: FileKind = FileKind::reply("project list", "values", &["projects"]).or_alone();
pub const SCHEME: FileKind =
    FileKind::reply("permission scheme", "permissionSchemes", &["schemes"]).or_alone();
pub const ALL_SCHEMES: FileKind =
    FileKind::reply("permission scheme list", "permissionSchemes", &[]).or_alone();
pub const ROLE: FileKind =
    FileKind::reply("project role", "values", &["roles"]).or_alone().about(role_of);
pub const SECURITY: FileKind =
    FileKind::reply("security level member list", "values", &["security"]);
pub const USERS: FileKind = FileKind::reply("user list", "values", &["users"]).by("accountId");
pub const GROUPS: FileKind = FileKind::reply("group list", "values", &["groups"]).by("groupId");
pub const MEMBERS: FileKind =
    FileKind::reply("member list", "values", &["members"]).by("accountId").about(group_of);
pub const PRODUCTS: FileKind =
    FileKind::reply("application role list", "values", &["applicationroles"]).by("key");
pub const DIRECTIONS: FileKind = FileKind::new("index");

pub const FIELDS: KnownFields = KnownFields {
    used: "issuerestriction",
    harmless: &[
        (
            "customfield_* description body properties renderedFields changelog worklog",
            "they hold an issue's own data",
        ),
        ("editmeta transitions operations", "they say what the caller may do"),
    ],
};

pub const ALL: &[FileKind] =
    &[ISSUES, COMMENTS, PROJECTS, SCHEME, ROLE, SECURITY, USERS, GROUPS, MEMBERS, PRODUCTS];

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
        _ if json.has("values[].groupId") && json.has("values[].name") => GROUPS,
        _ if is_project("values[].") || is_project("[].") || is_project("") => PROJECTS,
        _ if json.has("[].accountId") => USERS,
        _ if json.has("[].key") && json.has_any("[].", &["groups", "groupDetails"]) => PRODUCTS,
        _ if own_address.contains("/issuesecurityschemes/") && json.has("levels") => DIRECTIONS,
        "" if json.has("Administrators") && text.contains("/role/") => DIRECTIONS,
        _ => return None,
    })
}

fn issue_of(head: &Head) -> Option<Name> {
    Some(head["self"].as_str()?.split_once("/issue/")?.1.split('/').next()?.into())
}

fn role_of(head: &Head) -> Option<Name> {
    Some(head["self"].as_str()?.split_once("/project/")?.1.into())
}

fn group_of(head: &Head) -> Option<Name> {
    let address = url::Url::parse(head["self"].as_str()?).ok()?;
    let parameter = |wanted: &str| address.query_pairs().find(|(key, _)| key == wanted);
    parameter("groupId").or_else(|| parameter("groupname")).map(|(_, value)| name(&value))
}
