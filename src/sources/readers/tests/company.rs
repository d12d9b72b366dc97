//! The fictional company in `fixtures/exports`, opened as one matrix.

use super::{Export, check, report, why};
use crate::sources::native::{self, IfExists};
use crate::support::Progress;
use crate::testing::{fixture, now, open};

const DRIVE: &str = "
    pay-bands: ana dee fay
    old-review: ana
    offer-letter: ana dee / unknown: others
    grievance: ana / unknown: others
    handbook: ana bo cy dee eli fay hal
    offsite: dee / by link: ana bo cy eli fay hal
    price-list: fay / by link: others
    design-doc: bo hal
    partner-brief: * eli ivy
    board-minutes: dee / unknown: others
    town-hall: ana bo cy dee eli fay hal
    launch-plan: fay / unknown: others
    pay-shortcut: bo
    vendor-list: ana cy / unknown: others
    budget: cy dee
    forecast: cy dee
    audit-findings: cy";

/// Cy's account has no address, so it keeps its own row. Hal's is deactivated.
const SLACK: &str = "
    C0GENERAL: U0CY ana bo dee eli fay
    C0GENERAL/1770026400.000200: U0CY ana bo dee eli fay
    C0GENERAL/1770116400.000400: U0CY ana bo dee eli fay
    C0PARTNERS: U0CY ana bo dee eli fay ivy jo
    C0OLD: U0CY ana bo dee eli fay
    C0LEADS: dee fay
    C0PAY: U0CY ana
    C0PAY/1770199200.000100: U0CY ana
    G0LEGAL: / unknown: others
    D0ANABO: ana bo
    D0ANABO/1770285600.000100: ana bo
    G0TRIO: dee eli fay
    slack/mystery/: / unknown: others
    slack/mystery/1770372000.000100: / unknown: others";

/// The mapping file joins Cy's account, and not Bo's.
const CONFLUENCE: &str = "
    101: ana cy dee
    102: ana cy dee
    103: ana cy dee
    104: cy
    105: ana
    106: / unknown: ana cy dee
    107: / unknown: ana cy dee
    108: ana / unknown: cy dee
    109: / unknown: ana cy dee
    201: acct-bo ana cy dee
    202: acct-bo
    301: acct-bo ana cy dee ivy / unknown: others
    401: / unknown: others";

/// Eli's account is disabled.
const MICROSOFT: &str = "
    contract: ana cy dee
    merger: cy
    nda: ana bo cy dee fay hal
    policy: ana / by link: bo cy dee fay hal
    brochure: fay / by link: others
    patent: bo dee ivy
    lease: dee / unknown: bo hal
    insurance: / unknown: others
    withheld: / unknown: others
    quota: fay / unknown: others
    ticket-1: ana cy dee fay hal ivy
    ticket-2: dee hal
    ticket-3: / unknown: ana bo cy dee fay hal
    ticket-4:";

/// Fay has no licence, and Ivy is a portal customer who raised ENG-1.
const JIRA: &str = "
    HR-1: ana bo cy dee
    HR-2: ana dee
    HR-3: ana dee
    HR-4: / unknown: ana cy dee
    HR-5: / unknown: ana cy dee
    ENG-1: bo cy dee hal ivy
    ENG-1/1: bo cy dee hal ivy
    ENG-1/2: bo
    ENG-1/3: dee
    PUB-1: * U0CY USLACKBOT acct-bo ana bo cy dee eli fay hal ivy jo
    LAB-1: bo / unknown: ana cy dee hal
    FIN-1: / unknown: others";

/// Dee is above Fay and Bo; Fay is above Eli, Hal and Gus. Ana has no Read on any object.
const SALESFORCE: &str = "
    00100000000000aAAA: dee eli fay ivy
    00100000000000AAAA: bo dee fay
    00100000000000bAAA: dee hal
    00100000000000cAAA: dee / unknown: bo cy eli fay hal ivy
    00300000000000aAAA: dee eli fay ivy
    00600000000000aAAA: cy dee eli fay
    00600000000000bAAA: cy dee hal
    00600000000000cAAA: cy dee eli fay hal
    50000000000000aAAA: bo dee / unknown: cy eli fay hal ivy
    00Q00000000000aAAA: bo cy dee eli fay hal";

