//! Some of a snapshot's content, as if nothing else existed.

use std::ops::Deref;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use super::corpus::{Corpus, Passage};
use super::facts::digest::Digest;
use super::search::{Index, Statistics};
use crate::access::Mask;
use crate::model::assistant::Guidance;
use crate::model::{ItemIx, KnowledgeBase};

/// The items in a mask. It offers no way back to rules or to other items, and whatever it returns
/// is what it would return had they never existed. Cheap to clone, and equal only to its clones.
#[derive(Clone)]
pub struct Subset {
    pub(super) corpus: Arc<IndexedCorpus>,
    pub(super) mask: Mask,
    pub(super) statistics: Arc<Statistics>,
}

/// A corpus and what its subsets share, each part built when it is first needed.
pub(super) struct IndexedCorpus {
    corpus: Corpus,
    pub index: Index,
    pub digest: OnceLock<Digest>,
}

impl IndexedCorpus {
    pub fn new(kb: Arc<KnowledgeBase>) -> Arc<Self> {
        Arc::new(Self { corpus: Corpus::new(kb), index: Index::default(), digest: OnceLock::new() })
    }
}

impl Deref for IndexedCorpus {
    type Target = Corpus;

    fn deref(&self) -> &Corpus {
        &self.corpus
    }
}

impl Subset {
    pub(super) fn new(corpus: Arc<IndexedCorpus>, mask: Mask) -> Self {
        Self { corpus, mask, statistics: Arc::default() }
    }

    /// The files and folders that were opened, which no export may replace.
    pub fn read_from(&self) -> &[PathBuf] {
        &self.corpus.kb.read_from
    }

    pub fn mask(&self) -> &Mask {
        &self.mask
    }

    /// The part of this subset that `keep` accepts. It can only ever get narrower.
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

impl PartialEq for Subset {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.statistics, &other.statistics)
    }
}
