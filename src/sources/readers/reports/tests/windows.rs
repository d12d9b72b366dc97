use super::*;

const SET: &str = "reports/windows";
const END: &str = "\nSuccessfully processed 1 files; Failed processing 0 files\n";
const HEADER: &str = "Path,IdentityReference,FileSystemRights,AccessControlType,IsInherited";

fn share(text: &str) -> Snapshot {
    open(&fixture_with(SET, &[("share.txt", text)]))
}

#[test]
fn an_items_own_allow_comes_before_an_inherited_deny() {
    let snapshot = open(&fixture(SET));
    assert_eq!(readers_of(&snapshot, "Team Share"), "ines omar");
    assert_eq!(readers_of(&snapshot, "Pay"), "ines");
    assert_eq!(readers_of(&snapshot, "March.xlsx"), "ines omar");
    assert_eq!(gaps(&snapshot), [""; 0]);
}

#[test]
fn each_spelling_of_an_entry_gives_its_readers() {
    for (entries, expected) in [
        (r"HERON\OMAR:(GR,GE)", "omar"),
        (r"HERON\omar:(W)", ""),
        (r"HERON\Power Users:(R)", "ines? omar?"),
        (r"HERON\Nearly Everyone:(R)", "ines? omar?"),
        (r"Everyone:(R)", "ines omar"),
        (r"HERON\omar:(OI)(CI)(IO)(F)", ""),
        (r"PARTNER\omar:(F)|HERON\ines:(RD,S)", r"PARTNER\omar ines"),
        (r"HERON\omar:(N)|Jeder:(F)", "ines"),
        (r"HERON\omar:(DENY)(W)|HERON\Dom„nen-Benutzer:(RX)", "ines omar"),
        (r"HERON\omar:(I)(RX)|HERON\Temps:(I)(DENY)(RX)", "omar"),
        (r"NT-AUTORITÄT\Authentifizierte Benutzer:(M)", "ines omar"),
        (r"*S-1-5-21-1-2-3-1101:(R)", "ines"),
        (r"HERON\Auditors:(DENY)(R)|Everyone:(R)", "ines? omar?"),
        ("HERON\\Pay Te\nam:(OI)(C\nI)(M)", "ines omar"),
    ] {
        let listing = format!("E:\\My x {}\n{END}", entries.replace('|', "\n        "));
        assert_eq!(readers_of(&share(&listing), "My x"), expected, "{entries}");
    }
}

#[test]
fn a_listing_that_stops_early_or_was_refused_is_unknown_there() {
    assert_eq!(readers_of(&share("E:\\x Everyone:(I)(R)\n"), "x"), "ines? omar?");
    let refused = share(
        "E:\\x Everyone:(R)\n\nE:\\y: Access is denied.\nSuccessfully processed 1 files; Failed processing 1 files\n",
    );
    assert_eq!(readers(&refused), [r"E:\x: ines omar", r"E:\y: ines? omar?"]);
}

#[test]
fn get_acls_rows_may_be_sorted_and_hold_numbers() {
    let snapshot = share(&format!(
        r"{HEADER}
E:\x,Everyone,-1610612736,Allow,False
E:\x,HERON\omar,1179785,Deny,False
E:\y,HERON\Temps,FullControl,Deny,True
E:\y,HERON\omar,268435456,Allow,False
E:\y,HERON\ines,1073741824,Allow,False
"
    ));
    assert_eq!(readers(&snapshot), [r"E:\x: ines", r"E:\y: omar"]);
    assert_eq!(
        writers_of(&snapshot, "y").unwrap(),
        ["user:omar@heron.test", "user:ines@heron.test"]
    );
}

#[test]
fn a_folder_takes_the_entries_that_its_report_left_to_its_parent() {
    let snapshot = share(&format!(
        "{HEADER},AreAccessRulesProtected\nE:\\x,HERON\\ines,Read,Allow,False,True\nE:\\x\\y,HERON\\omar,Read,Allow,False,False\n"
    ));
    assert_eq!(readers_of(&snapshot, "y"), "ines omar");
}

