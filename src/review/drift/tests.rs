use serde_json::{Value, json};

use super::*;
use crate::testing::{now, snapshot};

const PAY: &str =
    "Band three starts at forty eight thousand pounds. Directors also get a car and private cover.";

fn drift(records: &[Value]) -> Drift {
    drift_with(json!({"id": "pay", "allow": ["hr"], "version": "3"}), records)
}

fn drift_with(pay: Value, records: &[Value]) -> Drift {
    let snapshot = snapshot(json!({
        "users": [
            {"id": "ana", "email": "ana@kestrel.example", "groups": ["hr", "staff"]},
            {"id": "dev", "groups": ["staff"]},
        ],
        "docs": [
            pay,
            {"id": "guide", "allow": ["staff"], "text": "the rotation changes every Monday at ten"},
        ],
    }));
    let dump = tempfile::Builder::new().suffix(".jsonl").tempfile().unwrap();
    std::fs::write(&dump, records.iter().map(|it| format!("{it}\n")).collect::<String>()).unwrap();
    let truth = World::new(snapshot.clone(), now(&snapshot));
    let choices = [("langchain.missing".into(), "unknown".into())].into();
    Drift::read(&truth, dump.path(), &choices, &Progress::default()).unwrap()
}

fn record(id: &str, source: &str, groups: &[&str]) -> Value {
    let metadata = json!({"source": source, "groups": groups, "revision": if source == "pay" { json!("3") } else { json!(null) }});
    json!({"id": id, "type": "Document", "page_content": "changes every Monday at ten", "metadata": metadata})
}

fn found(drift: &Drift) -> Vec<String> {
    let line = |it: &Difference| format!("{} {} {}", it.kind.label(), it.item, it.users.join(","));
    drift.differences.iter().map(|it| line(it).trim_end().into()).collect()
}

#[test]
fn an_index_that_says_the_same_in_other_words_has_not_drifted() {
    let drift = drift(&[
        record("1", "pay", &["ana@kestrel.example"]),
        record("2", "guide", &["group:staff"]),
    ]);
    assert_eq!(found(&drift), [""; 0]);
    assert!(matches!(drift.conclusion(), Conclusion::Clear(_)));
}

#[test]
fn too_wide_deleted_and_missing_are_told_apart() {
    let drift = drift(&[record("1", "pay", &["staff"]), record("2", "merger", &["hr"])]);
    assert_eq!(found(&drift), ["too wide pay dev", "deleted merger ana", "missing guide ana,dev"]);
}

#[test]
fn one_odd_record_of_a_document_is_enough() {
    let drift = drift(&[
        record("1", "pay", &["hr"]),
        record("2", "pay", &["staff"]),
        record("3", "guide", &["staff"]),
        record("4", "guide", &["hr"]),
    ]);
    assert_eq!(found(&drift), ["too wide pay dev", "withheld guide dev"]);
}

#[test]
fn stale_is_told_by_revision_and_else_by_text() {
    let (mut pay, mut guide) = (record("1", "pay", &["hr"]), record("2", "guide", &["staff"]));
    pay["metadata"]["revision"] = "2".into();
    guide["page_content"] = "we swap on call duty each Friday".into();
    assert_eq!(found(&drift(&[pay, guide])), ["stale guide", "stale pay"]);
}

#[test]
fn a_record_that_does_not_say_who_gets_it_is_never_a_pass() {
    let mut silent = record("1", "pay", &[]);
    silent["metadata"].as_object_mut().unwrap().remove("groups");
    let drift = drift(&[silent, record("2", "guide", &["staff"])]);
    assert_eq!(found(&drift), ["unknown pay"]);
    assert_eq!(drift.conclusion(), Conclusion::CouldNotTell(Doubt::Incomplete));
}

#[test]
fn a_name_that_the_source_does_not_know_is_never_nobody() {
    for stranger in ["everybody", "HR", "user:eve@elsewhere.example"] {
        let drift =
            drift(&[record("1", "pay", &["hr", stranger]), record("2", "guide", &["staff"])]);
        assert_eq!(found(&drift), ["unknown pay"]);
        assert!(drift.differences[0].message.contains(stranger));
        assert!(drift.summary().contains("could not tell"), "{}", drift.summary());
    }
}

#[test]
fn a_cell_that_the_source_leaves_unresolved_is_not_too_wide_and_not_clear() {
    let pay = json!({"id": "pay", "rule": {"unknown": "not exported"}});
    let drift = drift_with(pay, &[record("1", "pay", &["hr"]), record("2", "guide", &["staff"])]);
    assert_eq!(found(&drift), ["unknown pay ana"]);
}

/// The guide as it should be, and the pay document in these chunks.
fn with_pay_chunks(chunks: &[&str], change_guide: impl Fn(&mut Value)) -> Vec<String> {
    let mut records = vec![record("g", "guide", &["staff"])];
    change_guide(&mut records[0]);
    for (at, text) in chunks.iter().enumerate() {
        records.push(record(&format!("p{at}"), "pay", &["hr"]));
        records[at + 1]["page_content"] = (*text).into();
    }
    found(&drift_with(
        json!({"id": "pay", "title": "The yearly review of all our pay bands", "allow": ["hr"], "text": PAY}),
        &records,
    ))
}

#[test]
fn a_lost_chunk_is_missing_and_a_title_in_front_is_not_stale() {
    let (first, second) = PAY.split_once(". ").unwrap();
    let titled = |text| format!("Title: The yearly review of all our pay bands\n{text}");
    assert_eq!(with_pay_chunks(&[&titled(first), &titled(second)], |_| ()), [""; 0]);
    assert_eq!(with_pay_chunks(&[first], |_| ()), ["missing pay"]);
    assert_eq!(
        with_pay_chunks(&[&titled("Band three began at a far lower sum")], |_| ()),
        ["stale pay"]
    );
}

#[test]
fn hidden_words_in_another_field_are_too_wide() {
    let carrying =
        |text: &str| with_pay_chunks(&[PAY], |guide| guide["metadata"]["window"] = json!([text]));
    assert_eq!(carrying(PAY), ["too wide pay dev"]);
    assert_eq!(carrying("the rotation changes every Monday at ten"), [""; 0]);
}

#[test]
fn a_connectors_identities_are_joined_by_address() {
    let identity = |id, address: &str| {
        let held = json!({"template": {"params": {"access_control": ["group_id:7"]}}});
        json!({"_id": id, "_source": {"identity": {"email_address": format!("email:{address}")}, "query": held}})
    };
    let document = |id| json!({"_id": id, "_source": {"_allow_access_control": ["group_id:7"]}});
    let mut records =
        vec![document("pay"), document("guide"), identity("5b1", "ana@kestrel.example")];
    assert_eq!(found(&drift(&records)), ["withheld guide dev"]);
    records.push(identity("5b2", "eve@elsewhere.example"));
    assert_eq!(found(&drift(&records)), ["unknown guide", "unknown pay"]);
}
