//! What is written reads back the same, and replaces nothing unasked.

use std::io::ErrorKind;
use std::path::Path;

use super::*;
use crate::sources::native::{IfExists, write};
use crate::sources::readers::test_helpers::{fixture, fixture_with, import};
use crate::testing::{compile, fixture_path, now};
use crate::view::Snapshot;

fn open(path: &Path) -> KnowledgeBase {
    KnowledgeBase::new(sources::read(&Files::at(path).unwrap(), &Progress::default()).unwrap())
}

fn save(kb: &KnowledgeBase, path: &Path, if_exists: IfExists) -> std::io::Result<()> {
    write(kb, path, if_exists, &Progress::default())
}

/// The sample was written by the first release and uses every field. It is never regenerated.
#[test]
fn the_stored_sample_of_format_1_opens_and_is_written_back_unchanged() {
    let stored = fixture_path("stored/native-1");
    let kb = open(&stored);
    assert_eq!(problems(&kb, Severity::Warning), [""; 0]);
    assert_eq!(problems(&kb, Severity::Error).len(), 2);
    assert!(kb.lost_group.is_some() && kb.item(kb.find_item("torn").unwrap()).flaw().is_some());
    let folder = tempfile::tempdir().unwrap();
    save(&kb, folder.path(), IfExists::Refuse).unwrap();
    let contents = |path| {
        let files = Files::at(path).unwrap();
        files.all().iter().map(|file| (file.name.clone(), file.text().unwrap())).collect::<Vec<_>>()
    };
    assert_eq!(contents(folder.path()), contents(&stored));
}

#[test]
fn an_absent_docs_table_stays_absent_and_an_empty_one_stays_empty() {
    for (table, no_docs_table) in [("chunks.jsonl", true), ("docs.jsonl", false)] {
        let folder = tempfile::tempdir().unwrap();
        save(&read(&[USERS, (table, "")]), folder.path(), IfExists::Refuse).unwrap();
        assert_eq!(open(folder.path()).no_docs_table, no_docs_table);
    }
}

#[test]
fn only_a_knowledge_base_is_replaced_and_only_when_asked() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("new/kb");
    let (old, new) = (read(&[USERS, DOCS]), read(&[USERS, ("docs.csv", "id\nd1")]));
    save(&old, &path, IfExists::Refuse).unwrap();
    assert_eq!(save(&new, &path, IfExists::Refuse).unwrap_err().kind(), ErrorKind::AlreadyExists);
    assert!(save(&new, folder.path(), IfExists::Replace).is_err());
    let cancelled = Progress::default();
    cancelled.cancel();
    assert!(write(&new, &path, IfExists::Replace, &cancelled).is_err());
    assert_eq!(open(&path).docs.len(), 0);
    for name in ["groups.csv", "notes.md", "probes.csv"] {
        std::fs::write(path.join(name), "id\n").unwrap();
    }
    save(&new, &path, IfExists::Replace).unwrap();
    let files = Files::at(&path).unwrap();
    let names: Vec<_> = files.all().iter().map(|file| &*file.name).collect();
    assert_eq!(names, ["docs.jsonl", "kb.json", "notes.md", "probes.csv", "users.jsonl"]);
    assert_eq!(open(&path).docs.len(), 1);
    assert_eq!(folder.path().join("new").read_dir().unwrap().count(), 1);
}

fn assert_reads_back(before: &Snapshot) {
    let folder = tempfile::tempdir().unwrap();
    save(before.kb(), folder.path(), IfExists::Refuse).unwrap();
    let after = crate::testing::open(folder.path());
    let matrix = |snapshot: &Snapshot| {
        let column = |item| snapshot.policy().column(item, now(before));
        snapshot.kb().item_ixs().map(column).collect::<Vec<_>>()
    };
    assert_eq!(matrix(&after), matrix(before), "{:#?}", after.problems());
}

#[test]
fn random_worlds_read_back_with_the_same_verdicts() {
    (0..100).for_each(|seed| assert_reads_back(&compile(crate::access::worlds::world(seed))));
}

#[test]
fn imports_read_back_with_the_same_verdicts() {
    let table = [("access.csv", "group,item\nhr,a\nlarge,b\neng,c")];
    for files in [
        fixture("elastic"),
        fixture("files"),
        fixture_with("scim", &table),
        fixture_with("ldif", &table),
    ] {
        assert_reads_back(&import(&files, &[]));
    }
}
