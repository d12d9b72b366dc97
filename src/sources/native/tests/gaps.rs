//! What is not understood is a gap, what is ordinary is not, and each remedy works.

use super::forms::{sheet_data, workbook_of};
use crate::sources::readers::test_helpers::readers;
use crate::sources::{self, Files};
use crate::support::Progress;
use crate::testing::compile;

const USERS: (&str, &str) = ("users.csv", "id,groups\nida,crew\nrob,crew;agency\n");
const DOCS: (&str, &str) = ("docs.csv", "id,allow\nmap,crew\n");
const DENYING: (&str, &str) = ("docs.csv", "id,allow,deny\nmap,crew,agency\n");
const CREW: (&str, &str) = ("users.csv", "id,groups\nida,crew\nrob,crew\n");

/// The readers of each item, and then the place of each gap that fails `check`.
fn outcome(files: &[(&str, impl AsRef<[u8]>)]) -> String {
    let snapshot = compile(sources::read(&Files::in_memory(files), &Progress::default()).unwrap());
    let gaps = snapshot.policy().gaps().iter().filter(|gap| gap.fails_check());
    let gaps = gaps.map(|gap| format!(" !{}", gap.origin));
    readers(&snapshot).join("; ") + &gaps.collect::<String>()
}

#[test]
fn columns_of_users_are_read_ignored_or_a_gap_in_their_row() {
    for (column, ida, rob, expected) in [
        ("Account status", "Active", "TERMINATED", "map: ida"),
        ("accountEnabled", "WAHR", "FALSCH", "map: ida"),
        ("active", "oui", "inactive", "map: ida"),
        ("Suspended", "nee", "ja", "map: ida"),
        ("Leaving date", "2031-01-01", "2025-12-31", "map: ida"),
        ("Deactivated on", "", "2020-01-01", "map: ida"),
        ("Статус", "активен", "уволен", "map: ida"),
        ("State", "Ohio", "Utah", "map: ida rob"),
        ("Notes", "crew", "terminated the lease", "map: ida rob"),
        ("Role", "crew", "cook", "map: ida rob"),
        ("SSO enabled", "yes", "no", "map: ida rob"),
        ("Probation end", "2020-01-01", "2020-02-01", "map: ida rob"),
        ("Current project", "Atlas", "Beacon", "map: ida rob"),
        ("userAccountControl", "512", "514", "map: ida"),
        ("Badge expiry", "", "2020-02-01", "map: ida rob? !users.csv:3"),
        ("Term Date", "", "2020-02-01", "map: ida"),
        ("Päättymispäivä", "", "31.01.2020", "map: ida rob? !users.csv:3"),
        ("Syntymäpäivä", "02.05.1980", "31.01.1990", "map: ida rob"),
        ("Promotion date", "", "2020-02-01", "map: ida rob"),
        ("Tila", "Aktiivinen", "Poistettu", "map: ida rob? !users.csv:3"),
        ("Stato", "Attivo", "Dimesso", "map: ida rob? !users.csv:3"),
        ("EMPL_STATUS", "A", "T", "map: ida rob? !users.csv:3"),
        ("is_staff", "1", "0", "map: ida rob"),
        ("Shoe", "41", "no", "map: ida rob"),
        ("Status", "active", "on leave", "map: ida rob? !users.csv:3"),
        ("HR code", "A1", "terminated in May", "map: ida rob? !users.csv:3"),
        ("Also", "", "agency", "map: ida rob? !users.csv:3"),
        ("Contract end", "", "spring", "map: ida rob? !users.csv:3"),
    ] {
        let users = format!("id,groups,{column}\nida,crew,{ida}\nrob,crew,{rob}\n");
        let files = [("users.csv", &*users), ("groups.csv", "id\nagency\n"), DOCS];
        assert_eq!(outcome(&files), expected, "{column}");
    }
}

#[test]
fn a_heading_among_the_rows_casts_doubt_on_those_below_and_a_footer_is_no_record() {
    let read = |users| outcome(&[("users.csv", users), DOCS]);
    assert_eq!(read("id,groups\nida,crew\n\nLeavers\nrob,crew\n"), "map: ida rob? !users.csv:5");
    assert_eq!(read("id,groups\nida,crew\n\nNight shift\nrob,crew\n"), "map: ida rob");
    assert_eq!(read(",id,groups\n0,ida,crew\n\nExported on Monday\n"), "map: ida");
}

