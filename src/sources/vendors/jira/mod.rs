//! Jira Cloud: the project's Browse permission, then the issue's security level, then a comment's
//! visibility.

mod holders;
mod issues;
mod people;
mod projects;

use super::{Batch, Kind, Reader, Reading, Role, Sample};
use crate::sources::ReadError;

pub const READER: Reader = Reader {
    recognises,
    by_name: &[
        ("issues", ISSUES),
        ("comments", COMMENTS),
        ("projects", PROJECTS),
        ("schemes", SCHEME),
        ("roles", ROLE),
        ("security", SECURITY),
        ("users", USERS),
        ("members", MEMBERS),
        ("applicationroles", PRODUCTS),
    ],
    connects: false,
    read,
};

const ISSUES: Kind = "issue list";
const COMMENTS: Kind = "comment list";
const PROJECTS: Kind = "project list";
const SCHEME: Kind = "permission scheme";
const ALL_SCHEMES: Kind = "permission scheme list";
const ROLE: Kind = "project role";
const SECURITY: Kind = "security level member list";
const USERS: Kind = "user list";
const MEMBERS: Kind = "member list";
const PRODUCTS: Kind = "application role list";
const DIRECTIONS: Kind = "index";

fn recognises(Sample { json, text, .. }: &Sample) -> Option<Kind> {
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

fn read(reading: &mut Reading) -> Result<Vec<Batch>, ReadError> {
    let mut batch = Batch::new("jira", "Jira", Role::System);
    batch.members_request =
        Some("GET /rest/api/3/group/member?includeInactiveUsers=true&groupname={}");
    for file in reading.files_of(DIRECTIONS) {
        reading.skip(
            file,
            "it only says which Jira roles or security levels exist; fetch the members of each",
        );
    }
    let projects = projects::Projects::read(reading)?;
    let people = people::read(reading, projects.group_names(), &mut batch)?;
    issues::read(reading, projects, &people, &mut batch)?;
    Ok(vec![batch])
}

/// The value of a parameter in a reply's own address.
fn parameter(head: &super::reply::Head, name: &str) -> Option<crate::model::Name> {
    let address = url::Url::parse(head["self"].as_str()?).ok()?;
    address.query_pairs().find(|(key, _)| key == name).map(|(_, value)| crate::model::name(&value))
}
