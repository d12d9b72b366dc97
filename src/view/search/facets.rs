//! Counts of tags and sources among the hits, and filters on them.

use std::cmp::Reverse;

use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::segment::Segment;
use crate::model::Name;
use crate::view::Passage;
use crate::view::corpus::Corpus;

/// A facet lists its commonest values, up to this many.
const MOST_VALUES: usize = 50;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Facet {
    Tag,
    Source,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Filter {
    pub facet: Facet,
    pub value: Name,
}

/// Commonest first, ties by value.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct Facets {
    pub tags: Vec<FacetCount>,
    pub source: Vec<FacetCount>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct FacetCount {
    pub value: Name,
    pub count: usize,
}

impl Facet {
    fn values<'a>(self, passage: &Passage<'a>) -> &'a [Name] {
        match self {
            Self::Tag => passage.tags,
            Self::Source => passage.source.map_or(&[], std::slice::from_ref),
        }
    }
}

impl Filter {
    pub(super) fn admits(&self, passage: &Passage) -> bool {
        self.facet.values(passage).contains(&self.value)
    }
}

impl Facets {
    pub(super) fn of_each<'a>(hits: impl Iterator<Item = Passage<'a>>) -> Self {
        let mut kinds = FxHashMap::default();
        for passage in hits {
            kinds.entry((passage.tags, passage.source)).or_insert((passage, 0)).1 += 1;
        }
        let kinds: Vec<_> = kinds.into_values().collect();
        Self { tags: commonest(Facet::Tag, &kinds), source: commonest(Facet::Source, &kinds) }
    }

    pub(super) fn of(found: &[FixedBitSet], segments: &[Segment], corpus: &Corpus) -> Self {
        let mut kinds = Vec::new();
        for (docs, Segment { labels, .. }) in found.iter().zip(segments) {
            let mut counts = vec![0; labels.examples.len()];
            docs.ones().for_each(|doc| counts[labels.kind_of[doc] as usize] += 1);
            let present = labels.examples.iter().zip(counts).filter(|&(_, count)| count > 0);
            kinds.extend(present.map(|(&example, count)| (corpus.passage(example), count)));
        }
        Self { tags: commonest(Facet::Tag, &kinds), source: commonest(Facet::Source, &kinds) }
    }
}

fn commonest(facet: Facet, kinds: &[(Passage, usize)]) -> Vec<FacetCount> {
    // Beside each count is the last kind added to it, so that a repeated tag counts once.
    let mut counts: FxHashMap<&Name, (usize, Option<usize>)> = FxHashMap::default();
    for (kind, (passage, hits)) in kinds.iter().enumerate() {
        for value in facet.values(passage) {
            let (count, last) = counts.entry(value).or_default();
            if last.replace(kind) != Some(kind) {
                *count += hits;
            }
        }
    }
    let mut counts: Vec<_> =
        counts.into_iter().map(|(value, (count, _))| (Reverse(count), value)).collect();
    counts.sort_unstable();
    let listed = counts.into_iter().take(MOST_VALUES);
    listed.map(|(Reverse(count), value)| FacetCount { value: value.clone(), count }).collect()
}

/// Drops from `found` whatever fails a filter.
pub fn narrow(
    found: &mut [FixedBitSet],
    segments: &[Segment],
    corpus: &Corpus,
    filters: &[Filter],
) {
    if filters.is_empty() {
        return;
    }
    for (docs, Segment { labels, .. }) in found.iter_mut().zip(segments) {
        let passes = labels.examples.iter().map(|&example| {
            let passage = corpus.passage(example);
            filters.iter().all(|filter| filter.admits(&passage))
        });
        let passes: Vec<bool> = passes.collect();
        for doc in docs.clone().ones().filter(|&doc| !passes[labels.kind_of[doc] as usize]) {
            docs.remove(doc);
        }
    }
}