#[test]
fn a_table_of_grants_is_read_with_its_title_its_short_column_names_and_its_history() {
    for (table, readers) in [
        ("User,Document,can_view\nida@x.test,map,1\nrob@x.test,map,0\n", "map: ida"),
        ("User,Document,To\nida@x.test,map,2099-01-01\nrob@x.test,map,2020-01-01\n", "map: ida"),
        (
            "User,Document,Review outcome\nida@x.test,map,Keep\nrob@x.test,map,Remove\n",
            "map: ida rob?",
        ),
        ("User,Document,Status\nida@x.test,map,granted\nida@x.test,map,revoked\n", "map: ida?"),
        (
            "Date,User,Document,Status\n2025-02-01,ida@x.test,map,granted\n2025-01-01,ida@x.test,map,revoked\n",
            "map: ida",
        ),
        ("Blocked people\nUser,Document,Reason\nida@x.test,map,audit\n", "map: ida?"),
        ("User,map,key\nida@x.test,✓,✗\nrob@x.test,x,✓\n", "key: rob; map: ida rob?"),
    ] {
        let outcome = outcome(&[("Book1.csv", table)]);
        assert_eq!(outcome.split(" !").next(), Some(readers), "{table}");
        assert_eq!(outcome.contains(" !"), readers.contains('?'), "{table}");
    }
}

#[test]
fn columns_of_docs_are_read_ignored_or_a_gap_in_their_row() {
    for (column, value, expected) in [
        ("Excluded groups", "agency", "a: ida; b: ida rob"),
        ("deniedUsers", "rob", "a: ida; b: ida rob"),
        ("Recused", "rob", "a: ida? rob?; b: ida rob !docs.csv:2"),
        ("Valid until", "2020-01-01", "a:; b: ida rob"),
        ("Available from", "2031-01-01", "a:; b: ida rob"),
        ("Audience", "crew", "a: ida rob; b: ida rob"),
        ("Kind of deal", "Lease terminated", "a: ida rob; b: ida rob"),
        ("Misc", "not for agency", "a: ida? rob?; b: ida rob !docs.csv:2"),
        ("Owner team", "agency", "a: ida rob; b: ida rob"),
        ("Status", "archived", "a: ida rob; b: ida rob"),
        ("Classification", "Internal", "a: ida rob; b: ida rob"),
        ("Classification", "Top secret", "a: ida? rob?; b: ida rob !docs.csv:2"),
        ("Keep from", "Agency", "a: ida? rob?; b: ida rob !docs.csv:2"),
        ("x", "user:rob", "a: ida? rob?; b: ida rob !docs.csv:2"),
        ("Withdrawn", "yes", "a: ida? rob?; b: ida rob !docs.csv:2"),
        ("Gesperrt bei", "crew", "a: ida? rob?; b: ida rob !docs.csv:2"),
        ("Effect", "Deny", "a: ida? rob?; b: ida rob !docs.csv:2"),
    ] {
        let docs = format!("id,allow,{column}\na,crew,{value}\nb,crew\n");
        assert_eq!(outcome(&[USERS, ("docs.csv", &docs)]), expected, "{column}");
    }
    let grant = r#"{"id": "a", "allow": [{"who": "crew", "state": "revoked"}]}"#;
    assert_eq!(outcome(&[USERS, ("docs.jsonl", grant)]), "a: ida? rob? !docs.jsonl:1");
}

#[test]
fn a_deny_is_never_lost_to_a_slip_or_a_missing_group() {
    let users = |groups| format!("id,groups\nida,crew\nkim,agency\nrob,\"{groups}\"\n");
    for groups in ["crew;Agency", "crew;agancy", "crew;agency, night"] {
        let files = [("users.csv", &*users(groups)), DENYING];
        assert_eq!(outcome(&files), "map: ida rob? !users.csv:4", "{groups}");
    }
    for (groups, expected) in [
        ("id\n", "map: ida? rob? !docs.csv:2"),
        ("id\nagency\n", "map: ida rob"),
        ("id,people\nagency,rob\n", "map: ida? rob? !groups.csv:2"),
        ("id,members,Member count\nagency,user:ida,2\n", "map: ida? rob? !groups.csv:2"),
        ("", "map: ida? rob? !groups.csv"),
        ("id,members\nagency,user:Rob\n", "map: ida rob? !groups.csv:2"),
        ("id,members\nagency,user:someone-who-left\n", "map: ida rob"),
        ("id,members\nagency,night-shift\n", "map: ida? rob? !groups.csv:2"),
        ("id,members\nagency,\nAgency,user:rob\n", "map: ida rob"),
        ("id,members\nagency", "map: ida? rob? !groups.csv:2"),
    ] {
        assert_eq!(outcome(&[CREW, DENYING, ("groups.csv", groups)]), expected, "{groups}");
    }
    let series = ("users.csv", "id,groups\nida,crew;tier1\nrob,crew;tier2\n");
    assert_eq!(outcome(&[series, ("docs.csv", "id,allow,deny\nmap,crew,tier2\n")]), "map: ida");
}

