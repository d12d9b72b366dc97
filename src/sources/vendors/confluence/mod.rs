//! Confluence Cloud: the space and every restricted ancestor must agree.

mod pages;
mod people;
mod restrictions;
mod spaces;

use super::paging::{folder_name, subject_of};
use super::{Batch, Kind, Reader, Reading, Role, Sample};
use crate::sources::ReadError;

pub const READER: Reader = Reader {
    recognises,
    by_name: &[
        ("pages", CONTENT),
        ("content", CONTENT),
        ("ancestors", ANCESTORS),
        ("restrictions", RESTRICTIONS),
        ("spaces", SPACES),
        ("permissions", PERMISSIONS),
        ("role-assignments", ASSIGNMENTS),
        ("space-roles", ROLES),
        ("groups", GROUPS),
        ("members", MEMBERS),
        ("users", USERS),
    ],
    connects: false,
    read,
};

const CONTENT: Kind = "page list";
const ANCESTORS: Kind = "ancestor list";
const RESTRICTIONS: Kind = "restriction";
const SPACES: Kind = "space list";
const PERMISSIONS: Kind = "space permission list";
const ASSIGNMENTS: Kind = "role assignment list";
const ROLES: Kind = "space role list";
const GROUPS: Kind = "group list";
const MEMBERS: Kind = "member list";
const USERS: Kind = "user list";

const CONTENT_TYPES: [&str; 8] =
    ["page", "blogpost", "folder", "whiteboard", "database", "embed", "attachment", "comment"];

fn recognises(Sample { json, file, .. }: &Sample) -> Option<Kind> {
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

fn read(reading: &mut Reading) -> Result<Vec<Batch>, ReadError> {
    let mut batch = Batch::new("confluence", "Confluence", Role::System);
    batch.members_request =
        Some("GET /wiki/rest/api/group/{}/membersByGroupId, saved as members/{}.json");
    let people = people::read(reading, &mut batch)?;
    pages::read(reading, &people, &mut batch)?;
    Ok(vec![batch])
}
