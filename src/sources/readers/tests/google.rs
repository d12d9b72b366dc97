//! Google Drive, on an export that is complete until a test changes it.

use serde_json::{Value, json};

use super::{Export, assert_gap, check, gaps};

pub fn person(name: &str, role: &str) -> Value {
    json!({"type": "user", "role": role, "emailAddress": format!("{name}@fen.test")})
}

pub fn listing(permissions: Value) -> Value {
    json!({"kind": "drive#fileList", "files": [{"id": "map", "permissions": permissions}]})
}

/// Ida owns `map`, and Rob has no files.
pub fn export(more: &[Value]) -> Export {
    let user = |name: &str| json!({"primaryEmail": format!("{name}@fen.test"), "suspended": false});
    Export::default()
        .with("users.json", json!({"users": [user("ida"), user("rob")]}))
        .with("files/ida.json", listing([&[person("ida", "owner")], more].concat().into()))
        .with("files/rob@fen.test.json", json!({"kind": "drive#fileList", "files": []}))
}

#[test]
fn copies_that_differ_leave_only_the_difference_unresolved() {
    let own = listing(json!([person("ida", "owner")]));
    let shared = export(&[person("rob", "reader")]);
    for (name, older) in [
        ("files/rob@fen.test.json", own),
        ("permissions/map.json", json!({"permissions": [person("ida", "owner")]})),
    ] {
        let snapshot = shared.clone().with(name, older).open();
        check(&snapshot, "map: ida / unknown: rob");
        assert_gap(&snapshot, "two copies of its permissions differ");
    }
    let reordered = listing(json!([person("rob", "reader"), person("ida", "owner")]));
    assert_eq!(gaps(&shared.with("files/rob@fen.test.json", reordered).open()), "");
}

#[test]
fn a_published_view_is_read_by_its_audience() {
    let published = json!({"type": "domain", "domain": "fen.test", "role": "publishedReader", "view": "published"});
    check(&export(&[published]).open(), "map: ida / by link: rob");
}

#[test]
fn membership_of_a_shared_drive_outlasts_a_temporary_role() {
    let mut temporary = person("rob", "writer");
    temporary["expirationTime"] = "2020-01-01T00:00:00Z".into();
    check(&export(&[temporary.clone()]).open(), "map: ida");
    temporary["permissionDetails"] = json!([{"permissionType": "file", "role": "writer"}, {"permissionType": "member", "role": "reader", "inherited": true}]);
    check(&export(&[temporary]).open(), "map: ida rob");
}

#[test]
fn a_listed_domain_without_users_is_not_another_companys() {
    let export = export(&[
        json!({"type": "domain", "domain": "moor.test", "role": "reader", "allowFileDiscovery": true}),
    ]);
    check(&export.open(), "map: * ida");
    let domains = json!({"domains": [{"domainName": "fen.test", "domainAliases": [{"domainAliasName": "moor.test"}]}]});
    check(&export.with("domains.json", domains).open(), "map: ida / unknown: rob");
}

#[test]
fn every_user_needs_a_list_of_files() {
    assert_gap(
        &export(&[]).without("files/rob@fen.test.json").open(),
        "saved as files/rob@fen.test.json",
    );
}

#[test]
fn a_user_whose_name_ends_in_a_number_is_not_a_page() {
    let user = |name: &str| json!({"primaryEmail": format!("{name}@fen.test"), "suspended": false});
    let page =
        |next: Option<&str>| json!({"kind": "drive#fileList", "nextPageToken": next, "files": []});
    let export = Export::default()
        .with("users.json", json!({"users": [user("jo1"), user("jo2")]}))
        .with("files/jo1.json", page(Some("t")))
        .with("files/jo2.json", page(None));
    assert_gap(&export.open(), "cut short");
    assert_eq!(gaps(&export.with("files/jo1.2.json", page(None)).open()), "");
}

#[test]
fn without_a_shared_drives_restrictions_only_its_own_members_are_sure() {
    let export = Export::of_company("drive/").without("drive/drives.json");
    check(&export.open(), "budget: cy dee / unknown: ivy\nforecast: cy dee / unknown: eli");
}
