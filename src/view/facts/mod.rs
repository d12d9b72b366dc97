//! One graph and one query engine, for packs and for documents alike.
//!
//! The mask is applied once, in [`Facts`]. Folds, walks, layouts and queries start from there and
//! cannot reach a fact that it left out.

mod fold;
mod graph;
mod layout;
mod masked;
mod query;
mod sieve;
mod store;

#[cfg(test)]
mod tests;

pub use graph::Graph;
pub use masked::Facts;
pub use query::{Completions, QueryError, Table, Value};
pub use store::Store;

use serde::Serialize;

use super::View;
use crate::model::{ItemIx, Name};
use sieve::Sieve;

/// A visible item at the other end of an edge.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Link {
    /// The edge points at the item that was asked about.
    pub incoming: bool,
    pub relation: Name,
    pub id: Name,
    pub title: Name,
}

impl View {
    /// The facts that exist for this viewer. It costs a pass over the log, so keep the result.
    pub fn facts(&self) -> Facts {
        Facts::new(self.sieve())
    }

    /// The edges between `item` and other visible items, outgoing first. A hidden item has none.
    pub fn links(&self, item: ItemIx) -> Vec<Link> {
        let sieve = self.sieve();
        let pack = sieve.pack();
        let Some(own) = self.passage_at(item).and_then(|own| pack.symbols.get(own.id)) else {
            return Vec::new();
        };
        let touching = pack.facts.iter().filter(|fact| fact.entity == own || fact.value == own);
        let edges = touching
            .filter(|fact| sieve.admits(fact))
            .filter_map(|fact| Some(((fact.entity, fact.attr, fact.target()?), fact)));
        let mut links: Vec<Link> = (pack.schema.standing(edges))
            .filter_map(|((from, relation, to), _)| {
                let other = self.passage(&pack.symbols[if from == own { to } else { from }])?;
                Some(Link {
                    incoming: from != own,
                    relation: pack.symbols[relation].clone(),
                    id: other.id.clone(),
                    title: other.title.into(),
                })
            })
            .collect();
        links.sort();
        links
    }

    fn sieve(&self) -> Sieve {
        Sieve::new(self.corpus.facts.log(&self.corpus), self.mask.clone())
    }
}
