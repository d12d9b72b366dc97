//! One graph and one query engine, for packs and for documents alike.
//!
//! The mask is applied once, in [`Facts`]. Folds, walks, layouts and queries start from there and
//! cannot reach a fact that it left out.

mod fold;
mod graph;
mod layout;
mod lens;
mod masked;
mod overview;
mod query;
mod scene;
mod sieve;
mod sketch;
mod store;

#[cfg(test)]
mod tests;

pub use graph::{CELL, Graph};
pub use layout::board::LINE;
pub use lens::{Change, Details};
pub use masked::{Facts, Moment};
pub use overview::Overview;
pub use query::{Completions, QueryError, SUMMARY, Table};
pub use scene::{COLOURS, Mark, Scene, Scope, Swatch};
pub use sketch::Sketch;
pub use store::Store;

use serde::Serialize;

use super::Subset;
use crate::model::{ItemIx, Name};

/// A visible item at the other end of an edge.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Link {
    /// The edge points at the item that was asked about.
    pub incoming: bool,
    pub relation: Name,
    pub id: Name,
    pub title: Name,
}

impl Subset {
    /// The facts that exist for this viewer. It costs a pass over the log, so keep the result.
    pub fn facts(&self) -> Facts {
        Facts::new(self.sieve())
    }

    /// The edges between `item` and other visible items, outgoing first. A hidden item has none.
    pub fn links(&self, item: ItemIx) -> Vec<Link> {
        let Some(own) = self.passage_at(item) else { return Vec::new() };
        let link = |(incoming, relation, other): (bool, Name, Name)| {
            let title = self.passage(&other)?.title.into();
            Some(Link { incoming, relation, id: other, title })
        };
        let ends = match self.corpus.kb.pack {
            Some(_) => self.ends_in_pack(own.id),
            None => self.ends_in_documents(item, own.id),
        };
        let mut links: Vec<Link> = ends.into_iter().filter_map(link).collect();
        links.sort();
        links.dedup();
        links
    }

    fn ends_in_documents(&self, item: ItemIx, id: &Name) -> Vec<(bool, Name, Name)> {
        let outgoing =
            self.stated_edges(item).map(|(relation, to)| (false, relation.into(), to.clone()));
        let incoming = self.mask.iter().filter(|&other| other != item).flat_map(|other| {
            let here = self.stated_edges(other).filter(|(_, to)| *to == id);
            here.map(move |(relation, _)| {
                (true, relation.into(), self.corpus.kb.item(other).id().clone())
            })
        });
        outgoing.chain(incoming).collect()
    }

    fn ends_in_pack(&self, id: &Name) -> Vec<(bool, Name, Name)> {
        let sieve = self.sieve();
        let (pack, own) = (sieve.pack(), sieve.pack().symbols.get(id));
        let touching =
            pack.facts.iter().filter(|fact| own == Some(fact.entity) || own == Some(fact.value));
        let edges = touching
            .filter(|fact| sieve.admits(fact))
            .filter_map(|fact| Some(((fact.entity, fact.attr, fact.target()?), fact)));
        let end = |((from, relation, to), _)| {
            let (incoming, other) = if own == Some(from) { (false, to) } else { (true, from) };
            (incoming, pack.symbols[relation].clone(), pack.symbols[other].clone())
        };
        pack.schema.standing(edges).map(end).collect()
    }
}
