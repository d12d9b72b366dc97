//! One graph and one query engine, for every knowledge base.
//!
//! The mask is applied once, in [`Facts`]. Folds, walks, layouts and queries start from there and
//! cannot reach a fact that it left out.

mod admission;
pub(super) mod digest;
mod fold;
mod graph;
mod items;
mod kinship;
mod layout;
mod lens;
mod masked;
mod overview;
mod query;
mod scene;
mod sketch;

#[cfg(test)]
mod tests;

pub use fold::Milestone;
pub use graph::{CELL, Graph};
pub use layout::board::LINE;
pub use lens::{Change, Details};
pub use masked::Facts;
pub use overview::Overview;
pub use query::{Completions, QueryError, SUMMARY, Table};
pub use scene::{COLOURS, Framing, Glyph, SHAPES, Scene, Swatch};
pub use sketch::Sketch;

use serde::Serialize;

use super::Subset;
use crate::model::{ItemIx, Name};
use admission::Admission;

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
        Facts::new(self.admission())
    }

    /// The edges between `item` and other visible items, outgoing first. A hidden item has none.
    pub fn links(&self, item: ItemIx) -> Vec<Link> {
        let Some(own) = self.passage_at(item) else { return Vec::new() };
        let link = |(incoming, relation, other): (bool, Name, Name)| {
            let title = self.passage(&other)?.title.into();
            Some(Link { incoming, relation, id: other, title })
        };
        let ends = [self.ends_in_log(own.id), self.ends_in_items(item, own.id)];
        let mut links: Vec<Link> = ends.into_iter().flatten().filter_map(link).collect();
        links.sort();
        links.dedup();
        links
    }

    fn ends_in_items(&self, item: ItemIx, id: &Name) -> Vec<(bool, Name, Name)> {
        let outgoing =
            self.corpus.edges_of(item).map(|(relation, to)| (false, relation.into(), to.clone()));
        let incoming = self.mask.iter().filter(|&other| other != item).flat_map(|other| {
            let here = self.corpus.edges_of(other).filter(|(_, to)| *to == id);
            here.map(move |(relation, _)| {
                (true, relation.into(), self.corpus.kb.item(other).id().clone())
            })
        });
        outgoing.chain(incoming).collect()
    }

    fn ends_in_log(&self, id: &Name) -> Vec<(bool, Name, Name)> {
        let (log, nodes) = self.stated_facts();
        let admission = Admission::new(log, nodes, self.mask.clone());
        let (log, own) = (&admission.log, admission.log.symbols.get(id));
        let touching =
            log.facts.iter().filter(|fact| own == Some(fact.entity) || own == Some(fact.value));
        let edges = touching
            .filter(|fact| admission.admits(fact))
            .filter_map(|fact| Some(((fact.entity, fact.attr, fact.target()?), fact)));
        let end = |((from, relation, to), _)| {
            let (incoming, other) = if own == Some(from) { (false, to) } else { (true, from) };
            (incoming, log.symbols[relation].clone(), log.symbols[other].clone())
        };
        log.schema.standing(edges).map(end).collect()
    }
}
