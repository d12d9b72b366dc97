//! From files to a matrix and to a search, in time and in memory.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use super::plain::{self, PlainIndex};
use super::{best_of, report, timed};
use crate::support::Progress;
use crate::view::Snapshot;
use crate::view::search::{Options, Query};
use crate::workspace::Location;

/// Names the knowledge base that a child process opens, so that its peak is its own.
const MEMORY_PROBE: &str = "SIGHTLINE_BENCH_MEMORY_OF";

fn open(folder: &Path) -> Snapshot {
    Location::Path(folder.into()).open(&Progress::default()).unwrap()
}

fn index(snapshot: &Snapshot) {
    snapshot.unmasked().prepare_search(&Progress::default()).unwrap();
}

/// Until the first screen of cells is known.
pub fn to_matrix(folder: &Path) -> (Duration, Snapshot) {
    let parsed = best_of(2, || plain::parse_lines(folder));
    let first_screen = || {
        let snapshot = open(folder);
        let users: Vec<_> = snapshot.kb().user_ixs().take(64).collect();
        let items: Vec<_> = snapshot.kb().item_ixs().take(128).collect();
        std::hint::black_box(snapshot.policy().block(&users, &items, snapshot.now(None)));
        snapshot
    };
    let first = timed(first_screen).0;
    let (second, snapshot) = timed(first_screen);
    report("opening to a matrix / serde_json", first.min(second), parsed, 3.0);
    (first.min(second), snapshot)
}

/// Gives the time of indexing alone.
pub fn to_searchable(snapshot: &Snapshot, opened: Duration) -> (Duration, PlainIndex) {
    let (indexed, ()) = timed(|| index(snapshot));
    let (beside, plain) = timed(|| PlainIndex::of(&snapshot.unmasked()));
    report("opening to searchable / Tantivy indexing", opened + indexed, beside, 1.5);
    (indexed, plain)
}

pub fn from_stored_index(folder: &Path, index_folder: &Path, opened: Duration, indexed: Duration) {
    let with_stored_index = || {
        let snapshot = open(folder);
        snapshot.keep_index_in(index_folder);
        timed(|| index(&snapshot)).0
    };
    with_stored_index();
    let read = with_stored_index();
    report("reading the stored index / indexing", read, indexed, 0.2);
    report("reopening to searchable / opening to searchable", opened + read, opened + indexed, 0.2);
}

/// Of a process that opens, indexes, searches and draws a graph. Only Linux tells.
pub fn peak_memory(folder: &Path, input: u64) -> Option<u64> {
    let mut probe = Command::new(std::env::current_exe().unwrap());
    let output = probe.arg("scale").env(MEMORY_PROBE, folder).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let stdout = String::from_utf8_lossy(&output.stdout);
    let peaks = stdout
        .lines()
        .filter_map(|line| line.strip_prefix("VmHWM:")?.trim().strip_suffix(" kB")?.parse().ok());
    let [opened, indexed, peak] = peaks.map(|kib: u64| kib * 1024).collect::<Vec<_>>()[..] else {
        println!("  peak memory is not measured on this system");
        return None;
    };
    let ratio = peak as f64 / input as f64;
    let verdict = if ratio <= 3.0 && peak < 2 << 30 { "holds" } else { "MISSED" };
    println!(
        "  peak memory {} MiB ({} opened, {} indexed) = {ratio:.2} times the input  (at most 3, and 2 GiB) {verdict}",
        peak >> 20,
        opened >> 20,
        indexed >> 20
    );
    Some(peak)
}

/// True in the child process that [`peak_memory`] starts, once it has done its work.
pub fn serve_as_memory_probe() -> bool {
    let Some(folder) = std::env::var_os(MEMORY_PROBE) else { return false };
    let print_status =
        || println!("{}", std::fs::read_to_string("/proc/self/status").unwrap_or_default());
    let snapshot = open(folder.as_ref());
    print_status();
    let view = snapshot.view_as(super::viewers(&snapshot)[0], snapshot.now(None));
    view.search(&Query::parse("budget plan").unwrap(), &Options::full(10), &Progress::default())
        .unwrap();
    print_status();
    super::searching::first_graph(&view);
    print_status();
    true
}
