//! Confluence and Jira, on exports that are complete until a test changes them.

use serde_json::{Value, json};

use super::{Export, assert_gap, check, gaps};

pub fn naming(operation: &str, users: &[&str]) -> Value {
    let users: Vec<_> = users.iter().map(|id| json!({"accountId": id})).collect();
    json!({"operation": operation, "restrictions": {"user": {"results": users}, "group": {"results": []}}})
}

pub fn may(operation: &str, target: &str, kind: &str, id: &str) -> Value {
    json!({"principal": {"type": kind, "id": id}, "operation": {"key": operation, "targetType": target}})
}

/// Ida and Rob have a licence, Una has none, and Gil is a guest.
pub fn wiki(permissions: Value, readers: &[&str], editors: &[&str]) -> Export {
    let licence = json!([{"operation": "use", "targetType": "application"}]);
    let licensed = |id| json!({"accountId": id, "operations": licence});
    let others =
        json!([{"accountId": "una", "operations": []}, {"accountId": "gil", "isGuest": true}]);
    let group = |id| json!({"type": "group", "id": id});
    let restrictions =
        json!({"read": naming("read", readers), "update": naming("update", editors)});
    let page = json!({"id": 1, "type": "page", "title": "Map", "space": {"id": 7}, "ancestors": [], "restrictions": restrictions});
    Export::default()
        .with("groups.json", json!({"results": [group("staff"), group("others")]}))
        .with("members/staff.json", json!({"results": [licensed("ida"), licensed("rob")]}))
        .with("members/others.json", json!({"results": others}))
        .with("permissions/7.json", json!({"results": permissions}))
        .with("pages.json", json!({"results": [page]}))
}

fn staff_view() -> Value {
    json!([may("read", "space", "group", "staff")])
}

#[test]
fn a_grant_needs_a_licence_and_anonymous_access_does_not() {
    let named = json!(["ida", "una", "stray"].map(|id| may("read", "space", "user", id)));
    let snapshot = wiki(named, &[], &[]).open();
    check(&snapshot, "1: ida");
    assert_eq!(gaps(&snapshot), "");
    let anonymous = wiki(json!([may("read", "space", "role", "ANONYMOUS_USERS")]), &[], &[]);
    check(&anonymous.choosing("confluence.anonymous", "no").open(), "1: gil ida rob una");
    let desk =
        json!([{"operation": {"key": "read", "targetType": "space"}, "unlicensedAccess": true}]);
    check(&wiki(desk, &[], &[]).open(), "1: ida rob una / unknown: gil");
}

#[test]
fn a_fetched_restriction_and_an_inline_one_that_differ_are_rivals() {
    let export = wiki(staff_view(), &["ida", "rob"], &[]);
    let fetched = |users| export.clone().with("restrictions/1.json", naming("read", users)).open();
    assert_eq!(gaps(&fetched(&["rob", "ida"])), "");
    check(&fetched(&["ida"]), "1: ida / unknown: rob");
    assert_gap(&fetched(&[]), "two copies of a restriction differ");
}

#[test]
fn an_editor_who_is_no_reader_is_unresolved() {
    check(&wiki(staff_view(), &["ida"], &["rob"]).open(), "1: ida / unknown: rob");
    assert_eq!(gaps(&wiki(staff_view(), &["ida"], &["ida"]).open()), "");
}

#[test]
fn a_full_page_with_a_total_of_zero_is_not_whole() {
    let page = json!({"results": [{"accountId": "ida"}], "limit": 1, "size": 1, "totalSize": 0});
    assert_gap(&wiki(staff_view(), &[], &[]).with("members/staff.json", page).open(), "cut short");
}

/// Ida is an agent, Rob has a licence, and Cal and Dot are customers. Cal raised the one issue.
pub fn tracker(project: Value, grants: Value, more: Value) -> Export {
    let user = |id, kind| json!({"accountId": id, "accountType": kind, "active": true});
    let staff = [user("ida", "atlassian"), user("rob", "atlassian")];
    let comments = json!([{"id": 1, "jsdPublic": true}, {"id": 2, "jsdPublic": false}]);
    let mut fields = json!({"project": project, "security": null, "reporter": {"accountId": "cal"}, "comment": {"comments": comments}});
    fields.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    let names = json!({"customfield_1": "Request participants", "customfield_2": "Organizations"});
    Export::default()
        .with(
            "users.json",
            json!([staff[0], staff[1], user("cal", "customer"), user("dot", "customer")]),
        )
        .with("applicationroles.json", json!([{"key": "jira", "groups": ["staff"]}]))
        .with("members/staff.json", json!({"values": staff}))
        .with("roles/IT/5.json", json!({"id": 5, "actors": [{"actorUser": {"accountId": "ida"}}]}))
        .with("schemes/IT.json", json!({"permissions": grants}))
        .with(
            "issues/IT.json",
            json!({"names": names, "issues": [{"key": "IT-1", "fields": fields}]}),
        )
}

pub fn holds(permission: &str, kind: &str, parameter: &str) -> Value {
    json!({"permission": permission, "holder": {"type": kind, "parameter": parameter}})
}

#[test]
fn customers_read_their_own_and_shared_requests_with_public_comments() {
    let grants = json!([
        holds("BROWSE_PROJECTS", "projectRole", "5"),
        holds("BROWSE_PROJECTS", "sd.customer.portal.only", "")
    ]);
    let desk =
        |more| tracker(json!({"key": "IT", "simplified": false}), grants.clone(), more).open();
    let snapshot = desk(json!({"customfield_1": [{"accountId": "rob"}], "customfield_2": []}));
    check(&snapshot, "IT-1: cal ida rob\nIT-1/1: cal ida rob\nIT-1/2: ida");
    assert_eq!(gaps(&snapshot), "");
    check(&desk(json!({})), "IT-1: cal ida / unknown: dot");
    check(
        &desk(json!({"customfield_1": [], "customfield_2": [{"id": "4"}]})),
        "IT-1: cal ida / unknown: dot",
    );
}

#[test]
fn a_team_managed_issue_may_be_restricted_to_roles() {
    let grants = json!([holds("BROWSE_PROJECTS", "group", "staff")]);
    let team =
        |more| tracker(json!({"key": "IT", "simplified": true}), grants.clone(), more).open();
    let restricted = |roles| team(json!({"issuerestriction": {"issuerestrictions": roles}}));
    check(&restricted(json!({})), "IT-1: ida rob");
    check(
        &restricted(json!({"projectrole": [{"restrictionValue": "5"}]})),
        "IT-1: ida / unknown: rob",
    );
    check(&restricted(json!({"other": [1]})), "IT-1: / unknown: ida rob");
    check(&team(json!({})), "IT-1: / unknown: ida rob");
}
