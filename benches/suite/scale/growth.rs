//! What ten times the size costs, where nearly everything has changed and where there is no text.

use std::io::Write;
use std::path::Path;
use std::time::Duration;

use serde_json::json;

use super::subjects::{open, write};
use super::{child, report, timed};
use crate::demo::Company;
use crate::support::{Progress, atomic};
use crate::view::World;
use crate::workspace::Request;
use crate::workspace::changes::{FindDiff, FindDrift};

pub fn of_differences() {
    let [small, large] = [1, 10].map(|times| differences(5_000 * times, 100_000 * times));
    for (at, what) in
        ["diff of unrelated companies", "drift of a badly drifted dump"].iter().enumerate()
    {
        report(&format!("{what}: full / a tenth"), large[at], small[at], 15.0);
    }
}

/// Each with its opening.
fn differences(users: usize, docs: usize) -> [Duration; 2] {
    let (scratch, progress) = (tempfile::tempdir().unwrap(), &Progress::default());
    let [ours, theirs, dump] = ["ours", "theirs", "dump.jsonl"].map(|it| scratch.path().join(it));
    write(Company::new(users, docs, 1), &ours);
    write(Company::new(users, docs, 2), &theirs);
    let (opening, new) = timed(|| World::at(open(&ours), None));
    let (diff, found) = timed(|| {
        let old = World::at(open(&theirs), None);
        FindDiff { old, new: new.clone(), edits: Vec::new() }.run(progress).unwrap()
    });
    assert!(found.items.len() > docs / 2);
    drop(found);
    write_drifted_dump(&new, &dump);
    let truth = new.edited(&[], progress).unwrap();
    let choices = [("langchain.missing".into(), "unknown".into())].into();
    let (drift, found) = timed(|| FindDrift { truth, dump, choices }.run(progress).unwrap());
    assert!(found.differences.len() > docs / 2);
    [opening + diff, opening + drift]
}

/// Every document is served to the wrong people: all staff, or the groups of someone else.
fn write_drifted_dump(world: &World, path: &Path) {
    let (kb, mut rng) = (world.kb(), fastrand::Rng::with_seed(1));
    let write = |out: &mut dyn Write| {
        for (at, item) in kb.item_ixs().map(|item| kb.item(item)).enumerate() {
            let someone = kb.users[rng.usize(..kb.users.len())].groups.last();
            let group = someone.filter(|_| at % 4 > 0).map_or("staff", |group| group.as_str());
            let metadata = json!({"source": item.id(), "groups": [group]});
            let (id, text) = (at.to_string(), item.text());
            let record =
                json!({"id": id, "type": "Document", "page_content": text, "metadata": metadata});
            writeln!(out, "{record}")?;
        }
        Ok(())
    };
    atomic::write_file(path, write).unwrap();
}

pub fn to_ten_million() {
    let [million, ten_million] =
        [(50_000, 1_000_000), (100_000, 10_000_000)].map(|(users, docs)| {
            let scratch = tempfile::tempdir().unwrap();
            child::write_without_text(users, docs, &scratch.path().join("kb"));
            child::visit(&scratch.path().join("kb"), None)
        });
    let [opened, _, peak] = ten_million.peaks.map(|bytes| bytes as f64 / f64::from(1 << 30));
    println!(
        "  10 million documents without text: open in {:.1?} and {opened:.1} GiB, searched in {:.1?} and {peak:.1} GiB  (at most 12) {}",
        ten_million.opened,
        ten_million.first_result,
        if peak < 12.0 { "holds" } else { "MISSED" }
    );
    report("View as / the same at a million", ten_million.view_as, million.view_as, 15.0);
}
