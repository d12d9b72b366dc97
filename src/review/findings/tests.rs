use proptest::prelude::*;
use serde_json::{Value, json};

use super::*;
use crate::access::Verdict;
use crate::access::worlds::world;
use crate::demo::Company;
use crate::model::{Edit, Name, Principal};
use crate::review::Level;
use crate::review::sensitivity::Sensitivity;
use crate::support::Progress;
use crate::testing::{compile, now, seeded, snapshot, time};
use crate::view::{Snapshot, World};

fn review(snapshot: &Snapshot) -> Review {
    review_with(&World::new(snapshot.clone(), now(snapshot)), &Setup::default().load().unwrap())
}

fn review_with(world: &World, criteria: &Criteria) -> Review {
    Review::new(&criteria.survey(world, &Progress::default()).unwrap(), criteria).unwrap()
}

fn company(users: usize, seed: u64, mistakes: bool) -> Snapshot {
    let company = Company { mistakes, ..Company::new(users, 1200, seed) };
    compile(company.records(&Progress::default()).unwrap())
}

/// Six employees, of whom two are in HR, and a guest.
fn office(docs: Value) -> Snapshot {
    let employee = |id: &str| json!({"id": id, "groups": if id < "c" { vec!["hr", "staff"] } else { vec!["staff"] }});
    let mut users = Vec::from(["ana", "ben", "cy", "dev", "emi", "fay"].map(employee));
    users.push(json!({"id": "gil", "kind": "guest", "groups": ["partners"]}));
    snapshot(json!({"users": users, "docs": docs}))
}

fn check(docs: Value, expected: &[&str]) {
    let findings = review(&office(docs)).findings;
    let lines = findings.iter().map(|it| format!("{}: {}", it.severity.name(), it.message));
    assert_eq!(Vec::from_iter(lines), expected);
}

#[test]
fn every_planted_mistake_is_found() {
    let review = review(&company(300, 1, true));
    let elsewhere = [
        Kind::OpenedWider,
        Kind::RewordedCopy,
        Kind::Wildcard,
        Kind::UnheldRelation,
        Kind::IdleRule,
    ];
    for kind in Kind::all().into_iter().filter(|kind| !elsewhere.contains(kind)) {
        let planted = format!("planted-{}", kind.name().replace('_', "-"));
        let is_it = |finding: &&Finding| {
            let mut named = finding.items.iter().chain(&finding.users);
            finding.kind == kind
                && (named.any(|id| id.starts_with(&planted))
                    || finding.message.contains("planted-cycle"))
        };
        assert_eq!(review.findings.iter().filter(is_it).count(), 1, "{kind:?}");
    }
    assert_eq!(review.findings[0].kind, Kind::CompanyWide);
    assert_eq!(review.findings[0].total_items, 5);
}

#[test]
fn a_clean_company_has_sensitive_items_and_no_high_finding() {
    for (users, seed) in [(12, 1), (60, 2), (400, 3)] {
        let review = review(&company(users, seed, false));
        assert_eq!(review.count(Level::High), 0, "{:?}", review.findings[0]);
        assert!(review.sensitive_items > 0);
    }
}

#[test]
fn each_proposed_fix_removes_its_finding() {
    let snapshot = company(100, 1, true);
    let findings = review(&snapshot).findings;
    let fixable: Vec<_> = findings
        .iter()
        .filter(|it| it.items.iter().any(|id| id.starts_with("planted")))
        .filter(|it| !it.edits.is_empty())
        .collect();
    assert_eq!(fixable.len(), 8);
    for finding in fixable {
        let after = review(&snapshot.edited(&finding.edits, &Progress::default()).unwrap());
        assert!(after.findings.iter().all(|it| it.id != finding.id), "{}", finding.message);
    }
}

#[test]
fn one_grant_on_a_folder_is_one_finding() {
    check(
        json!([
            {"id": "f", "title": "Payroll", "container": true, "allow": ["hr", "staff"]},
            {"id": "a", "parent": "f"},
            {"id": "b", "parent": "f"},
            {"id": "narrowed", "parent": "f", "inherit": "restrict", "allow": ["hr"]},
        ]),
        &["high: The grant to staff on “Payroll” exposes 2 items (pay) to 6 people."],
    );
}

#[test]
fn four_people_of_seven_are_not_the_company() {
    check(json!([{"id": "Salaries", "allow": ["hr", "user:cy", "user:dev"]}]), &[]);
}

