//! Whether compiling, masking and walking a pack grow in step with its facts.

use std::fmt::Write;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;

use super::{best_of, report};
use crate::model::{Doc, Records};
use crate::sources::{self, Files};
use crate::support::Progress;
use crate::view::Snapshot;

const FACTS_A_NODE: usize = 10;
const SCHEMA: &str = "@relations\nneeds\n@acl\nclasses=open,closed\ngrant reader open\n";
/// Ten times the facts should take ten times as long. Leaving the processor's caches costs some
/// more; anything quadratic would take a hundred.
const LINEAR: f64 = 25.0;

pub fn run() {
    let (small, large) = (measure(100_000), measure(1_000_000));
    for (at, step) in ["compile", "mask", "follow*"].into_iter().enumerate() {
        report(&format!("{step}: 1,000,000 facts against 100,000"), large[at], small[at], LINEAR);
    }
    let layout = |nodes: usize| {
        let facts = open(pack(nodes).path()).unmasked().facts();
        best_of(3, || facts.graph(usize::MAX))
    };
    report("layout: 2,000 nodes against 200", layout(2_000), layout(200), LINEAR);
    let (large, small) = (graph_of_documents(1_000_000), graph_of_documents(100_000));
    report("graph: 1,000,000 visible documents against 100,000", large, small, LINEAR);
}

/// Each document links to one before it.
fn graph_of_documents(count: usize) -> Duration {
    let mut random = fastrand::Rng::with_seed(7);
    let doc = |at: usize| {
        let mut doc = Doc::new(format!("d{at}"));
        doc.content.links.push(format!("d{}", random.usize(..=at)).into());
        Arc::new(doc)
    };
    let records = Records { docs: (0..count).map(doc).collect(), ..Records::default() };
    let view = Snapshot::new(records, &Progress::default()).expect("nobody cancels").unmasked();
    best_of(2, || view.facts().graph(usize::MAX))
}

fn measure(facts: usize) -> [Duration; 3] {
    let folder = pack(facts / FACTS_A_NODE);
    let snapshot = open(folder.path());
    let reader = snapshot.kb().find_user("reader").expect("the schema grants to it");
    let mask = || snapshot.view_as(reader, Timestamp::UNIX_EPOCH).facts();
    let masked = mask();
    let walk = || masked.query("nodes | where id=n1 | follow* needs | count").expect("it parses");
    println!("  {facts} facts: the walk gives {}", walk().lines().collect::<String>());
    [best_of(3, || open(folder.path())), best_of(5, mask), best_of(5, walk)]
}

fn open(folder: &std::path::Path) -> Snapshot {
    let progress = Progress::default();
    let files = Files::at(folder).expect("it was just written");
    Snapshot::new(sources::read(&files, &progress).expect("it is a pack"), &progress)
        .expect("nobody cancels")
}

/// Each node has a label, four attributes and five edges to random others. One in five is closed.
fn pack(count: usize) -> tempfile::TempDir {
    let mut random = fastrand::Rng::with_seed(7);
    let (mut nodes, mut edges) = (String::new(), String::new());
    for node in 0..count {
        let class = if node % 5 == 0 { "closed" } else { "open" };
        let (cost, owner) = (random.u8(..), random.u8(..));
        let _ = writeln!(
            nodes,
            "n{node}: Task {node}\n cls={class}\n kind=task\n cost={cost}\n owner=p{owner}"
        );
        for _ in 0..5 {
            let _ = writeln!(edges, "n{node} -> n{} needs", random.usize(..count));
        }
    }
    let folder = tempfile::tempdir().expect("a scratch folder");
    for (name, text) in [("kg.schema", SCHEMA), ("kg.nodes", &nodes), ("kg.edges", &edges)] {
        std::fs::write(folder.path().join(name), text).expect("room for a scratch file");
    }
    folder
}
