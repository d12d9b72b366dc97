//! Whatever is missing or broken is unknown: never public, never empty.

use std::collections::BTreeSet;

use rayon::prelude::*;
use serde_json::json;

use super::{Export, check, report};
use crate::sources::{self, Files};
use crate::support::Progress;
use crate::testing::{now, real_data};
use crate::view::Snapshot;

/// Each visible pair, as (one of the person's accounts, item).
fn visible_pairs(snapshot: &Snapshot) -> BTreeSet<(String, String)> {
    let kb = snapshot.kb();
    let pairs = kb.user_ixs().flat_map(|user| {
        let mask = snapshot.policy().mask(user, now(snapshot));
        let items = kb.item_ixs().filter(move |&item| mask.contains(item));
        items.map(move |item| (kb.user(user).id.to_string(), kb.item(item).id().to_string()))
    });
    pairs.collect()
}

#[test]
fn no_file_that_is_cut_short_emptied_or_refused_opens_access() {
    let refusal = json!({"error": {"code": 403, "message": "Forbidden"}}).to_string();
    let mut opened = Vec::new();
    for source in ["drive/", "slack/", "confluence/", "microsoft365/", "jira/", "salesforce/"] {
        let whole = Export::of_company(source);
        let sound = whole.open();
        let allowed = visible_pairs(&sound);
        let damage = |(name, content): &(String, String)| -> Vec<String> {
            let half = &content[..content.floor_char_boundary(content.len() * 2 / 3)];
            let cases = [half, "", &refusal].into_iter().filter(|_| !name.ends_with(".txt"));
            let gains = cases.flat_map(|broken| {
                let snapshot = whole.clone().with(name, broken).open();
                let pairs = visible_pairs(&snapshot)
                    .into_iter()
                    .filter(|(_, item)| sound.kb().item_by_id(item).is_some());
                let known = pairs.filter_map(|(user, item)| {
                    Some((sound.kb().user(sound.kb().find_user(&user).ok()?).id.to_string(), item))
                });
                known
                    .filter(|pair| !allowed.contains(pair))
                    .map(|pair| format!("{name} as {} bytes: {pair:?}", broken.len()))
                    .collect::<Vec<_>>()
            });
            gains.collect()
        };
        opened.par_extend(whole.files.par_iter().flat_map(damage));
    }
    assert!(opened.is_empty(), "{}", opened.join("\n"));
}

#[test]
fn one_bad_file_is_reported_and_the_rest_load() {
    let name = "drive/members/platform@larkspur.test.json";
    let snapshot = Export::of_company("drive/")
        .with(name, "{\"members\": [\n{\"email\": \"hal@")
        .with("photo.png", "\0PNG")
        .open();
    check(&snapshot, "design-doc: bo / unknown: others\npay-bands: ana dee fay");
    let skipped: Vec<_> =
        report(&snapshot).skipped.iter().map(|skipped| (&*skipped.file, skipped.failed)).collect();
    assert_eq!(skipped, [(name, true), ("photo.png", false)]);
    assert_eq!(
        snapshot.problems()[0].to_string(),
        format!("{name}:2: the file is cut short; fetch it again")
    );
}

#[test]
fn a_missing_page_leaves_a_group_open_ended() {
    let page = |email: &str, next: Option<&str>| json!({"kind": "admin#directory#members", "nextPageToken": next, "members": [{"email": email, "type": "USER"}]});
    let name = |page: &str| format!("drive/members/platform@larkspur.test{page}.json");
    let first = Export::of_company("drive/").with(&name(""), page("hal@larkspur.test", Some("t")));
    check(&first.open(), "design-doc: bo hal / unknown: others");
    let last = page("cy@larkspur.test", None);
    check(&first.clone().with(&name(".2"), &last).open(), "design-doc: bo cy hal");
    check(
        &first.clone().with(&name(".3"), &last).open(),
        "design-doc: bo cy hal / unknown: others",
    );
    check(
        &first.clone().without(&name("")).with(&name(".2"), &last).open(),
        "design-doc: bo cy / unknown: others",
    );
    check(
        &first.with(&name(""), format!("{}\n{last}", page("hal@larkspur.test", Some("t")))).open(),
        "design-doc: bo cy hal",
    );
}

#[test]
fn a_user_on_a_missing_page_may_be_suspended() {
    check(
        &Export::of_company("drive/").without("drive/users.2.json").open(),
        "design-doc: bo / unknown: fay gus hal ivy",
    );
}

#[test]
fn a_field_given_twice_spoils_its_record() {
    let twice = Export::of_company("microsoft365/").replacing(
        "microsoft365/helpdesk/items/ticket-1.json",
        r#""accessType": "deny""#,
        r#""accessType": "deny", "accessType": "grant""#,
    );
    check(&twice.open(), "ticket-1: / unknown: others");
}

