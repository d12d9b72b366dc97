//! Finds the loops in what should be a tree.

use std::hash::Hash;

use indexmap::IndexSet;
use rustc_hash::FxHashSet;

/// Every node that is its own ancestor, given each node with its parent.
pub fn members<T: Copy + Eq + Hash>(edges: impl Iterator<Item = (T, T)>) -> FxHashSet<T> {
    let mut nodes = IndexSet::new();
    let numbered =
        edges.map(|(child, parent)| (nodes.insert_full(child).0, nodes.insert_full(parent).0));
    let tree = petgraph::graph::DiGraph::<(), (), usize>::from_edges(numbered);
    let components = petgraph::algo::kosaraju_scc(&tree).into_iter();
    let cycles = components.filter(|all| all.len() > 1 || tree.contains_edge(all[0], all[0]));
    cycles.flatten().map(|node| nodes[node.index()]).collect()
}
