use super::ldif_syntax::normal_dn;
use crate::sources::Files;
use crate::sources::readers::test_helpers::{assert_reports, fixture_with, import, readers};
use crate::testing::real_data;
use crate::view::Snapshot;

/// A directory beside a table that gives each of `groups` an item of its own name.
fn with_items(directory: &str, more: &[(&str, &str)], groups: &str, date: &str) -> Snapshot {
    let rows: String = groups.split(' ').map(|group| format!("{group},{group}\n")).collect();
    let table = format!("group,item\n{rows}");
    let files = fixture_with(directory, &[more, &[("access.csv", &table)]].concat());
    import(&files, &[("ldap.date", date)])
}

#[test]
fn scim_groups_nest_and_absent_members_are_unknown() {
    let snapshot = with_items("scim", &[], "alumni eng hr payroll", "");
    assert_eq!(readers(&snapshot), ["alumni:", "eng: ana? cy", "hr: ana", "payroll: ana"]);
    let ana = snapshot.kb().user(snapshot.kb().find_user("ana@home.test").unwrap());
    assert_eq!((ana.email.as_deref(), &*ana.departments[0]), (Some("ana@kestrel.test"), "People"));
}

#[test]
fn a_scim_user_on_a_missing_page_may_be_deactivated() {
    let lost = [(
        "users.json",
        r#"{"schemas": ["urn:ietf:params:scim:api:messages:2.0:Error"], "status": "429"}"#,
    )];
    let snapshot = with_items("scim", &lost, "hr", "");
    assert_eq!(readers(&snapshot), ["hr: cy? u2?"]);
    assert_reports(&snapshot, "it has 1 of 3 entries");
}

#[test]
fn a_scim_status_beside_the_flag_ends_an_account() {
    for (status, expected) in [("ACTIVE", "map: rob"), ("SUSPENDED", "map:")] {
        let users = format!(
            r#"{{"schemas": ["urn:ietf:params:scim:api:messages:2.0:ListResponse"], "totalResults": 1,
                "Resources": [{{"id": "rob", "userName": "rob@x.test", "status": "{status}"}}]}}"#
        );
        let files = [("users.json", &*users), ("access.csv", "email,item\nrob@x.test,map\n")];
        assert_eq!(readers(&import(&Files::in_memory(&files), &[])), [expected]);
    }
}

#[test]
fn a_server_that_lists_every_group_as_empty_is_not_believed() {
    let groups =
        r#"{"totalResults": 1, "Resources": [{"id": "g1", "displayName": "hr", "members": []}]}"#;
    assert_eq!(
        readers(&with_items("scim", &[("groups.json", groups)], "hr", "")),
        ["hr: ana? cy?"]
    );
}

#[test]
fn ldif_membership_comes_from_every_side() {
    let snapshot = with_items("ldif", &[], "domain-users dynamic hr large news unix", "2026-03-02");
    assert_eq!(
        readers(&snapshot),
        [
            "domain-users: cy",
            "dynamic: ana? cy?",
            "hr: ana cy",
            "large: ana? cy",
            "news: ana? cy?",
            "unix: ana"
        ]
    );
    assert_eq!(snapshot.kb().user(snapshot.kb().find_user("ana").unwrap()).label(), "Ana Muñoz");
    assert_eq!(readers(&with_items("ldif", &[], "unix", "2025-12-31")), ["unix: ana di"]);
}

#[test]
fn a_damaged_ldif_entry_is_unresolved() {
    for (lines, cause) in [
        ("userAccountControl: disabled", "should be a number"),
        ("changetype: delete", "not an entry"),
        ("nsAccountLock:: %%", "not base64"),
        ("no colon", "is not `name: value`"),
    ] {
        let entry =
            format!("dn: uid=ed\nuid: ed\nmemberOf: cn=hr,ou=groups,dc=kestrel,dc=test\n{lines}");
        let snapshot = with_items("ldif", &[("more.ldif", &entry)], "hr", "2026-03-02");
        assert_eq!(readers(&snapshot), ["hr: ana cy ed?"]);
        assert_reports(&snapshot, cause);
    }
}

