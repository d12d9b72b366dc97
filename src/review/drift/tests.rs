use serde_json::{Value, json};

use super::*;
use crate::testing::{now, snapshot};

fn drift(records: &[Value]) -> Drift {
    let snapshot = snapshot(json!({
        "users": [
            {"id": "ana", "email": "ana@kestrel.example", "groups": ["hr", "staff"]},
            {"id": "dev", "groups": ["staff"]},
        ],
        "docs": [
            {"id": "pay", "allow": ["hr"], "version": "3"},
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
    let drift =
        drift(&[record("1", "pay", &["ana@kestrel.example"]), record("2", "guide", &["Staff"])]);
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
        record("4", "guide", &["hr", "ghosts"]),
    ]);
    assert_eq!(found(&drift), ["too wide pay dev", "withheld guide dev"]);
    assert!(drift.notes.iter().any(|note| note.contains("ghosts")), "{:?}", drift.notes);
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
