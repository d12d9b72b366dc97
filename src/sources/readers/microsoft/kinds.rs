//! The files of an export, and how each is recognised.

use crate::model::Name;
use crate::sources::import::fields::KnownFields;
use crate::sources::import::file_names::{folder_name, subject_of};
use crate::sources::import::{BODY, Bearing, FileKind, FileStart, Head};

pub const ITEMS: FileKind = FileKind::reply("item list", "value", &["delta"]);
pub const DRIVES: FileKind = FileKind::reply("drive list", "value", &[]);
pub const PERMISSIONS: FileKind =
    FileKind::reply("permission list", "value", &["permissions"]).or_alone().about(item_of);
pub const USERS: FileKind = FileKind::reply("user list", "value", &["users"]);
pub const GROUPS: FileKind = FileKind::reply("group list", "value", &["groups"]);
pub const MEMBERS: FileKind = FileKind::reply("member list", "value", &["members"]);
pub const OWNERS: FileKind = FileKind::reply("owner list", "value", &["owners"]);
pub const SITE_GROUPS: FileKind =
    FileKind::reply("site group", "value", &["sitegroups"]).by("LoginName");
pub const CONNECTOR_ITEMS: FileKind = FileKind::reply("connector item", "value", &[]).or_alone();
pub const EXTERNAL_GROUPS: FileKind =
    FileKind::reply("external group", "value", &[EXTERNAL_FOLDER]);

pub const SITES: FileKind = FileKind::reply("site settings", "value", &["sites"])
    .by("Url")
    .or_alone()
    .bearing(Bearing::Settings);

pub const FIELDS: KnownFields = KnownFields {
    used: "expirationDateTime",
    harmless: &[
        ("properties content fields listItem", "they hold an item's own data"),
        (
            "assignedLicenses assignedPlans onPremises* extension*",
            "they do not decide who signs in",
        ),
        ("isManagementRestricted allowedToAddGuests", "they limit administrators"),
        ("Expiration", "SharePoint removes a guest from its groups when their time ends"),
    ],
};

const EXTERNAL_FOLDER: &str = "externalgroups";

pub const ALL: &[FileKind] = &[
    ITEMS,
    PERMISSIONS,
    USERS,
    GROUPS,
    MEMBERS,
    OWNERS,
    SITE_GROUPS,
    EXTERNAL_GROUPS,
    SITES,
    BODY,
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
        _ if ["", "[].", "value[]."]
            .iter()
            .any(|at| json.has_any(at, &["RestrictedAccessControl"])) =>
        {
            SITES
        }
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

/// `<drive>/<item>`, with nothing before the slash if the reply does not name the drive.
fn item_of(head: &Head) -> Option<Name> {
    let context = head["@odata.context"].as_str()?.replace('+', "%2B").replace('=', "%3D");
    let (decoded, _) = url::form_urlencoded::parse(context.as_bytes()).next()?;
    let named = |set: &str| Some(decoded.split_once(set)?.1.split_once("')")?.0);
    Some(format!("{}/{}", named("drives('").unwrap_or_default(), named("items('")?).into())
}