#[test]
fn each_servers_way_of_switching_an_account_off_is_read() {
    for (line, expected) in [
        ("inetUserStatus: Active", "hr: ana cy ed"),
        ("sambaAcctFlags: [U ]", "hr: ana cy ed"),
        ("inetUserStatus: Inactive", "hr: ana cy"),
        ("sambaAcctFlags: [DU ]", "hr: ana cy"),
        ("loginDisabled: TRUE", "hr: ana cy"),
        ("ds-pwp-account-disabled: true", "hr: ana cy"),
        ("shadowExpire: 1", "hr: ana cy"),
    ] {
        let entry =
            format!("dn: uid=ed\nuid: ed\nmemberOf: cn=hr,ou=groups,dc=kestrel,dc=test\n{line}\n");
        let snapshot = with_items("ldif", &[("more.ldif", &entry)], "hr", "2026-03-02");
        assert_eq!(readers(&snapshot), [expected], "{line}");
    }
}

#[test]
fn distinguished_names_compare_by_meaning() {
    assert_eq!(
        normal_dn(r"UID=b + CN = Mu\C3\B1oz\2c A , DC=Test"),
        normal_dn(r"cn=muñoz\, a+uid=b,dc=test")
    );
    assert_ne!(normal_dn(r"cn=a\,dc=b"), normal_dn("cn=a,dc=b"));
}

#[test]
#[ignore = "needs ../shared/data"]
fn the_examples_of_the_scim_standard_are_read() {
    let files = Files::at(&real_data("replies/scim")).unwrap();
    let snapshot = import(&files, &[]);
    assert!(snapshot.kb().import.as_ref().unwrap().skipped.is_empty());
    assert!(snapshot.kb().find_user("bjensen@example.com").is_ok());
    assert_reports(&snapshot, "it has 2 of 100 entries");
    assert_reports(&snapshot, "group cycle");
}

#[test]
fn scim_pages_may_have_a_cursor_and_no_total() {
    let page = |name: &str, active: bool, cursor: &str| {
        format!(
            r#"{{"itemsPerPage": 1, {cursor} "Resources": [{{"id": "{name}", "userName": "{name}", "active": {active}}}]}}"#
        )
    };
    let dump = r#"{"points": [{"id": "map", "payload": {"users": ["ida", "rob"]}}]}"#.to_owned();
    let files = [
        ("dump.json", dump),
        ("users.json", page("ida", true, r#""nextCursor": "x","#)),
        ("users.2.json", page("rob", false, "")),
    ];
    assert_eq!(readers(&import(&Files::in_memory(&files), &[])), ["map: ida"]);
    assert_eq!(readers(&import(&Files::in_memory(&files[..2]), &[])), ["map: ida rob?"]);
}

#[test]
fn aws_gives_members_only_through_its_identity_store() {
    let group = (
        "groups.json",
        r#"{"schemas": ["urn:ietf:params:scim:schemas:core:2.0:Group"], "id": "g1", "displayName": "hr", "members": []}"#,
    );
    assert_eq!(readers(&with_items("scim", &[group], "hr", "")), ["hr: ana? cy?"]);
    let members =
        ("g1.json", r#"{"GroupMemberships": [{"GroupId": "g1", "MemberId": {"UserId": "u3"}}]}"#);
    assert_eq!(readers(&with_items("scim", &[group, members], "hr", "")), ["hr: cy"]);
}

#[test]
fn in_active_directory_a_gid_number_is_no_membership() {
    let entries = "dn: cn=ed\nobjectClass: user\nsAMAccountName: ed\ngidNumber: 77\n\ndn: cn=labs\nobjectClass: group\ncn: labs\ngidNumber: 77\n";
    assert_eq!(
        readers(&with_items("ldif", &[("more.ldif", entries)], "labs", "2026-03-02")),
        ["labs:"]
    );
}
