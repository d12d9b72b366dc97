//! Exact nearness over a mask. Every visible vector is read, and no other.

use std::cmp::Ordering;
use std::ops::Range;

use rayon::prelude::*;

use super::SearchError;
use super::vector_table::VectorTable;
use crate::embedding::{DumpShortfall, Embeddable, Encoder, Vectors, dot, dots};
use crate::model::ItemIx;
use crate::support::Progress;
use crate::support::sentences::sentences;
use crate::view::{Passage, Subset};

/// How many vectors are read in step.
const ABREAST: usize = 8;
const ITEMS_FOR_A_THREAD: usize = 1024;
/// Of one passage. Only a record of a dump can have many more.
const MOST_SENTENCES: usize = 48;

/// An item, at the nearest of its passages.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Near {
    pub item: ItemIx,
    pub cosine: f32,
    passage: u32,
}

/// The sentences of one passage, each with its vector.
pub struct SentenceVectors {
    pub ranges: Vec<Range<usize>>,
    vectors: Vectors,
}

impl Near {
    /// Best first, ties by id.
    pub(super) fn order(a: &Self, b: &Self) -> Ordering {
        b.cosine.total_cmp(&a.cosine).then(a.item.cmp(&b.item))
    }
}

impl SentenceVectors {
    pub fn iter(&self) -> impl Iterator<Item = (&Range<usize>, &[f32])> {
        let dimensions = (self.vectors.len() / self.ranges.len().max(1)).max(1);
        self.ranges.iter().zip(self.vectors.chunks(dimensions))
    }

    /// The first of those nearest to `vector`, and its cosine.
    pub fn nearest(&self, vector: &[f32]) -> Option<(Range<usize>, f32)> {
        let scored = self.iter().map(|(range, own)| (range.clone(), dot(own, vector)));
        scored.min_by(|a, b| b.1.total_cmp(&a.1))
    }
}

impl Subset {
    /// Embeds the visible items that have no vectors yet, and no others.
    pub fn prepare_vectors(
        &self,
        encoder: &Encoder,
        progress: &Progress,
    ) -> Result<(), SearchError> {
        let table = self.table(encoder);
        let missing: Vec<_> =
            self.mask.iter().filter(|item| table[item.index()].get().is_none()).collect();
        let texts: Vec<_> =
            missing.iter().map(|&item| embeddable(self.corpus.passage(item))).collect();
        for (item, vectors) in missing.iter().zip(encoder.items(&texts, progress)?) {
            table[item.index()].get_or_init(|| vectors);
        }
        Ok(())
    }

    /// Judges the user's own dump, if one was given, by the records of the visible items.
    pub fn check_dump(
        &self,
        encoder: &Encoder,
        progress: &Progress,
    ) -> Result<DumpShortfall, SearchError> {
        let ids = self.mask.iter().map(|item| self.corpus.kb.item(item).id().as_str());
        Ok(encoder.check_dump(&Vec::from_iter(ids), progress)?)
    }

    /// Each visible item with its vectors, in id order.
    pub fn vectors(
        &self,
        encoder: &Encoder,
        progress: &Progress,
    ) -> Result<Vec<(ItemIx, Vectors)>, SearchError> {
        self.prepare_vectors(encoder, progress)?;
        let table = self.table(encoder);
        let own = |item: ItemIx| Some((item, table[item.index()].get()?.clone()));
        Ok(self.mask.iter().filter_map(own).collect())
    }

    /// How near each visible item is to `vector`, in id order. Never from some of them alone.
    pub fn nearness(
        &self,
        encoder: &Encoder,
        vector: &[f32],
        progress: &Progress,
    ) -> Result<Vec<Near>, SearchError> {
        let mut near: Vec<_> =
            self.mask.iter().map(|item| Near { item, cosine: f32::MIN, passage: 0 }).collect();
        loop {
            let table = self.table(encoder);
            let parts = near.par_chunks_mut(ITEMS_FOR_A_THREAD);
            if parts.map(|part| measure(part, &table, vector)).all(|done| done.is_some()) {
                return Ok(near);
            }
            self.prepare_vectors(encoder, progress)?;
        }
    }

    /// The nearest `limit`, best first.
    pub fn nearest(
        &self,
        encoder: &Encoder,
        vector: &[f32],
        limit: usize,
        progress: &Progress,
    ) -> Result<Vec<Near>, SearchError> {
        Ok(best(self.nearness(encoder, vector, progress)?, limit, Near::order))
    }

    /// The bytes of the item's text that are the passage.
    pub fn extent(&self, encoder: &Encoder, near: &Near) -> Range<usize> {
        let passage = self.passage_at(near.item);
        passage.map_or(0..0, |it| encoder.extent(&embeddable(it), near.passage as usize))
    }

    /// Where the passages of a visible item lie in its text.
    pub fn extents(&self, item: ItemIx) -> Vec<Range<usize>> {
        self.passage_at(item).map(|it| embeddable(it).passages()).unwrap_or_default()
    }

    /// The sentences in each of these stretches of visible items.
    pub fn sentence_vectors(
        &self,
        encoder: &Encoder,
        stretches: &[(ItemIx, Range<usize>)],
        progress: &Progress,
    ) -> Result<Vec<SentenceVectors>, SearchError> {
        let cut = |(item, within): &(ItemIx, Range<usize>)| {
            let text = self.passage_at(*item).map_or("", |passage| passage.text);
            let found = sentences(text.get(within.clone()).unwrap_or_default()).into_iter();
            let found = found.map(|range| within.start + range.start..within.start + range.end);
            (text, found.take(MOST_SENTENCES).collect::<Vec<_>>())
        };
        let cut: Vec<_> = stretches.iter().map(cut).collect();
        let texts = |at: usize| cut[at].1.iter().map(|it| cut[at].0[it.clone()].into()).collect();
        let vectors = encoder.groups(cut.len(), texts, progress)?;
        let pairs = cut.into_iter().zip(vectors);
        Ok(pairs.map(|((_, ranges), vectors)| SentenceVectors { ranges, vectors }).collect())
    }

    fn table(&self, encoder: &Encoder) -> VectorTable {
        self.corpus.index.vectors.of(encoder, self.corpus.kb.item_count())
    }
}

/// `None` if one of the items has no vectors yet.
fn measure(items: &mut [Near], table: &VectorTable, query: &[f32]) -> Option<()> {
    let mut rows = Vec::with_capacity(items.len());
    for (at, near) in items.iter().enumerate() {
        let vectors = table[near.item.index()].get()?.chunks_exact(query.len());
        rows.extend(vectors.zip(0..).map(|(row, passage)| (row, at, passage)));
    }
    for group in rows.chunks(ABREAST) {
        let abreast: [_; ABREAST] = std::array::from_fn(|at| group[at.min(group.len() - 1)].0);
        for (&(_, at, passage), cosine) in group.iter().zip(dots(abreast, query)) {
            if cosine > items[at].cosine {
                (items[at].cosine, items[at].passage) = (cosine, passage);
            }
        }
    }
    Some(())
}

/// The first `limit` in `order`, sorted.
pub fn best<T>(mut all: Vec<T>, limit: usize, order: impl Fn(&T, &T) -> Ordering) -> Vec<T> {
    if limit < all.len() {
        all.select_nth_unstable_by(limit, &order);
        all.truncate(limit);
    }
    all.sort_unstable_by(order);
    all
}

fn embeddable(passage: Passage<'_>) -> Embeddable<'_> {
    Embeddable { id: passage.id, title: passage.title, text: passage.text }
}
