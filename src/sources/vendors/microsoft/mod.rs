//! Microsoft 365: SharePoint and OneDrive items, Copilot connector items, and Entra's people.

mod connector;
mod items;
mod people;
mod permissions;

use super::detect::BODY;
use super::paging::{folder_name, subject_of};
use super::{Batch, Kind, Reader, Reading, Role, Sample};
use crate::sources::ReadError;

pub const READER: Reader = Reader {
    recognises,
    by_name: &[
        ("delta", ITEMS),
        ("permissions", PERMISSIONS),
        ("users", USERS),
        ("groups", GROUPS),
        ("members", MEMBERS),
        ("owners", OWNERS),
        ("sitegroups", SITE_GROUPS),
        (EXTERNAL_FOLDER, EXTERNAL_GROUPS),
        ("text", BODY),
    ],
    connects: false,
    read,
};

const ITEMS: Kind = "item list";
const DRIVES: Kind = "drive list";
const PERMISSIONS: Kind = "permission list";
const USERS: Kind = "user list";
const GROUPS: Kind = "group list";
const MEMBERS: Kind = "member list";
const OWNERS: Kind = "owner list";
const SITE_GROUPS: Kind = "site group";
const CONNECTOR_ITEMS: Kind = "connector item";
const EXTERNAL_GROUPS: Kind = "external group";

const EXTERNAL_FOLDER: &str = "externalgroups";

fn recognises(Sample { json, file, .. }: &Sample) -> Option<Kind> {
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

fn read(reading: &mut Reading) -> Result<Vec<Batch>, ReadError> {
    let mut batch = Batch::new("m365", "Microsoft 365", Role::System);
    batch.members_request = Some("GET /groups/{}/members, saved as members/{}.json");
    let tenant = people::read(reading, &mut batch)?;
    items::read(reading, &tenant, &mut batch)?;
    connector::read(reading, &tenant, &mut batch)?;
    reading.add_bodies(&mut batch);
    Ok(vec![batch])
}
