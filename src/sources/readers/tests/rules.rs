//! Corners of each vendor's rule that the company's export does not reach.

use serde_json::json;

use super::{Export, check, report};

#[test]
fn a_drive_domain_grant_to_a_second_domain_of_the_organisation_is_unknown() {
    let export = Export::of_company("drive/").replacing(
        "drive/users.2.json",
        "hal@larkspur.test",
        "hal@labs.test",
    );
    check(&export.open(), "handbook: ana bo cy dee eli fay / unknown: hal");
}

#[test]
fn a_shared_drive_without_restrictions_admits_outsiders_and_non_members() {
    let export = Export::of_company("drive/").replacing("drive/drives.json", "true", "false");
    check(&export.open(), "budget: cy dee ivy\nforecast: cy dee eli\naudit-findings: cy");
    check(&export.without("drive/permissions/finance.json").open(), "budget: / unknown: others");
}

#[test]
fn a_loop_of_folders_or_pages_is_unknown() {
    let folder = |id, parent| json!({"id": id, "parents": [parent], "mimeType": "application/vnd.google-apps.folder"});
    let files =
        json!({"files": [folder("a", "b"), folder("b", "a"), {"id": "f", "parents": ["a"]}]});
    check(
        &Export::of_company("drive/").with("drive/more.json", files).open(),
        "f: / unknown: others",
    );
    let pages = Export::of_company("confluence/").replacing(
        "confluence/pages-engineering.json",
        r#""parentId": null"#,
        r#""parentId": "202""#,
    );
    check(&pages.open(), "202: / unknown: acct-bo");
}

#[test]
fn anonymous_access_to_a_space_follows_the_sites_switch() {
    let export = Export::of_company("confluence/");
    check(
        &export.clone().choosing("confluence.anonymous", "yes").open(),
        "301: acct-bo acct-cy ana dee ivy",
    );
    check(
        &export.choosing("confluence.anonymous", "no").open(),
        "301: acct-bo acct-cy ana dee ivy",
    );
}

#[test]
fn a_restricted_ancestor_binds_pages_thousands_of_levels_down() {
    let open =
        json!({"read": {"restrictions": {"user": {"results": []}, "group": {"results": []}}}});
    let page = |level: u32| json!({"id": level, "title": "Deep", "status": "current", "spaceId": 8, "parentId": if level == 1000 { 202 } else { level - 1 }, "restrictions": open});
    let pages = json!({"results": (1000..4000).rev().map(page).collect::<Vec<_>>()});
    check(
        &Export::of_company("confluence/").with("confluence/deep.json", pages).open(),
        "3999: acct-bo",
    );
}

#[test]
fn version_one_space_permissions_are_read_from_the_page() {
    let none = json!({"results": []});
    let viewers = json!([{"operation": {"operation": "read", "targetType": "space"}, "subjects": {"group": {"results": [{"name": "engineering"}]}}}]);
    let page = json!({"id": 5, "type": "page", "status": "current", "title": "Old", "ancestors": [],
        "space": {"id": 55, "key": "OLD", "permissions": viewers}, "restrictions": {"read": {"restrictions": {"user": none, "group": none}}}});
    check(
        &Export::of_company("confluence/")
            .without("confluence/space-roles.json")
            .with("confluence/old.json", page)
            .open(),
        "5: acct-bo",
    );
}

#[test]
fn in_a_slack_enterprise_public_means_the_channels_own_workspaces() {
    let user = |id, team| json!({"id": id, "team_id": team, "is_bot": false, "enterprise_user": {"teams": [team]}});
    let channel = |id, teams: &[&str]| json!({"id": id, "name": id, "created": 1, "members": [], "shared_team_ids": teams});
    let export = Export::default()
        .with("org_users.json", json!([user("A", "T1"), user("B", "T2"), user("C", "T3")]))
        .with("channels.json", json!([channel("shared", &["T1", "T2"]), channel("unsaid", &[])]))
        .with("teams/one/users.json", json!([user("A", "T1")]))
        .with("teams/one/channels.json", json!([channel("local", &[])]));
    check(&export.open(), "local: A\nshared: A B\nunsaid: / unknown: A B C");
}

#[test]
fn with_hierarchical_sharing_only_an_item_without_its_own_scope_inherits() {
    let export = Export::of_company("microsoft365/").choosing("m365.hierarchical", "yes");
    check(
        &export.open(),
        "insurance: ana bo cy dee fay hal\nwithheld: / unknown: others\nmerger: cy",
    );
    let scoped = export.replacing(
        "microsoft365/delta.2.json",
        r#""id": "insurance","#,
        r#""id": "insurance", "shared": {},"#,
    );
    check(&scoped.open(), "insurance: / unknown: others");
}

#[test]
fn without_application_roles_a_jira_licence_is_a_named_assumption() {
    let snapshot = Export::of_company("jira/").without("jira/applicationroles.json").open();
    check(&snapshot, "HR-1: ana bo cy dee fay\nENG-1: bo cy dee hal ivy");
    assert!(
        report(&snapshot).sources[0]
            .assumptions
            .iter()
            .any(|assumption| assumption.contains("licence"))
    );
}

#[test]
fn salesforce_superiors_inherit_from_a_group_only_if_it_includes_bosses() {
    let export = Export::of_company("salesforce/").replacing(
        "salesforce/Group.csv",
        r#""Regular","","false""#,
        r#""Regular","","true""#,
    );
    check(&export.open(), "00100000000000bAAA: dee fay hal");
}

