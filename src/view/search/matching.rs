//! Which visible documents hold each clause of a query. Nothing after this stage reads the postings.

use fixedbitset::FixedBitSet;
use rayon::prelude::*;
use tantivy::DocId;

use super::SearchError;
use super::index::Built;
use super::query::Query;
use super::segment::{Posting, Segment, merge};
use crate::access::Mask;
use crate::support::Progress;

pub struct Matches<'a> {
    pub index: &'a Built,
    /// By segment, then by clause.
    pub postings: Vec<Vec<Vec<Posting>>>,
}

impl<'a> Matches<'a> {
    pub fn of(
        query: &Query,
        index: &'a Built,
        mask: &Mask,
        progress: &Progress,
    ) -> Result<Self, SearchError> {
        let clauses = query.clauses.keys().map(|clause| {
            clause.patterns.iter().map(|pattern| index.vocabulary.spellings(pattern)).collect()
        });
        let clauses: Vec<Vec<_>> = clauses.collect();
        let postings = index.segments.par_iter().map(|segment| {
            let lists = clauses.iter().map(|slots| {
                progress.check()?;
                match &slots[..] {
                    [spellings] => Ok(segment.visible_postings(spellings, mask)?),
                    slots => phrase(segment, slots, mask, progress),
                }
            });
            lists.collect::<Result<Vec<_>, SearchError>>()
        });
        Ok(Self { index, postings: postings.collect::<Result<_, _>>()? })
    }

    /// How many visible documents hold the clause.
    pub fn frequency(&self, clause: usize) -> usize {
        self.postings.iter().map(|lists| lists[clause].len()).sum()
    }

    /// The documents of each segment that answer the whole query.
    pub fn found(&self, query: &Query, mask: &Mask) -> Vec<FixedBitSet> {
        let found = self.index.segments.iter().zip(&self.postings).map(|(segment, lists)| {
            let size = segment.items.len();
            if query.lists_everything {
                let mut visible = FixedBitSet::with_capacity(size);
                (0..size)
                    .for_each(|doc| visible.set(doc, mask.contains(segment.item(doc as DocId))));
                return visible;
            }
            let required = query.clauses.keys().zip(lists).filter(|(clause, _)| clause.required);
            let holders = required.map(|(_, list)| union(size, [list]));
            holders.reduce(|all, next| &all & &next).unwrap_or_else(|| union(size, lists))
        });
        found.collect()
    }
}

pub fn union<'a>(size: usize, lists: impl IntoIterator<Item = &'a Vec<Posting>>) -> FixedBitSet {
    let mut docs = FixedBitSet::with_capacity(size);
    lists.into_iter().flatten().for_each(|posting| docs.insert(posting.doc as usize));
    docs
}

/// Where a spelling from each slot follows one from the slot before.
fn phrase(
    segment: &Segment,
    slots: &[Vec<&str>],
    mask: &Mask,
    progress: &Progress,
) -> Result<Vec<Posting>, SearchError> {
    let mut by_rarity = Vec::new();
    for (offset, spellings) in (0u32..).zip(slots) {
        by_rarity.push((segment.postings_count(spellings)?, offset, spellings));
    }
    by_rarity.sort_unstable();
    let mut docs: Vec<DocId> = Vec::new();
    let mut starts: Option<Vec<(DocId, u32)>> = None;
    for (_, offset, spellings) in by_rarity {
        progress.check()?;
        if starts.is_none() {
            docs.extend(
                segment.visible_postings(spellings, mask)?.iter().map(|posting| posting.doc),
            );
        }
        let places = segment.places(spellings, &docs)?.into_iter();
        let mut fitting: Vec<_> =
            places.filter_map(|(doc, at)| Some((doc, at.checked_sub(offset)?))).collect();
        if let Some(starts) = &starts {
            fitting.retain(|start| starts.binary_search(start).is_ok());
        }
        docs = fitting.iter().map(|&(doc, _)| doc).collect();
        docs.dedup();
        starts = Some(fitting);
        if docs.is_empty() {
            break;
        }
    }
    let mut postings =
        starts.into_iter().flatten().map(|(doc, _)| Posting { doc, count: 1 }).collect();
    merge(&mut postings);
    Ok(postings)
}
