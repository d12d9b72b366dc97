//! Who may change an item, where its source says.

use std::sync::Arc;

use serde_json::json;

use super::atlassian::{holds, may, tracker, wiki};
use super::{Export, check, gaps};
use crate::model::Doc;
use crate::testing::compile;
use crate::view::Snapshot;

/// The export with each item's writers in place of its readers.
fn writing(export: &Export) -> Snapshot {
    let mut records = export.read().unwrap();
    for doc in &mut records.docs {
        let Doc { access, .. } = Arc::make_mut(doc);
        (access.allow, access.rule) = (access.writers.take(), None);
    }
    compile(records)
}

#[test]
fn roles_levels_and_members_say_who_writes() {
    let company = Export::of_company("");
    check(
        &writing(&company),
        "design-doc: bo
        budget: cy
        contract: ana cy dee
        policy: ana
        C0PAY/1770199200.000100: U0CY ana
        C0OLD:
        00100000000000aAAA: dee eli fay
        00600000000000cAAA: dee eli fay hal
        00Q00000000000aAAA: bo cy dee eli fay hal",
    );
    let kb = company.read().unwrap();
    assert!(kb.docs.iter().find(|doc| doc.id == "ticket-1").unwrap().access.writers.is_none());
}

#[test]
fn a_confluence_editor_must_pass_the_space_and_both_restrictions() {
    let grants =
        json!([may("read", "space", "group", "staff"), may("create", "page", "group", "staff")]);
    let editors = |readers, editors| writing(&wiki(grants.clone(), readers, editors));
    check(&editors(&[], &[]), "1: ida rob");
    check(&editors(&[], &["rob", "gil"]), "1: rob");
    check(&editors(&["ida"], &[]), "1: ida");
}

#[test]
fn a_jira_editor_must_also_browse_and_unknown_editors_are_no_gap() {
    let with_editors = |kind, parameter| {
        let grants = json!([
            holds("BROWSE_PROJECTS", "projectRole", "5"),
            holds("EDIT_ISSUES", kind, parameter)
        ]);
        tracker(json!({"key": "IT", "simplified": false}), grants, json!({}))
    };
    check(&writing(&with_editors("group", "staff")), "IT-1: ida");
    assert_eq!(gaps(&with_editors("projectRole", "99").open()), "");
}
