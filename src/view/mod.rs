//! A snapshot seen through a mask. Content reaches a viewer only through a [`View`].

mod corpus;
pub mod facts;
pub mod search;
mod snapshot;

pub use corpus::Passage;
pub use snapshot::{EditFailure, Snapshot};

use std::sync::Arc;

use crate::access::Mask;
use crate::model::ItemIx;
use corpus::Corpus;

/// Everything that exists for one viewer. It offers no way back to rules or to hidden items, and
/// whatever it returns is what it would return had they never existed. Cheap to clone.
#[derive(Clone)]
pub struct View {
    corpus: Arc<Corpus>,
    mask: Mask,
    statistics: Arc<search::Statistics>,
}

impl View {
    fn new(corpus: Arc<Corpus>, mask: Mask) -> Self {
        Self { corpus, mask, statistics: Arc::default() }
    }

    pub fn mask(&self) -> &Mask {
        &self.mask
    }

    /// The visible items, in id order.
    pub fn passages(&self) -> impl Iterator<Item = Passage<'_>> {
        self.mask.iter().map(|item| self.corpus.passage(item))
    }

    /// `None` alike for an item that is hidden and for one that does not exist.
    pub fn passage(&self, id: &str) -> Option<Passage<'_>> {
        self.passage_at(self.corpus.kb.item_by_id(id)?)
    }

    pub fn passage_at(&self, item: ItemIx) -> Option<Passage<'_>> {
        self.mask.contains(item).then(|| self.corpus.passage(item))
    }
}
