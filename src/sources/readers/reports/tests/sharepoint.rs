use super::*;

const SET: &str = "reports/microsoft";
const HEADER: &str = "Resource Path,Item Type,Permission,User Name,User Email,User Or Group Type,Link ID,Link Type,AccessViaLinkID";

fn with(name: &str, text: &str) -> Snapshot {
    open(&fixture_with(SET, &[(name, text)]))
}

#[test]
fn a_sharing_report_joins_entras_users_and_members() {
    let snapshot = open(&fixture(SET));
    assert_eq!(readers_of(&snapshot, "Handbook.pdf"), "ines omar");
    assert_eq!(readers_of(&snapshot, "Salaries.xlsx"), "ines");
    assert_eq!(readers_of(&snapshot, "Offsite.pptx"), "omar wen");
    assert_eq!(writers_of(&snapshot, "Salaries.xlsx").unwrap(), ["group:entra:Pay_Team"]);
    assert_eq!(gaps(&snapshot), [""; 0]);
}

#[test]
fn alone_it_names_the_next_downloads() {
    let text = fixture(SET).get("sharing.csv").unwrap().text().unwrap();
    let snapshot = open_texts(&[("sharing.csv", &text)]);
    assert_eq!(readers_of(&snapshot, "Salaries.xlsx"), "ines? omar? wen?");
    assert_gap(&snapshot, "Download users");
    assert_gap(&snapshot, "Download members");
}

#[test]
fn a_level_that_a_site_made_is_unknown_until_it_is_explained() {
    let text = format!("{HEADER}\nsites/a/x,txt,Auditor,Omar,omar@heron.test,Internal,,,\n");
    let files = fixture_with(SET, &[("sharing.csv", &text)]);
    assert_eq!(readers_of(&open(&files), "a/x"), "omar?");
    assert_eq!(readers_of(&import(&files, &[("level#Auditor", "read")]), "a/x"), "omar");
}

#[test]
fn a_groups_owners_are_not_its_members() {
    let row = "sites/a/x,txt,Read,Pay Team Owners,pay@heron.test,SecurityGroup,,,";
    let groups = "id,displayName,groupType,mail\ng-1,Pay Team,Microsoft 365,pay@heron.test\n";
    let files = [("sharing.csv", &*format!("{HEADER}\n{row}\n")), ("exportGroup.csv", groups)];
    assert_eq!(readers_of(&open(&fixture_with(SET, &files)), "a/x"), "ines? omar? wen?");
}

#[test]
fn two_reports_that_differ_agree_only_on_what_both_allow() {
    let row = "sites/people,Web,Read,Omar,omar@heron.test,Internal,,,";
    let snapshot = with("older.csv", &format!("{HEADER}\n{row}\n"));
    assert_eq!(readers_of(&snapshot, "sites/people"), "ines? omar?");
    assert_gap(&snapshot, "Keep the newer report");
}

#[test]
fn a_strange_column_touches_only_its_rows() {
    let rows = "sites/a/x,txt,Read,O,omar@heron.test,Internal,,,,revoked\nsites/a/y,txt,Read,O,omar@heron.test,Internal,,,,\n";
    let snapshot = with("sharing.csv", &format!("{HEADER},Outcome\n{rows}"));
    assert!(readers_of(&snapshot, "a/x").contains("omar?"));
    assert_eq!(readers_of(&snapshot, "a/y"), "omar");
    assert_gap(&snapshot, "\"Outcome\"");
}

#[test]
fn the_pnp_report_has_full_names_site_admins_and_inheritance() {
    let snapshot = with(
        "sharing.csv",
        "Object,Title,URL,HasUniquePermissions,Users,Type,Permissions,GrantedThrough
Site Collection,Ops,https://h.test/sites/ops,TRUE,Inès Moreau,Site Collection Administrators,Site Owner,Direct Permissions
Site,Ops,https://h.test/sites/ops,True,\"Omar Haddad,System Account\",SharePointGroup,Edit,SharePoint Group: Ops Members
List,Docs,https://h.test/sites/ops/Docs,False,,,,
Folder,Bids,https://h.test/sites/ops/Docs/Bids,True,Wen Li,User,\"Lesen,Beschränkter Zugriff\",Direct Permissions
",
    );
    assert_eq!(readers_of(&snapshot, "ops/Docs"), "ines omar");
    assert_eq!(readers_of(&snapshot, "Bids"), "ines wen");
}

#[test]
fn the_pnp_audit_lends_a_sites_groups_to_its_items_and_to_no_other_site() {
    let snapshot = with(
        "sharing.csv",
        "SiteUrl,SiteTitle,Type,SensitivityLabel,RelativeUrl,ListTitle,MemberType,MemberName,MemberLoginName,ParentGroup,Roles
https://h.test/sites/a,A,File,,/sites/a/D/x,D,Group,Readers,Readers,Readers,Read
https://h.test/sites/a,A,Site,,,,GroupMember,Omar,i:0#.f|membership|omar@heron.test,Readers,Read
https://h.test/sites/b,B,File,,/sites/b/D/y,D,Group,Readers,Readers,Readers,Read
https://h.test/sites/b,B,File,,/sites/b/D/z,D,User,Alle,c:0-.f|rolemanager|spo-grid-all-users/t,NA,Read
",
    );
    assert_eq!(readers_of(&snapshot, "D/x"), "omar");
    assert_eq!(readers_of(&snapshot, "D/y"), "ines? omar? wen?");
    assert_eq!(readers_of(&snapshot, "D/z"), "ines omar");
}