#[test]
fn replies_from_two_sites_are_refused() {
    let users = |customer| json!({"users": [{"primaryEmail": "a@b.test", "customerId": customer}]});
    for mixed in [
        Export::of_company("jira/").replacing(
            "jira/issues.json",
            "larkspur.example.com",
            "other.example.com",
        ),
        Export::default().with("a/users.json", users("C1")).with("b/users.json", users("C2")),
    ] {
        let refusal = mixed.read().unwrap_err().to_string();
        assert!(refusal.contains("import one site at a time"), "{refusal}");
    }
}

#[test]
fn an_older_copy_of_a_list_does_not_bring_back_a_member() {
    let members = |email| json!({"kind": "admin#directory#members", "members": [{"email": email, "type": "USER"}]});
    let export = Export::of_company("drive/")
        .with("drive/members/platform@larkspur.test.json", members("hal@larkspur.test"));
    let with_copy = |email| {
        export.clone().with("old/members/platform@larkspur.test.json", members(email)).open()
    };
    check(&with_copy("hal@larkspur.test"), "design-doc: bo hal");
    let rivals = with_copy("cy@larkspur.test");
    check(&rivals, "design-doc: bo / unknown: others");
    assert!(rivals.problems()[0].message.contains("they differ; keep one"));
}

#[test]
fn a_hole_between_pages_is_seen_whatever_their_names() {
    let page = |start, id: &[&str]| {
        let results: Vec<_> = id.iter().map(|id| json!({"accountId": id})).collect();
        json!({"results": results, "start": start, "limit": 1, "size": id.len()})
    };
    let with_last = |start| {
        let pages = format!("{}{}", page(0, &["acct-bo"]), page(start, &[]));
        Export::of_company("confluence/").with("confluence/members/grp-eng.json", pages).open()
    };
    assert!(with_last(1).problems().is_empty());
    assert!(with_last(2).problems()[0].message.contains("the page that starts at 1 is missing"));
}

#[test]
fn a_whole_list_does_not_vouch_for_a_cut_one() {
    let page = |head: serde_json::Value| {
        let mut page = json!({"kind": "drive#fileList", "files": []});
        page.as_object_mut().unwrap().extend(head.as_object().unwrap().clone());
        page
    };
    for (name, head) in [
        ("ana/files.json", json!({"nextPageToken": "t"})),
        ("bo/files.2.json", json!({"incompleteSearch": true})),
    ] {
        let export = Export::of_company("drive/").with("bo/files.json", page(json!({})));
        let snapshot = export.with(name, page(head)).open();
        let omissions = &report(&snapshot).sources[0].omissions;
        assert!(omissions.iter().any(|omission| omission.missing.contains("cut short")), "{name}");
    }
}

#[test]
fn a_slack_attachment_is_never_taken_for_rules() {
    let joins = json!({"mapping_format": 1, "accounts": {"slack:U0CY": "bo@larkspur.test"}});
    let snapshot = Export::of_company("slack/")
        .with("slack/__uploads/F1/notes.json", joins)
        .with("slack/general/attachments/F2-list.csv", "user,document,level\nana,plan,read")
        .open();
    check(&snapshot, "C0PAY: U0CY ana.duarte");
    assert_eq!((report(&snapshot).sources.len(), report(&snapshot).skipped.len()), (1, 2));
}

#[test]
fn a_wrong_answer_is_an_error_and_opens_nothing() {
    let snapshot = Export::of_company("microsoft365/").choosing("m365.hierarchical", "yse").open();
    check(&snapshot, "insurance: / unknown: others");
    assert_eq!(report(&snapshot).open_questions().count(), 1);
    assert!(snapshot.problems()[0].message.contains("choose from no, yes"));
}

#[test]
#[ignore = "needs ../shared/data"]
fn every_sample_reply_is_read_or_refused_with_a_reason() {
    let replies = Files::at(&real_data("replies")).unwrap();
    assert!(replies.all().len() >= 37);
    let mut refused = Vec::new();
    for file in replies.all() {
        match sources::read(
            &Files::at(&real_data(&format!("replies/{}", file.name))).unwrap(),
            &Progress::default(),
        ) {
            Ok(records) => {
                let source = records
                    .import
                    .as_ref()
                    .unwrap()
                    .sources
                    .first()
                    .map(|source| source.id.replace("m365", "microsoft365"));
                let folder = file.name.split('/').next().unwrap();
                assert!(
                    matches!(folder, "scim" | "indexes") || source.as_deref() == Some(folder),
                    "{}: {source:?}",
                    file.name
                );
                assert!(
                    visible_pairs(&crate::testing::compile(records)).is_empty(),
                    "{}",
                    file.name
                );
            }
            Err(error) => refused.push(format!("{}: {error}", file.name)),
        }
    }
    assert!(
        matches!(&refused[..], [only] if only.contains("get-project-roles") && only.contains("fetch the members of each")),
        "{refused:#?}"
    );
}