#[test]
fn every_item_has_the_readers_that_its_vendors_rule_gives() {
    let (company, expected) =
        (fixture("exports"), [DRIVE, SLACK, CONFLUENCE, MICROSOFT, JIRA, SALESFORCE].join(""));
    check(&company, &expected);
    assert_eq!(company.kb().item_count(), expected.trim().lines().count());
    let problems: Vec<_> = company.problems().iter().map(ToString::to_string).collect();
    assert_eq!(problems, [""; 0]);
    assert!(report(&company).skipped.is_empty(), "{:?}", report(&company).skipped);
}

#[test]
fn importing_and_reopening_changes_no_outcome() {
    let damaged = Export::of_company("")
        .without("drive/users.2.json")
        .replacing("jira/issues.json", r#""security": null"#, r#""security": 4"#)
        .replacing("slack/users.json", r#""is_restricted": true"#, r#""is_restricted": "maybe""#);
    for before in [fixture("exports"), damaged.open()] {
        let folder = tempfile::tempdir().unwrap();
        native::write(before.kb(), folder.path(), IfExists::Refuse, &Progress::default()).unwrap();
        let after = open(folder.path());
        let cells = |snapshot: &crate::view::Snapshot| -> Vec<_> {
            let kb = snapshot.kb();
            let row = |item| {
                let mut explainer = snapshot.policy().explainer(item, now(snapshot));
                (
                    kb.item(item).id().clone(),
                    kb.user_ixs()
                        .map(|user| (kb.user(user).id.clone(), explainer.explain(user).verdict))
                        .collect::<Vec<_>>(),
                )
            };
            kb.item_ixs().map(row).collect()
        };
        assert_eq!(cells(&after), cells(&before));
        assert!(why(&after, "ana@larkspur.test", "104").contains("restricted on this page"));
    }
}

#[test]
fn why_speaks_each_sources_language_and_names_the_line() {
    let company = fixture("exports");
    for (user, item, words) in [
        ("acct-bo", "105", "restricted on parent folder Confidential"),
        ("ivy@partner.test", "103", "restricted on parent page Pay"),
        ("bo@larkspur.test", "103", "admits another Bo Lindqvist (acct-bo)"),
        ("cy@larkspur.test", "pay-bands", "that grant has expired. (drive/files.json:3)"),
        ("hal@larkspur.test", "C0PAY", "accounts deactivated in Slack"),
        ("cy@larkspur.test", "HR-2", "security level Managers"),
        ("fay@larkspur.test", "00100000000000aAAA", "role hierarchy, above owner"),
        ("bo@larkspur.test", "policy", "organisation link"),
    ] {
        let said = why(&company, user, item);
        assert!(said.contains(words), "{user} on {item}: {said}");
    }
}

#[test]
fn text_is_plain_and_holds_no_key_or_hidden_name() {
    let company = fixture("exports");
    let content = |id| &company.kb().doc(company.kb().doc_by_id(id).unwrap()).content;
    assert_eq!(
        &*content("C0GENERAL/1770026400.000200").text,
        "The pay review starts soon. Ask @Bo Lindqvist & me, not #channel.\n\nTimetable attached.\ntimetable.pdf\nhttps://files.example.com/timetable.pdf"
    );
    assert_eq!(
        content("201").text.split_whitespace().collect::<Vec<_>>(),
        ["Restart", "with", "heron", "restart", "<id>"]
    );
    assert_eq!(content("101").links, ["102"]);
    assert_eq!(&*content("ENG-1").text, "The Heron battery drains in sleep mode.");
    assert!(content("handbook").text.contains("28 days"));
    assert_eq!(content("merger").title.as_deref(), Some("Merger terms.docx"));
    assert_eq!(
        content("103").url.as_deref(),
        Some("https://larkspur.example.com/wiki/spaces/HR/pages/103")
    );
    assert!(!format!("{:?}", company.kb()).contains("fictional"));
}

#[test]
fn coverage_counts_what_is_unknown_and_says_what_to_fetch() {
    let company = fixture("exports");
    let drive = &report(&company).sources[0];
    assert_eq!((drive.unknown_items, drive.items), (5, 17));
    assert_eq!(drive.coverage(&[]), "29% of Google Drive items have unknown permissions");
    let requests: Vec<_> = drive.omissions.iter().flat_map(|omission| &omission.fetch).collect();
    assert!(requests.iter().any(|request| request.contains("/files/offer-letter/permissions")));
    assert!(
        requests.iter().any(|request| request.ends_with("/members, saved as members/board@larkspur.test.json"))
    );
    assert_eq!(requests.len(), 6);
}