#[test]
fn a_salesforce_table_may_have_a_title_and_an_unknown_level_is_named() {
    let shares = "salesforce/AccountShare.csv";
    let titled = Export::of_company("salesforce/").replacing(
        shares,
        "\"AccountId\"",
        "Account shares\n\n\"AccountId\"",
    );
    check(&titled.open(), "00100000000000bAAA: dee hal");
    let snapshot = titled.replacing(shares, r#""Read","Read""#, r#""Raed","Read""#).open();
    check(&snapshot, "00100000000000bAAA: dee / unknown: bo cy eli fay hal ivy");
    assert!(
        snapshot.problems()[0]
            .to_string()
            .starts_with("salesforce/AccountShare.csv:5: accountaccesslevel is")
    );
}

#[test]
fn a_loop_of_salesforce_roles_does_not_let_peers_in() {
    let export = Export::of_company("salesforce/").replacing(
        "salesforce/UserRole.csv",
        r#""Chief executive","""#,
        r#""Chief executive","00E000000000rep""#,
    );
    check(&export.open(), "00100000000000aAAA: eli ivy / unknown: bo cy dee fay hal");
}

#[test]
fn a_custom_salesforce_record_follows_the_parent_that_the_user_names() {
    let records = json!({"totalSize": 1, "done": true, "records": [{"attributes": {"type": "Invoice__c"}, "Id": "a0100000000000iAAA", "Account__c": "00100000000000bAAA"}]});
    let export = Export::of_company("salesforce/")
        .without("salesforce/ObjectPermissions.csv")
        .replacing("salesforce/EntityDefinition.csv", "Contact", "Invoice__c")
        .with("salesforce/Invoice__c.json", records);
    check(&export.open(), "a0100000000000iAAA: / unknown: others");
    check(
        &export.choosing("salesforce.parent.Invoice__c", "account__c").open(),
        "a0100000000000iAAA: ana dee hal",
    );
}

#[test]
fn a_drive_grant_to_an_alias_domain_is_unknown_for_the_organisation() {
    let users = json!({"users": [{"primaryEmail": "ana@a.test", "aliases": ["ana@b.test"]}]});
    let grant =
        json!({"type": "domain", "domain": "b.test", "role": "reader", "allowFileDiscovery": true});
    let files = json!({"files": [{"id": "f", "permissions": [grant]}]});
    check(
        &Export::default().with("users.json", users).with("files.json", files).open(),
        "f: / unknown: ana",
    );
}

#[test]
fn an_empty_list_of_ancestors_does_not_free_a_page_from_its_parent() {
    let open =
        json!({"read": {"restrictions": {"user": {"results": []}, "group": {"results": []}}}});
    let page = json!({"id": 203, "title": "Notes", "status": "current", "spaceId": 8, "parentId": 202, "restrictions": open});
    let export = Export::of_company("confluence/").with("confluence/more.json", page);
    check(&export.open(), "203: acct-bo");
    let withheld = export.with("confluence/ancestors/203.json", json!({"results": []}));
    check(&withheld.open(), "203: / unknown: acct-bo acct-cy ana dee");
}

#[test]
fn a_slack_workspace_does_not_take_in_colleagues_and_partners_that_it_only_lists() {
    let user = |id, team| json!({"id": id, "team_id": team, "is_bot": false, "enterprise_user": {"teams": [team]}});
    let partner = json!({"id": "P", "team_id": "TP", "is_bot": false});
    let channel = |id, teams: &[&str]| json!([{"id": id, "name": id, "created": 1, "members": [], "shared_team_ids": teams}]);
    let everybody = json!([user("A", "T1"), user("B", "T1"), user("C", "T2"), partner]);
    let export = Export::default()
        .with("users.json", &everybody)
        .with("channels.json", channel("shared", &["T2", "TP"]))
        .with("teams/one/users.json", &everybody)
        .with("teams/one/channels.json", channel("local", &[]));
    check(&export.open(), "local: A B\nshared: C");
}

#[test]
fn a_jira_subtask_keeps_a_level_that_its_parent_lacks() {
    let fields = json!({"summary": "Sub", "security": {"id": "21"}, "reporter": null, "customfield_100": null,
        "issuetype": {"subtask": true}, "parent": {"key": "HR-1"}});
    let export =
        Export::of_company("jira/").with("jira/sub.json", json!({"key": "HR-6", "fields": fields}));
    check(&export.open(), "HR-6: ana dee");
}

#[test]
fn a_jira_app_needs_no_licence_and_a_customer_reads_no_internal_note() {
    let notes = json!({"startAt": 0, "total": 1, "comments": [{"id": 9, "jsdPublic": false}]});
    let export = Export::of_company("jira/").with("jira/comments/PUB-1.json", notes).replacing(
        "jira/users.json",
        r#""jira-fay", "accountType": "atlassian""#,
        r#""jira-fay", "accountType": "app""#,
    );
    check(&export.open(), "HR-1: ana bo cy dee fay\nPUB-1/9: ana bo cy dee fay hal");
}

#[test]
fn a_salesforce_view_all_column_that_was_not_exported_is_unknown() {
    let export = Export::of_company("salesforce/").replacing(
        "salesforce/ObjectPermissions.csv",
        "PermissionsViewAllRecords",
        "PermissionsEdit",
    );
    check(&export.open(), "00600000000000bAAA: dee hal / unknown: bo cy eli fay ivy");
}

#[test]
fn salesforce_columns_may_be_spelt_with_spaces() {
    let export = Export::of_company("salesforce/")
        .replacing("salesforce/User.csv", "IsActive", "Is Active")
        .replacing("salesforce/AccountShare.csv", "UserOrGroupId", "User Or Group ID");
    check(&export.open(), "00100000000000aAAA: dee eli fay ivy");
}
