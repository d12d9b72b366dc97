//! Every file, field and page is used, harmless or a gap.

use serde_json::json;

use super::google::{export, listing, person};
use super::{Export, assert_gap, check, gaps};
use crate::model::GapKind;

#[test]
fn a_complete_export_with_ordinary_extras_has_no_gap() {
    let mut files = listing(json!([person("ida", "owner")]));
    files["files"][0]["capabilities"] = json!({"canChangeItemDownloadRestriction": true});
    files["files"][0]["contentRestrictions"] = json!([{"readOnly": true, "restrictingUser": {}}]);
    files["files"][0]["description"] = "\"denied\": yes".into();
    let snapshot =
        export(&[]).with("files/ida.json", files).with("README.md", "Saved on Monday.").open();
    assert_eq!(gaps(&snapshot), "");
    assert!(snapshot.kb().assumptions.iter().any(|it| it.message.contains("trust rule")));
}

#[test]
fn an_unknown_field_about_access_is_a_gap_until_it_is_called_harmless() {
    let mut strange = person("rob", "reader");
    strange["accessRevoked"] = false.into();
    assert_eq!(gaps(&export(&[strange.clone()]).open()), "");
    strange["accessRevoked"] = true.into();
    let export = export(&[strange]);
    check(&export.open(), "map: / unknown: others");
    assert_gap(&export.open(), "*#accessRevoked=harmless");
    let answered = export.choosing("*#accessRevoked", "harmless").open();
    check(&answered, "map: ida rob");
    assert_eq!(gaps(&answered), "");
}

#[test]
fn an_unread_file_of_records_is_a_gap_until_it_is_called_harmless() {
    let export = export(&[]).with("leavers.yaml", "- user: rob@fen.test\n");
    assert_gap(&export.open(), "leavers.yaml=harmless");
    assert_eq!(gaps(&export.choosing("leavers.yaml", "harmless").open()), "");
}

#[test]
fn every_vendor_needs_its_list_of_users() {
    for (source, users) in [
        ("microsoft365/", "users.json"),
        ("slack/", "users.json"),
        ("jira/", "users.json"),
        ("confluence/", "groups.json"),
        ("salesforce/", "User.csv"),
    ] {
        let (whole, name) = (Export::of_company(source), format!("{source}{users}"));
        assert!(!gaps(&whole.open()).contains("no list of users"), "{source}");
        assert_gap(&whole.without(&name).open(), "no list of users");
    }
    assert_gap(
        &export(&[]).with("users.json", json!({"kind": "admin#directory#users"})).open(),
        "no list of users",
    );
}

#[test]
fn a_gap_has_a_place_and_keeps_its_id_when_its_line_moves() {
    let ids = |export: &Export| -> Vec<_> {
        export.open().policy().gaps().iter().map(|it| it.id.clone()).collect()
    };
    let company = Export::of_company("");
    let moved = company.clone().replacing("drive/files.json", "\"files\": [", "\"files\": [\n\n");
    assert_eq!(ids(&company), ids(&moved));
    for gap in company.open().policy().gaps() {
        assert!(
            gap.origin.is_known() && !gap.message.starts_with("a rule is not known"),
            "{gap:?}"
        );
    }
}

#[test]
fn a_broken_list_of_people_is_an_unread_access_file() {
    let snapshot = export(&[]).with("users.json", "{\"users\": [{\"primaryEmail\": \"ida").open();
    assert!(snapshot.policy().gaps().iter().any(|gap| gap.kind == GapKind::UnreadAccessFile));
}

#[test]
fn two_lists_that_differ_about_a_user_leave_them_unresolved() {
    let older = json!({"users": [{"primaryEmail": "rob@fen.test", "suspended": true}]});
    let snapshot = export(&[person("rob", "reader")]).with("old/users.json", older).open();
    check(&snapshot, "map: ida / unknown: rob");
    assert_gap(&snapshot, "another copy of \"rob@fen.test\"");
}
