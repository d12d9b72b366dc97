//! Several systems' reports in one folder.

use super::*;
use crate::model::StandIn;
use crate::sources::native::tests::forms::{sheet_data, workbook_of};

const ENTRA_PAY: &str = "microsoft/GroupMembers_Pay_Team_2026-3-2.csv";

fn company(more: &[(&str, &str)]) -> Snapshot {
    open(&fixture_with("reports", more))
}

#[test]
fn a_share_means_its_own_directorys_group_and_a_sheet_any_that_agree() {
    let sheet = |group: &str| format!("Folder,Group,Permission\nBids,{group},Read\n");
    let differing = company(&[("folders.csv", &sheet("Pay Team"))]);
    assert_eq!(readers_of(&differing, r"Share\Pay"), "ines");
    assert_eq!(readers_of(&differing, "Salaries.xlsx"), "ines");
    assert_eq!(readers_of(&differing, "Bids"), "ines? omar? wen?");
    assert_gap(&differing, "as ad:Pay Team or entra:Pay Team");
    assert_eq!(
        readers_of(&company(&[("folders.csv", &sheet("ad:Pay Team"))]), "Bids"),
        "ines omar"
    );
    let both =
        "id,userPrincipalName,objectType\nu-1,ines@heron.test,user\nu-2,omar@heron.test,user\n";
    let alike = company(&[("folders.csv", &sheet("Pay Team")), (ENTRA_PAY, both)]);
    assert_eq!(readers_of(&alike, "Bids"), "ines omar");
    assert_eq!(gaps(&alike), [""; 0]);
}

#[test]
fn a_made_up_person_gets_what_an_account_alone_gives() {
    let listing = "E:\\All Everyone:(R)\n\nE:\\Pay HERON\\Pay Team:(R)\n\nE:\\Staff HERON\\Domain Users:(R)\n\nSuccessfully processed 3 files; Failed processing 0 files\n";
    let site = "Resource Path,Permission,User Name,User or Group Type\nsites/all/Map.pdf,Read,Everyone,SecurityGroup\n";
    let snapshot = company(&[("windows/share.txt", listing), ("all.csv", site)]);
    let seen = |typed: &str| {
        let snapshot = compile(StandIn::parse(typed).unwrap().added_to(snapshot.kb()).unwrap());
        let (kb, now) = (snapshot.kb(), crate::testing::now(&snapshot));
        let user = kb.find_user(typed).unwrap().index();
        let sees = |&item: &_| {
            snapshot.policy().column(item, now)[user] == crate::access::Verdict::Visible
        };
        Vec::from_iter(kb.item_ixs().filter(sees).map(|item| kb.item(item).label())).join(" ")
    };
    assert_eq!(seen("new:"), "All Staff Roadmap Map.pdf Handbook.pdf");
    assert_eq!(seen("new:pay team"), "All Pay Staff Roadmap Map.pdf Handbook.pdf Salaries.xlsx");
    assert_eq!(seen("guest:"), "Map.pdf");
}

#[test]
fn a_name_or_title_brings_the_id_that_was_meant() {
    let snapshot = company(&[]);
    let kb = snapshot.kb();
    assert!(kb.find_user("omar haddad").unwrap_err().to_string().contains("omar@heron.test"));
    assert!(kb.find_item("march").unwrap_err().to_string().contains("March.xlsx"));
}

#[test]
fn a_site_and_its_folders_hold_their_items() {
    let site = "Resource Path,Permission,User Name,User or Group Type\nsites/ops/Docs/A/x.pdf,Read,Everyone,SecurityGroup\nsites/OPS/Docs/y.pdf,Read,Everyone,SecurityGroup\n";
    let snapshot = open_texts(&[("ops.csv", site)]);
    let folders = snapshot.kb().docs.iter().map(|it| it.parent.as_deref().unwrap_or("-"));
    assert_eq!(
        Vec::from_iter(folders),
        ["sites/ops/Docs", "-", "sites/ops", "sites/ops/Docs", "sites/ops/Docs/A"]
    );
    assert!(snapshot.kb().find_folder("sites/ops").is_some());
}

#[test]
fn one_workbook_may_hold_the_folders_and_the_members() {
    let folders = sheet_data(&[&["Folder", "Group", "Permission"], &["Pay", "Payroll", "Read"]]);
    let members = |who| sheet_data(&[&["Group", "Member"], &["Payroll", who]]);
    let (now, before) = (members("ines@heron.test"), members("omar@heron.test"));
    let open = |tabs: &[(&str, &str)]| open(&Files::in_memory(&[("a.xlsx", workbook_of(tabs))]));
    for tabs in
        [[("Access", &*folders), ("People", &now)], [("People", &now), ("Access", &folders)]]
    {
        assert_eq!(readers(&open(&tabs)), ["Pay: ines"]);
        assert_eq!(gaps(&open(&tabs)), [""; 0]);
    }
    let with_leavers = open(&[("Access", &folders), ("People", &now), ("Leavers", &before)]);
    assert_eq!(readers(&with_leavers), ["Pay: ines"]);
    assert_gap(&with_leavers, "Leavers");
}

#[test]
fn the_lists_that_were_written_for_owners_are_no_input() {
    let list = "\u{feff}owner,item,title,url,severity,kind,finding,message,fix,name,email,source,steps\numa@heron.test,notes,Notes,,high,by_link,f,m,x,Uma,uma@heron.test,,\n";
    let index = "owner;name;email;items;high;list;note\numa@heron.test;Uma;uma@heron.test;1;1;owner-uma.csv;\n";
    let snapshot = company(&[("owners/owner-uma.csv", list), ("owners/index.csv", index)]);
    assert_eq!((gaps(&snapshot), snapshot.kb().users.len()), (Vec::new(), 4));
}
