//! Helpers for the tests of every module.

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use proptest::test_runner::{Config, RngSeed};

use crate::model::Records;
use crate::sources::{self, Files};
use crate::support::Progress;
use crate::view::{Snapshot, View};

/// A knowledge base from `(file name, content)` pairs, read as any folder is.
pub fn snapshot_of(files: &[(&str, &str)]) -> Snapshot {
    compile(sources::read(&Files::in_memory(files), &Progress::default()).unwrap())
}

/// A knowledge base from one JSON object of tables: `json!({"users": [...], "docs": [...]})`.
pub fn snapshot(tables: serde_json::Value) -> Snapshot {
    let files: Vec<_> = tables
        .as_object()
        .unwrap()
        .iter()
        .map(|(table, rows)| (format!("{table}.json"), rows.to_string()))
        .collect();
    snapshot_of(
        &files.iter().map(|(name, rows)| (name.as_str(), rows.as_str())).collect::<Vec<_>>(),
    )
}

pub fn compile(records: Records) -> Snapshot {
    Snapshot::new(records, &Progress::default()).unwrap()
}

pub fn open(path: &Path) -> Snapshot {
    compile(sources::read(&Files::at(path).unwrap(), &Progress::default()).unwrap())
}

pub fn fixture_path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures").join(name)
}

pub fn fixture(name: &str) -> Snapshot {
    open(&fixture_path(name))
}

/// A path in the real data sets. Tests that call this are `#[ignore]`d, and `.ci/run` runs them.
pub fn real_data(name: &str) -> PathBuf {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/data").join(name);
    assert!(path.exists(), "this test needs {}", path.display());
    path
}

/// The knowledge base's own `today`, or a fixed day: tests never read the clock.
pub fn now(snapshot: &Snapshot) -> Timestamp {
    snapshot.kb().today.unwrap_or_else(|| time("2026-03-02"))
}

pub fn time(text: &str) -> Timestamp {
    sources::parse_time(text).unwrap()
}

pub fn view_as(snapshot: &Snapshot, user: &str) -> View {
    snapshot.view_as(snapshot.kb().find_user(user).unwrap(), now(snapshot))
}

/// Property tests draw the same cases on every run.
pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() }
}
