//! BM25 weights over a mask, and the best documents under them.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::OnceLock;

use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;
use tantivy::DocId;
use tantivy::query::Bm25Weight;

use super::index::Built;
use super::matching::{Matches, union};
use super::query::Query;
use crate::access::Mask;
use crate::model::ItemIx;

/// BM25's k1 + 1: however often a word comes, it scores no more than this many times once.
const SATURATION: f32 = 2.2;

/// What a subset works out once, on its first search.
#[derive(Default)]
pub struct Statistics {
    average_length: OnceLock<f32>,
}

pub type Weight = Bm25Weight;

pub struct Scored {
    pub item: ItemIx,
    pub score: f32,
}

impl Statistics {
    /// One weight a clause. A phrase is weighed as a word of its own, by how many items hold it.
    pub(super) fn weights(&self, query: &Query, matches: &Matches, mask: &Mask) -> Vec<Weight> {
        let weights = query.clauses.values().enumerate().map(|(clause, &boost)| {
            let average = *self.average_length.get_or_init(|| average_length(matches.index, mask));
            let holders = matches.frequency(clause) as u64;
            Bm25Weight::for_one_term_without_explain(holders, mask.len() as u64, average)
                .boost_by(boost)
        });
        weights.collect()
    }
}

fn average_length(index: &Built, mask: &Mask) -> f32 {
    let mut visible = mask.iter().peekable();
    let mut words = 0;
    for segment in &index.segments {
        while let Some(item) = visible.next_if(|item| item.0 < segment.items.end) {
            words += u64::from(segment.lengths[(item.0 - segment.items.start) as usize]);
        }
    }
    words.max(1) as f32 / mask.len().max(1) as f32
}

/// The best `limit` of `found`, ties in id order.
///
/// Once `limit` documents are held, one that has only weak clauses cannot displace any, and is not
/// scored. Those that are scored get every clause, in query order, so pruning changes no bit.
pub fn best(
    matches: &Matches,
    found: &[FixedBitSet],
    weights: &[Weight],
    limit: usize,
) -> Vec<Scored> {
    // Scores are never negative, so their bits sort as they do. The worst is on top.
    let mut held: BinaryHeap<(Reverse<u32>, ItemIx)> = BinaryHeap::new();
    let mut to_beat = None;
    let mut scores = Vec::new();
    for ((segment, lists), found) in matches.index.segments.iter().zip(&matches.postings).zip(found)
    {
        let mut candidates = found.clone();
        if let Some(score) = to_beat {
            let strong = strong_clauses(weights, score).map(|clause| &lists[clause]);
            candidates.intersect_with(&union(found.len(), strong));
        }
        scores.resize(found.len().max(scores.len()), 0.0f32);
        for (list, weight) in lists.iter().zip(weights) {
            for posting in list.iter().filter(|posting| candidates.contains(posting.doc as usize)) {
                let doc = posting.doc as usize;
                scores[doc] += weight.score(segment.norms[doc], posting.count);
            }
        }
        for doc in candidates.ones() {
            let score = std::mem::take(&mut scores[doc]);
            if to_beat.is_some_and(|worst| score <= worst) {
                continue;
            }
            held.push((Reverse(score.to_bits()), segment.item(doc as DocId)));
            if held.len() > limit {
                held.pop();
            }
            if held.len() == limit {
                to_beat =
                    Some(held.peek().map_or(f32::INFINITY, |(worst, _)| f32::from_bits(worst.0)));
            }
        }
    }
    let ranked = held.into_sorted_vec().into_iter();
    ranked.map(|(score, item)| Scored { item, score: f32::from_bits(score.0) }).collect()
}

/// How well each of `ranked` fits the query. It is 1 for an item of average length that holds each
/// word once, and never less than the share of the query that it holds, by weight.
pub fn fits(matches: &Matches, weights: &[Weight], ranked: &[Scored]) -> Vec<(ItemIx, f32)> {
    let once = |weight: &Weight| weight.score(0, u32::MAX) / SATURATION;
    let mut held: FxHashMap<ItemIx, f32> = FxHashMap::default();
    for (segment, lists) in matches.index.segments.iter().zip(&matches.postings) {
        for (list, worth) in lists.iter().zip(weights.iter().map(once)) {
            list.iter().for_each(|it| *held.entry(segment.item(it.doc)).or_default() += worth);
        }
    }
    let whole: f32 = weights.iter().map(once).sum();
    let fit = |it: &Scored| held.get(&it.item).map_or(0.0, |held| held.max(it.score) / whole);
    ranked.iter().map(|it| (it.item, fit(it))).collect()
}

/// The clauses of which a document needs at least one to score above `to_beat`.
fn strong_clauses(weights: &[Weight], to_beat: f32) -> impl Iterator<Item = usize> {
    // No length is shorter and no count higher. The slack covers the rounding of a sum in any order.
    let slack = 1.0 + 2.0 * weights.len() as f64 * f64::from(f32::EPSILON);
    let ceilings = weights.iter().map(|weight| f64::from(weight.score(0, u32::MAX)) * slack);
    let mut weakest_first: Vec<_> = ceilings.enumerate().collect();
    weakest_first.sort_by(|a, b| a.1.total_cmp(&b.1));
    let mut together = 0.0;
    weakest_first.into_iter().filter_map(move |(clause, ceiling)| {
        together += ceiling;
        (together > f64::from(to_beat)).then_some(clause)
    })
}