#[test]
fn format_list_json_and_saved_descriptors_open_too() {
    let list = r"
Path   : Microsoft.PowerShell.Core\FileSystem::E:\x
Owner  : BUILTIN\Administrators
Group  : HERON\Domain Users
Access : HERON\omar Deny  ReadAndExecute,
         Synchronize
         Everyone Allow  FullControl
Audit  :
Sddl   : O:BAG:DUD:PAI(D;OICI;0x1200a9;;;S-1-5-21-1-2-3-1102)(A;OI
         CI;FA;;;WD)
";
    let json = r#"[{"Path": "E:\\x", "IdentityReference": {"Value": "HERON\\ines"}, "FileSystemRights": 2032127, "AccessControlType": 0, "IsInherited": false}]"#;
    let saved = "x\nD:PAI(D;;FR;;;S-1-5-21-1-2-3-1102)(A;OICI;0x1200a9;;;DU)\n";
    for text in [list, json, saved] {
        assert_eq!(readers_of(&share(text), "x"), "ines", "{text}");
    }
}

#[test]
fn a_plain_sheet_of_folders_opens_beside_one_of_members() {
    let folders = "Folder,Group,Permission\nPay,payroll,Modify\nPay,Temps,Deny\nMenus,Everyone,Read\nBids,Legal,Read\n";
    let members = "Group,Member\nPayroll,ines@heron.test\nPayroll,Temps\nTemps,omar@heron.test\n";
    let snapshot = open_texts(&[("folders.csv", folders), ("members.csv", members)]);
    assert_eq!(readers_of(&snapshot, "Pay"), "ines");
    assert_eq!(readers_of(&snapshot, "Menus"), "ines omar");
    assert_eq!(readers_of(&snapshot, "Bids"), "ines? omar?");
    assert_eq!(gaps(&snapshot).len(), 1, "{:#?}", gaps(&snapshot));
}

#[test]
fn the_command_prompts_code_page_keeps_a_files_name_and_is_named() {
    let listing = [&b"E:\\Gr\x94\xe1e \x82t\x82 Everyone:(R)\n"[..], END.as_bytes()].concat();
    let snapshot = open(&Files::in_memory(&[("share.txt", listing)]));
    assert_eq!(snapshot.kb().docs[0].label(), "Größe été");
    assert!(snapshot.kb().assumptions.iter().any(|it| it.message.contains("code page 850")));
}

#[test]
fn a_servers_administrators_and_an_empty_group_can_be_given_as_their_remedies_say() {
    let listing = format!("E:\\x BUILTIN\\Administrators:(F)\n     HERON\\Old Team:(R)\n{END}");
    let local = "Group,Member\nBUILTIN\\Administrators,HERON\\Temps\nHERON\\Old Team,\n";
    let snapshot = open(&fixture_with(SET, &[("share.txt", &listing), ("local.csv", local)]));
    assert_eq!(readers(&snapshot), [r"E:\x: omar"]);
    assert_eq!(gaps(&snapshot), [""; 0]);
}

#[test]
fn entras_on_premises_login_joins_a_shares_names() {
    let users = "userPrincipalName,id,accountEnabled,onPremisesSamAccountName\nines@heron.test,u-1,True,imoreau\n";
    let listing = format!("E:\\x HERON\\imoreau:(R)\n{END}");
    let snapshot = open_texts(&[("users.csv", users), ("share.txt", &listing)]);
    assert_eq!(readers(&snapshot), [r"E:\x: ines"]);
    assert!(snapshot.kb().find_user(r"HERON\imoreau").is_ok());
}

#[test]
fn a_column_of_allow_and_deny_does_not_make_a_sheet_windows() {
    let sheet = "User,Document,Permission,AccessControlType\nines@heron.test,pay,Read,Allow\nomar@heron.test,pay,Read,Deny\n";
    assert_eq!(readers(&open_texts(&[("who.csv", sheet)])), ["pay: ines"]);
}
