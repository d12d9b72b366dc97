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
use crate::model::assistant::Guidance;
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

    /// The part of this view that `keep` accepts. A view can only ever get narrower.
    pub fn narrowed(&self, mut keep: impl FnMut(Passage) -> bool) -> Self {
        let kept = |item| self.passage_at(item).is_some_and(&mut keep);
        Self::new(self.corpus.clone(), Mask::from_fn(self.corpus.kb.item_count(), kept))
    }

    /// How the assistant should behave. It may name hidden items, so it is never shown as it is.
    pub fn guidance(&self) -> &Arc<Guidance> {
        &self.corpus.kb.guidance
    }

    /// The visible items, in id order.
    pub fn passages(&self) -> impl Iterator<Item = Passage<'_>> {
        self.mask.iter().map(|item| self.corpus.passage(item))
    }

    /// The visible items that have a provenance, in id order. Usually they are few.
    pub fn annotated(&self) -> impl Iterator<Item = Passage<'_>> {
        self.corpus.annotated().iter().filter_map(|&item| self.passage_at(item))
    }

    /// `None` alike for an item that is hidden and for one that does not exist.
    pub fn passage(&self, id: &str) -> Option<Passage<'_>> {
        self.passage_at(self.corpus.kb.item_by_id(id)?)
    }

    pub fn passage_at(&self, item: ItemIx) -> Option<Passage<'_>> {
        self.mask.contains(item).then(|| self.corpus.passage(item))
    }
}
