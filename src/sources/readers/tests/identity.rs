//! One person, many accounts.

use serde_json::json;

use super::{Export, check, report};
use crate::sources::import::mapping;

fn slack(users: serde_json::Value, members: &[&str]) -> Export {
    let channels = json!([{"id": "C1", "name": "pay", "created": 1, "members": members}]);
    Export::of_company("drive/").with("slack/users.json", users).with("slack/groups.json", channels)
}

fn user(id: &str, email: &str, deleted: bool) -> serde_json::Value {
    json!({"id": id, "real_name": "Ana Duarte", "deleted": deleted, "profile": {"email": email}})
}

#[test]
fn a_name_suggests_and_never_joins() {
    let company = Export::of_company("").open();
    let unmatched: Vec<_> = report(&company)
        .unmatched
        .iter()
        .map(|lone| (&*lone.account, &*lone.suggestions[0].value))
        .collect();
    assert_eq!(
        unmatched,
        [("slack:U0CY", "cy@larkspur.test"), ("confluence:acct-bo", "bo@larkspur.test")]
    );

    let joined = Export::of_company("")
        .joining("slack:U0CY", Some("CY@larkspur.test"))
        .joining("confluence:acct-bo", Some("jira:jira-bo"))
        .open();
    check(&joined, "C0PAY: ana cy\n202: bo");
    assert!(report(&joined).unmatched.is_empty());
    assert_eq!(joined.kb().find_user("U0CY"), joined.kb().find_user("cy@larkspur.test"));
}

#[test]
fn the_user_can_keep_apart_accounts_that_share_an_address() {
    let snapshot = slack(json!([user("U1", "ana@larkspur.test", false)]), &["U1"])
        .joining("slack:U1", None)
        .open();
    check(&snapshot, "C1: U1\nold-review: ana");
}

#[test]
fn an_address_that_two_live_accounts_share_joins_neither() {
    let users =
        json!([user("U1", "ana@larkspur.test", false), user("U2", "ana@larkspur.test", false)]);
    let snapshot = slack(users, &["U2"]).open();
    check(&snapshot, "C1: U2\nold-review: ana");
    assert!(snapshot.problems().is_empty());
}

#[test]
fn a_dead_account_lends_nothing_to_its_owners_new_one() {
    for old_address in ["ana@larkspur.test", "ana.duarte@larkspur.test"] {
        let users =
            json!([user("OLD", old_address, true), user("NEW", "ana@larkspur.test", false)]);
        check(&slack(users.clone(), &["OLD"]).open(), "C1:");
        check(&slack(users, &["NEW"]).open(), "C1: ana");
    }
}

#[test]
fn an_address_at_the_domain_is_not_a_google_account() {
    let snapshot = slack(json!([user("U1", "temp@larkspur.test", false)]), &["U1"]).open();
    check(&snapshot, "handbook: ana bo cy dee eli fay hal");
}

#[test]
fn groups_and_items_of_different_sources_stay_apart() {
    let channels = json!([
        {"id": "hr@larkspur.test", "name": "hr", "created": 1, "members": ["U1"]},
        {"id": "old-review", "name": "old", "created": 1, "members": ["U1"]},
    ]);
    let snapshot = slack(json!([user("U1", "bo@larkspur.test", false)]), &[])
        .with("slack/groups.json", channels)
        .open();
    check(&snapshot, "pay-bands: ana dee fay\nold-review: ana\nslack:old-review: bo");
}

#[test]
fn a_source_without_people_borrows_them_with_their_deactivations() {
    let note = |allow: &str| format!("---\nallow: [{allow}]\n---\nText");
    let export = slack(json!([user("U1", "gus@larkspur.test", false)]), &["U1"])
        .with("notes/eng.md", note("eng@larkspur.test"))
        .with("notes/other.md", note("strangers"));
    check(&export.open(), "notes/eng.md: bo hal\nnotes/other.md: / unknown: others\nC1: gus");
}

#[test]
fn a_mapping_is_saved_merged_and_versioned() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("choices.json");
    mapping::save(&Export::default().joining("slack:U1", None).mapping, &path).unwrap();
    mapping::save(&Export::default().choosing("a.b", "c").mapping, &path).unwrap();
    assert_eq!(
        mapping::load(&path).unwrap(),
        Export::default().joining("slack:U1", None).choosing("a.b", "c").mapping
    );

    std::fs::write(&path, r#"{"mapping_format": 2, "rules": []}"#).unwrap();
    assert!(mapping::load(&path).unwrap_err().message.contains("format 2"));
    assert!(mapping::save(&Export::default().mapping, &path).is_err());
}