#[test]
fn a_grant_that_an_export_repeats_on_each_file_is_one_finding() {
    let file =
        |id: &str| json!({"id": id, "parent": "f", "tags": ["PII"], "allow": ["hr", "partners"]});
    check(
        json!([{"id": "f", "container": true}, file("a"), file("b")]),
        &[
            "high: The grant to partners, repeated 2 times, exposes 2 items (personnel) to 1 outsider.",
        ],
    );
}

#[test]
fn a_public_grant_counts_unless_a_child_closes_it() {
    let public = json!({"who": "hr", "public": true, "link_only": true});
    check(
        json!([
            {"id": "f", "title": "Shared", "container": true, "allow": ["hr", public]},
            {"id": "Bonuses", "parent": "f"},
            {"id": "Salaries", "parent": "f", "inherit": "restrict", "allow": ["hr"]},
        ]),
        &["high: The grant to hr on “Shared” exposes “Bonuses” (pay) to the public."],
    );
}

#[test]
fn one_public_link_is_one_finding() {
    let link = json!({"who": "*", "public": true, "link_only": true});
    check(
        json!([{"id": "Bonuses", "allow": ["hr", link]}]),
        &["high: The grant to everyone exposes “Bonuses” (pay) to the public."],
    );
}

#[test]
fn a_copy_counts_and_a_footer_does_not() {
    let passage = "The band for a senior engineer runs from ninety to one hundred and twenty";
    let docs = |copies: usize| {
        let copy = |n| json!({"id": format!("c{n}"), "allow": ["staff"], "text": format!("FYI: {}!", passage.to_uppercase())});
        let source = json!({"id": "Pay bands", "allow": ["hr"], "text": passage});
        Value::from_iter((0..copies).map(copy).chain([source]))
    };
    check(
        docs(1),
        &[
            "high: A passage of “Pay bands” (pay) is repeated in “c0”, where 4 more people can read it.",
        ],
    );
    check(docs(30), &[]);
}

#[test]
fn a_chinese_or_japanese_copy_counts_and_a_stock_phrase_does_not() {
    let docs = |source: String, copy: String| {
        json!([
            {"id": "Pay bands", "allow": ["hr"], "text": source},
            {"id": "c", "allow": ["staff"], "text": copy},
        ])
    };
    let found =
        "high: A passage of “Pay bands” (pay) is repeated in “c”, where 4 more people can read it.";
    for (passage, phrase) in [
        (
            "高级工程师的年薪范围是九十万到一百二十万元，另有年终奖金",
            "如有任何问题请联系人力资源部",
        ),
        (
            "上級エンジニアの年収は九百万円から千二百万円までとし、賞与は別に支給する",
            "どうぞよろしくお願いいたします",
        ),
    ] {
        check(docs(format!("内部{passage}。"), format!("据说{passage}吧")), &[found]);
        check(docs(format!("{passage}。{phrase}"), format!("午餐。{phrase}")), &[]);
    }
}

#[test]
fn served_chunks_must_match_their_document() {
    let chunk = |id: &str, revision: &str, text: &str| json!({"id": id, "document": "d", "revision": revision, "text": text});
    let review = review(&snapshot(json!({
        "kb": {"chunk_checks": []},
        "users": [{"id": "ana"}],
        "docs": [{"id": "d", "version": "2", "allow": ["*"], "text": "one two three four five six"}],
        "chunks": [
            chunk("fine", "2", "two three four five"),
            chunk("old", "1", "two three four five"),
            chunk("other", "2", "something else was indexed here"),
        ],
    })));
    let mut items: Vec<_> = review.findings.iter().map(|it| it.items.join(" ")).collect();
    items.sort();
    assert_eq!(items, ["old", "other"]);
}

