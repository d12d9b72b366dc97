//! From files to a matrix and to a search, in time and in memory.

use std::path::Path;
use std::time::Duration;

use super::plain::{self, PlainIndex};
use super::subjects::open;
use super::{best_of, child, report, timed};
use crate::support::Progress;
use crate::view::Snapshot;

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

/// A first visit, one that makes a store, and one that reopens it. Gives the first one's peak memory.
pub fn with_and_without_a_store(folder: &Path, store: &Path, input: u64) -> u64 {
    let (first, storing) = (child::visit(folder, None), child::visit(folder, Some(store)));
    let visits = [(); 3].map(|()| child::visit(folder, Some(store)));
    let again = visits.iter().min_by_key(|visit| visit.first_result).unwrap();
    report(
        "reopening to a first result / a first opening",
        again.first_result,
        first.first_result,
        0.05,
    );
    println!(
        "  making the store of {} MB takes {:.2?} more; reopening alone {:.2?}; View as from it {:.2?}, and without {:.2?}",
        plain::size_of_files(store) / 1_000_000,
        storing.first_result.saturating_sub(first.first_result),
        again.opened,
        again.view_as,
        first.view_as
    );
    for (what, visit, at_most) in [("peak memory", &first, 1.5), ("the same, reopened", again, 0.5)]
    {
        let (ratio, [opened, searched, peak]) =
            (visit.peaks[2] as f64 / input as f64, visit.peaks.map(|bytes| bytes >> 20));
        let verdict = if ratio <= at_most { "holds" } else { "MISSED" };
        println!(
            "  {what} {peak} MiB ({opened} opened, {searched} searched) = {ratio:.2} times the files  (at most {at_most}) {verdict}"
        );
    }
    first.peaks[2]
}