#[test]
fn a_yes_or_no_that_nothing_explains_is_a_gap_until_it_is_explained() {
    let users = |column, ida, rob| format!("id,groups,{column}\nida,crew,{ida}\nrob,crew,{rob}\n");
    for (column, ida, rob, expected) in [
        ("On board", "yes", "no", "map: ida? rob? !users.csv:2"),
        ("Gone", "", "1", "map: ida rob? !users.csv:3"),
        ("Gone", "perhaps", "true", "map: ida rob? !users.csv:3"),
        ("Desk", "1", "7", "map: ida rob"),
        ("Remote", "yes", "no", "map: ida rob"),
        ("isAdmin", "true", "false", "map: ida rob"),
    ] {
        assert_eq!(
            outcome(&[("users.csv", &*users(column, ida, rob)), DOCS]),
            expected,
            "{column}"
        );
    }
    for (answer, expected) in
        [("harmless", "map: ida rob"), ("active", "map: ida"), ("disabled", "map: rob")]
    {
        let choice = format!(r#"{{"choices": {{"users.csv#Aboard": "{answer}"}}}}"#);
        let users = users("Aboard", "yes", "no");
        assert_eq!(outcome(&[("users.csv", &*users), DOCS, ("kb.json", &choice)]), expected);
    }
    let table = "User,File,Access,Stands\nida,map,read,\nrob,map,read,no\n";
    assert_eq!(outcome(&[("t.csv", table)]), "map: ida rob? !t.csv:3");
    let grant = r#"{"id": "a", "allow": [{"who": "crew", "stands": false}]}"#;
    assert_eq!(outcome(&[USERS, ("docs.jsonl", grant)]), "a: ida? rob? !docs.jsonl:1");
}

#[test]
fn a_status_inside_an_object_is_not_passed_over() {
    for (inner, expected) in [
        (r#"{"enabled": false}"#, "map: rob? !users.jsonl:1"),
        (r#"{"login": {"end_date": "2020-01-01"}}"#, "map: rob? !users.jsonl:1"),
        (r#"{"enabled": true, "status": "active", "mfa": {"enabled": false}}"#, "map: rob"),
    ] {
        let user = format!(r#"{{"id": "rob", "groups": ["crew"], "okta": {inner}}}"#);
        assert_eq!(outcome(&[("users.jsonl", &*user), DOCS]), expected, "{inner}");
    }
}

#[test]
fn a_stated_count_of_members_is_met_by_either_table() {
    let groups = |count| format!("id,Member count\nagency,{count}\n");
    for (users, count, expected) in [
        (CREW, 0, "map: ida rob"),
        (CREW, 2, "map: ida? rob? !groups.csv:2"),
        (USERS, 1, "map: ida"),
    ] {
        assert_eq!(outcome(&[users, DENYING, ("groups.csv", &groups(count))]), expected, "{count}");
    }
    assert!(outcome(&[USERS, DENYING, ("groups.csv", &groups(2))]).ends_with("!groups.csv:2"));
}

#[test]
fn a_wrong_guess_of_an_encoding_is_a_gap() {
    let users = encoding_rs::WINDOWS_1250.encode("id,groups\nida,crew\nrob,crew;gość\n").0;
    let docs = "id,allow,deny\nmap,crew,gość\n";
    let files = [
        ("users.csv", &*users),
        ("docs.csv", docs.as_bytes()),
        ("groups.csv", "id\ngość\n".as_bytes()),
    ];
    assert!(
        ["map: ida", "map: ida rob? !users.csv:3"].contains(&&*outcome(&files)),
        "{}",
        outcome(&files)
    );
}

#[test]
fn other_files_are_harmless_or_a_gap_until_they_are_explained() {
    for harmless in [
        ("README.md", "# Notes"),
        ("todo.txt", "Ask Ida about the map."),
        ("run.json", r#"{"format": 1, "id": 3}"#),
    ] {
        assert_eq!(outcome(&[USERS, DOCS, harmless]), "map: ida rob");
    }
    for data in [("leavers.txt", "rob\n"), ("more.yaml", "- id: x"), ("rota.csv.bak", "a,b")] {
        assert_eq!(outcome(&[USERS, DOCS, data]), format!("map: ida rob !{}", data.0));
    }
    let (groups, more) =
        (("groups.csv", "id\nagency\n"), ("second.csv", "id,members\nagency2,user:rob\n"));
    assert_eq!(outcome(&[CREW, DENYING, groups, more]), "map: ida? rob? !second.csv");
    let choose = |choice: &str| format!(r#"{{"choices": {{{choice}}}}}"#);
    let harmless = choose(r#""second.csv": "harmless""#);
    assert_eq!(outcome(&[CREW, DENYING, groups, more, ("kb.json", &harmless)]), "map: ida rob");
    let (table, more) =
        (choose(r#""second.csv": "groups""#), ("second.csv", "id,members\nagency,user:rob\n"));
    assert_eq!(outcome(&[CREW, DENYING, more, ("kb.json", &table)]), "map: ida");
    let docs = ("docs.csv", "id,allow,deny,Keep from\nmap,crew,user:ida,agency\n");
    for (answer, expected) in [("harmless", "map: rob"), ("deny", "map:")] {
        let choice = choose(&format!(r#""docs.csv#Keep from": "{answer}""#));
        assert_eq!(outcome(&[USERS, docs, ("kb.json", &choice)]), expected);
    }
}

#[test]
fn a_list_that_says_it_goes_on_is_a_gap() {
    for (beside, gaps) in [
        (r#""total": 1, "next": null"#, ""),
        (r#""total": 2"#, " !docs.json:1"),
        (r#""has_more": true"#, " !docs.json:1"),
    ] {
        let docs = format!(r#"{{"docs": [{{"id": "map", "allow": ["crew"]}}], {beside}}}"#);
        assert_eq!(outcome(&[USERS, ("docs.json", &docs)]), format!("map: ida rob{gaps}"));
    }
}

#[test]
fn every_worksheet_is_read_harmless_or_a_gap() {
    let first = sheet_data(&[&["id", "groups"], &["ida", "crew", "", "ask her first"]]);
    let (more, notes) = (
        sheet_data(&[&["Groups", "ID"], &["crew", "rob"]]),
        sheet_data(&[&["Saved in May by hand."]]),
    );
    let unstored = r#"<sheetData><row r="1"><c r="A1" t="str"><v>id</v></c><c r="B1" t="str"><v>groups</v></c></row>
        <row r="2"><c r="A2" t="str"><v>rob</v></c><c r="B2"><f>Z1</f></c></row></sheetData>"#;
    for (name, second, expected) in [
        ("North", &*more, "map: ida rob"),
        ("Sheet2", &*notes, "map: ida"),
        ("Left in 2024", &*more, "map: ida !users.xlsx"),
        ("Leavers", &*more, "map: ida !users.xlsx"),
        ("North", unstored, "map: ida rob? !users.xlsx:2"),
    ] {
        let users = workbook_of(&[("South", &first), (name, second)]);
        assert_eq!(
            outcome(&[("users.xlsx", &*users), (DOCS.0, DOCS.1.as_bytes())]),
            expected,
            "{name}"
        );
    }
}

#[test]
fn a_table_of_grants_is_read_by_what_its_columns_hold() {
    for (column, ida, rob, expected) in [
        ("Effect", "Allow", "Deny", "map: ida"),
        ("Status", "Active", "Revoked", "map: ida"),
        ("Enabled", "sí", "no", "map: ida"),
        ("Expires", "2031-01-01", "2020-01-01", "map: ida"),
        ("Valid from", "2020-01-01", "2031-01-01", "map: ida"),
        ("Denied users", "rob", "", "map: ida"),
        ("External", "no", "yes", "map: ida rob"),
        ("Granted by", "rob", "ida", "map: ida rob"),
        ("Status", "Active", "Pending", "map: ida rob? !t.csv:3"),
        ("Flag", "", "deny", "map: ida rob? !t.csv:3"),
    ] {
        let table = format!("User,File,Access,{column}\nida,map,read,{ida}\nrob,map,read,{rob}\n");
        assert_eq!(outcome(&[("t.csv", table)]), expected, "{column}");
    }
    assert_eq!(outcome(&[("t.csv", "User,Active,map\nida,yes,x\nrob,no,x\n")]), "map: ida");
    let denying =
        |row| outcome(&[("t.csv", format!("User,File,Access\nrob,map,read\n{row},deny\n"))]);
    assert_eq!(denying("Rob,map"), "map: rob? !t.csv:3");
    assert_eq!(denying("rob,Map"), "Map:; map: rob? !t.csv:3");
    // The second gap asks whether the rows grant or deny.
    let unclear = outcome(&[("denied.csv", "user,item\nrob,map\n")]);
    assert_eq!(unclear, "map: rob? !denied.csv:2 !test");
}