#[test]
fn a_decision_holds_until_its_date_or_until_the_audience_grows() {
    let before = office(json!([{"id": "Salaries", "allow": ["staff"]}]));
    let finding = &review(&before).findings[0];
    let (world, progress) = (World::new(before.clone(), time("2026-03-02")), Progress::default());
    let covers = Coverage::new(&world, &progress).of(finding).unwrap();
    let decide = |until| {
        Decision::new(finding, covers.clone(), ["Ana", "Pay is open here", until], world.now)
    };
    assert!(decide("2026-03-01").unwrap_err().to_string().contains("has passed"));
    let mut criteria = Setup::default().load().unwrap();
    criteria.decisions.put(decide("2026-06-30").unwrap());
    let status = |snapshot: &Snapshot, now| {
        let review = review_with(&World::new(snapshot.clone(), time(now)), &criteria);
        review.findings.iter().find(|it| it.id == finding.id).unwrap().status
    };
    assert_eq!(status(&before, "2026-06-30T23:59:59Z"), Status::Accepted);
    assert_eq!(status(&before, "2026-07-01"), Status::Reopened);
    let hire = Edit::AddMember { group: "staff".into(), member: Principal::parse("user:gil") };
    let grown = before.edited(&[hire], &Progress::default()).unwrap();
    assert_eq!(status(&grown, "2026-03-02"), Status::Reopened);
}

#[test]
fn a_slip_in_the_sensitivity_rules_is_an_error() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("rules.json");
    for (format, rule, cause) in [
        (1, r#""titel": "pay""#, "unknown field `titel`"),
        (1, r#""title": "(pay""#, "unclosed group"),
        (1, r#""title": "\bpay""#, "word boundary"),
        (1, r#""title": "a", "title": "b""#, "duplicate field"),
        (3, r#""title": "pay""#, "format 3"),
    ] {
        let rule = format!(r#"{{"name": "pay", "level": "high", {rule}}}"#);
        std::fs::write(&path, format!(r#"{{"format": {format}, "rules": [{rule}]}}"#)).unwrap();
        let error = Sensitivity::load(Some(&path), &[]).err().unwrap().to_string();
        assert!(error.contains("rules.json") && error.contains(cause), "{error}");
    }
}

fn next_month(before: Value, after: Value) -> Review {
    let saved = serde_json::to_string(&review(&office(before))).unwrap();
    let mut criteria = Setup::default().load().unwrap();
    criteria.baseline = Some(crate::support::versioned::parse(&saved).unwrap());
    let after = office(after);
    review_with(&World::new(after.clone(), now(&after)), &criteria)
}

#[test]
fn next_month_a_file_that_was_renamed_and_edited_is_not_fixed() {
    let docs = |id: &str, parent: &str, allow: &str| {
        json!([
            {"id": "f", "container": true},
            {"id": "g", "container": true},
            {"id": id, "parent": parent, "allow": [allow], "text": format!("Figures of {id}")},
        ])
    };
    for (parent, allow, fixed) in [("f", "staff", 0), ("f", "hr", 1), ("g", "staff", 1)] {
        let review = next_month(docs("Salaries", "f", "staff"), docs("Misc", parent, allow));
        assert_eq!((review.fixed.len(), review.unconfirmed.len()), (fixed, 1 - fixed));
    }
}

#[test]
fn next_month_a_low_finding_does_not_hide_that_an_item_was_opened() {
    let docs = |allow: &str| {
        json!([
            {"id": "f", "container": true, "allow": ["user:ana"]},
            {"id": "Diary", "parent": "f", "allow": [allow]},
        ])
    };
    let findings = next_month(docs("user:ana"), docs("staff")).findings;
    let kinds = Vec::from_iter(findings.iter().map(|it| it.kind));
    assert_eq!(kinds, [Kind::OpenedWider, Kind::WiderThanFolder]);
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn ids_are_distinct_and_reach_is_that_of_the_reference(seed: u64) {
        let mut records = world(seed);
        records.docs.iter_mut().for_each(|doc| std::sync::Arc::make_mut(doc).content.tags.push("pii".into()));
        let snapshot = compile(records);
        let (kb, findings) = (snapshot.kb(), review(&snapshot).findings);
        let ids: std::collections::BTreeSet<_> = findings.iter().map(|it| &it.id).collect();
        prop_assert_eq!(ids.len(), findings.len());
        let matrix = crate::access::reference::matrix(kb, now(&snapshot));
        for finding in &findings {
            let verdict = match finding.kind {
                Kind::CompanyWide => Verdict::Visible,
                Kind::ByLink => Verdict::LinkOnly,
                _ => continue,
            };
            let has = |row: &Vec<_>, id: &Name| row[kb.item_by_id(id).unwrap().index()] == verdict;
            let reached = matrix.iter().filter(|row| finding.items.iter().any(|id| has(row, id)));
            prop_assert_eq!(finding.people, reached.count() as u64);
        }
    }
}
