use super::*;

const SET: &str = "reports/google";

fn with(files: &[(&str, &str)]) -> Snapshot {
    open(&fixture_with(SET, files))
}

#[test]
fn wide_lists_reach_the_drive_reader_with_their_lines() {
    let snapshot = open(&fixture(SET));
    assert_eq!(readers_of(&snapshot, "salaries"), "ines omar");
    assert_eq!(readers_of(&snapshot, "roadmap"), "ines omar");
    assert_eq!(readers_of(&snapshot, "notes"), "omar");
    let notes = snapshot.kb().docs.iter().find(|doc| doc.id == "notes").unwrap();
    assert_eq!(notes.origin.to_string(), "files.csv:4");
    assert_eq!(gaps(&snapshot), [""; 0]);
}

#[test]
fn one_to_a_row_and_json_say_the_same() {
    let rows = "Owner,id,name,permission.type,permission.role,permission.emailAddress
ines@heron.test,x,X,user,owner,ines@heron.test
ines@heron.test,x,X,user,reader,omar@heron.test
";
    let json = r#"Owner,JSON
ines@heron.test,"{""id"":""x"",""permissions"":[{""type"":""user"",""role"":""owner"",""emailAddress"":""ines@heron.test""},{""type"":""user"",""role"":""reader"",""emailAddress"":""omar@heron.test""}]}"
"#;
    let capitals = rows.replace("permission.type", "Permission.Type");
    for list in [rows, json, &capitals] {
        assert_eq!(readers(&with(&[("files.csv", list)])), ["x: ines omar"]);
    }
}

#[test]
fn fewer_permissions_than_counted_leave_the_rest_unknown_and_name_gams_command() {
    let list =
        "Owner,id,name,permissions,permissions.0.type,permissions.0.role,permissions.0.emailAddress
ines@heron.test,x,X,3,user,owner,ines@heron.test
";
    let snapshot = with(&[("files.csv", list)]);
    assert_eq!(readers(&snapshot), ["x: ines omar?"]);
    assert_gap(&snapshot, "print filelist");
}

#[test]
fn a_shared_drives_members_read_its_files() {
    let files = "Owner,id,name,mimeType,driveId,parents.0.id,hasAugmentedPermissions\nomar@heron.test,x,X,text/plain,0AD,0AD,False\n";
    let access = "User,id,name,permission.type,permission.role,permission.emailAddress\nines@heron.test,0AD,Ops,user,organizer,omar@heron.test\n";
    assert_eq!(readers(&with(&[("files.csv", files), ("acls.csv", access)])), ["x: omar"]);
}

#[test]
fn the_admin_consoles_downloads_give_users_and_members() {
    let users = "First Name [Required],Last Name [Required],Email Address [Required],Status [READ ONLY],Org Unit Path [Required]
Inès,Moreau,ines@heron.test,Active,/
Omar,Haddad,omar@heron.test,Suspended,/
Uma,Rao,uma@heron.test,Active,/
";
    let members = "Group Email [Required],Member Email,Member Name,Member Role,Member Type\npay@heron.test,uma@heron.test,Uma,MEMBER,USER\n";
    let snapshot = with(&[("users.csv", users), ("members.csv", members)]);
    assert_eq!(readers_of(&snapshot, "salaries"), "ines uma");
    assert_eq!(readers_of(&snapshot, "roadmap"), "ines uma");
}

#[test]
fn a_shared_drive_with_no_listed_file_is_a_gap_that_its_own_command_closes() {
    let drives = (
        "drives.csv",
        "User,id,name,createdTime,restrictions.driveMembersOnly\nines@heron.test,0AD,Ops,2025-01-01T00:00:00Z,False\n",
    );
    let organizers = (
        "organizers.csv",
        "id,name,organizers,createdTime\n0AD,Ops,omar@heron.test,2025-01-01T00:00:00Z\n",
    );
    let access = (
        "acls.csv",
        "User,id,name,permission.type,permission.role,permission.emailAddress\nines@heron.test,0AD,Ops,user,organizer,omar@heron.test\n",
    );
    let files = |rest: &str| {
        format!(
            "Owner,id,name,mimeType,driveId,parents.0.id,hasAugmentedPermissions\nomar@heron.test,x,X,text/plain,0AD,0AD,{rest}\n"
        )
    };
    let unlisted = with(&[drives, access]);
    assert_gap(&unlisted, "There is no file of Ops.");
    assert_gap(&unlisted, "select shareddriveid");
    assert_gap(&with(&[drives, access, ("drive-files.csv", &files(""))]), "select shareddriveid");
    assert_eq!(
        gaps(&with(&[drives, access, organizers, ("drive-files.csv", &files("False"))])),
        [""; 0]
    );
    let bare = "User,id,name,createdTime\nines@heron.test,0AD,Ops,2025-01-01T00:00:00Z\n";
    assert_gap(&with(&[("drives.csv", bare)]), "There is no file of Ops.");
}

#[test]
fn json_between_other_quotes_opens() {
    let list = r#"Owner,JSON
ines@heron.test,'{"id": "x", "name": "Omar''s", "permissions": [{"type": "user", "role": "owner", "emailAddress": "ines@heron.test"}]}'
"#;
    let snapshot = with(&[("files.csv", list)]);
    assert_eq!(readers(&snapshot), ["x: ines"]);
    assert_eq!(snapshot.kb().docs[0].label(), "Omar's");
    assert_gap(&snapshot, "There is no file of omar@heron.test.");
}
