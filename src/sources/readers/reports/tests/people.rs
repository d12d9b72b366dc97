use super::*;

const FOLDERS: (&str, &str) = ("folders.csv", "Folder,Group,Permission\nPay,Payroll,Read\n");

#[test]
fn oktas_statuses_decide_who_reads() {
    let users = "User Id,Status,Login,Primary Email
00u1,ACTIVE,ines@heron.test,ines@heron.test
00u2,DEPROVISIONED,omar@heron.test,omar@heron.test
00u3,PASSWORD_EXPIRED,tove@heron.test,tove@heron.test
00u4,LIMBO,uma@heron.test,uma@heron.test
";
    let rows =
        ["ines", "omar", "tove", "uma"].map(|it| format!("Payroll,{it}@heron.test,Direct\n"));
    let members = format!("group.name,user.login,Group membership type\n{}", rows.concat());
    let snapshot = open_texts(&[FOLDERS, ("okta.csv", users), ("report.csv", &members)]);
    assert_eq!(readers(&snapshot), ["Pay: ines tove uma?"]);
}

#[test]
fn two_lists_of_one_group_agree_only_on_who_is_in_both() {
    let old = ("old.csv", "Group,Member\nPayroll,ines@heron.test\nPayroll,omar@heron.test\n");
    let new = ("new.csv", "Group,Member\nPayroll,ines@heron.test\n");
    assert_eq!(readers(&open_texts(&[FOLDERS, old, new])), ["Pay: ines omar?"]);
}

#[test]
fn a_member_list_whose_name_has_no_group_is_a_gap() {
    let list = "id,userPrincipalName,displayName,objectType\nu-2,omar@heron.test,Omar,user\n";
    let snapshot =
        open(&fixture_with("reports/microsoft", &[("exportGroupMembers_2026-3-2.csv", list)]));
    assert_gap(&snapshot, "Rename it");
    assert_eq!(readers_of(&snapshot, "Salaries.xlsx"), "ines");
}

#[test]
fn member_lists_join_accounts_by_address() {
    let slack = "username,email,status,billing-active,has-2fa,has-sso,userid,fullname,displayname,expiration-timestamp\nomar,omar@heron.test,Member,1,1,0,U02,Omar Haddad,omar,\n";
    let atlassian = "User id,User name,email,User status,Added to org,Org role\n5b10,Omar Haddad,omar@heron.test,Active,2 Mar 2026,\n";
    let files = [
        (
            "slack/users.json",
            r#"[{"id": "U02", "name": "omar", "team_id": "T1", "deleted": false, "profile": {}}]"#,
        ),
        (
            "slack/channels.json",
            r#"[{"id": "C1", "name": "general", "is_general": true, "members": ["U02"]}]"#,
        ),
        ("slack-members.csv", slack),
        ("export-users.csv", atlassian),
    ];
    let snapshot = open(&fixture_with("reports/microsoft", &files));
    let find = |name| snapshot.kb().find_user(name).unwrap();
    assert_eq!([find("U02"), find("5b10")], [find("omar@heron.test"); 2]);
}

#[test]
fn a_member_is_found_under_their_domain_and_one_whom_no_list_has_is_a_gap() {
    let members = "Group,Member\nPay Team,HERON\\ines\nTemps,HERON\\omr\n";
    let snapshot = open(&fixture_with("reports/windows", &[("ad-members.csv", members)]));
    assert_eq!(readers_of(&snapshot, "Pay"), "ines");
    assert_gap(&snapshot, "omr");
}

#[test]
fn a_groups_name_may_stand_anywhere_in_its_files_name() {
    let list = "id,userPrincipalName,displayName,objectType\nu-2,omar@heron.test,Omar,user\n";
    let folders = ("folders.csv", "Folder,Group,Permission\nPay,Temps,Read\n");
    let others = ("members.csv", "Group,Member\nOthers,\n");
    for name in [
        "exportGroupMembers_2026-3-2 (2) Temps.csv",
        "Temps exportGroupMembers_2026-3-2.csv",
        "GroupMembers_2026-3-2_Temps - Copy.csv",
    ] {
        assert_eq!(readers(&open_texts(&[folders, others, (name, list)])), ["Pay: omar"], "{name}");
    }
}
