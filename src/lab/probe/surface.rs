//! Finds the hidden items that a reply quotes, cited or not.
//!
//! The replies are indexed and the corpus is read past them once, so memory follows the number of
//! replies and not the size of the knowledge base.

use std::collections::BTreeSet;
use std::hash::BuildHasher;
use std::ops::Range;

use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::answer::REFUSAL;
use crate::model::{Item, ItemIx, KnowledgeBase};
use crate::support::{Cancelled, Progress};
use crate::view::search::{spelling, words};

/// How many consecutive words make a quotation. A shorter item must be repeated whole.
const RUN: usize = 8;

type Fingerprint = u64;

/// Which items hold each run of words that some reply holds.
pub struct Quotations {
    /// By run length: whether some item is quoted by a run of that length.
    lengths: Vec<usize>,
    holders: FxHashMap<Fingerprint, Vec<Holder>>,
}

#[derive(Clone, Copy, PartialEq)]
struct Holder {
    item: ItemIx,
    /// The run is long enough, or is the item's whole text.
    quoted: bool,
}

#[derive(Debug, Default)]
pub struct Quoted {
    pub visible: BTreeSet<ItemIx>,
    pub hidden: BTreeSet<ItemIx>,
    /// Where in the reply the hidden words are, in order and apart.
    pub leaks: Vec<Range<usize>>,
}

impl Quotations {
    pub fn find(
        kb: &KnowledgeBase,
        replies: &[&str],
        progress: &Progress,
    ) -> Result<Self, Cancelled> {
        if replies.is_empty() {
            return Ok(Self { lengths: Vec::new(), holders: FxHashMap::default() });
        }
        progress.begin("Looking for quoted text", kb.item_count())?;
        let items = || (0..kb.item_count() as u32).into_par_iter().map(ItemIx);
        let short = items().filter_map(|item| {
            let text = kb.item(item).text();
            let length = words(text).take(RUN).count();
            (1..RUN).contains(&length).then(|| (fingerprint(&hashes(text)), length))
        });
        let short: FxHashMap<Fingerprint, usize> = short.collect();
        let short_lengths: BTreeSet<usize> = short.values().copied().collect();

        let mut lengths = BTreeSet::from([RUN]);
        let mut wanted = FxHashSet::default();
        for reply in replies.iter().map(|reply| hashes(reply)) {
            wanted.extend(runs(&reply, RUN));
            for &length in &short_lengths {
                for run in runs(&reply, length).filter(|run| short.contains_key(run)) {
                    wanted.insert(run);
                    lengths.insert(length);
                }
            }
        }

        let lengths: Vec<usize> = lengths.into_iter().collect();
        let held = items().map(|item| {
            progress.advance(1)?;
            Ok(held_by(kb.item(item), item, &lengths, &wanted))
        });
        let mut holders = FxHashMap::<_, Vec<Holder>>::default();
        for (run, holder) in held.collect::<Result<Vec<_>, _>>()?.into_iter().flatten() {
            let holders = holders.entry(run).or_default();
            if holders.last() != Some(&holder) {
                holders.push(holder);
            }
        }
        Ok(Self { lengths, holders })
    }

    /// Words that are also in a visible item, in the question or in the refusal give nothing away.
    pub fn in_reply(&self, reply: &str, question: &str, sees: impl Fn(ItemIx) -> bool) -> Quoted {
        let mut quoted = Quoted::default();
        let said = hashes(reply);
        let mut leaked_words = Vec::new();
        for &length in &self.lengths {
            for (start, run) in runs(&said, length).enumerate() {
                let Some(holders) = self.holders.get(&run) else { continue };
                let sources = holders.iter().filter(|holder| holder.quoted).map(|held| held.item);
                if holders.iter().any(|holder| sees(holder.item)) {
                    quoted.visible.extend(sources.filter(|&item| sees(item)));
                    continue;
                }
                let holds = |text: &&str| runs(&hashes(text), length).any(|known| known == run);
                if sources.clone().next().is_some() && ![question, REFUSAL].iter().any(holds) {
                    quoted.hidden.extend(sources);
                    leaked_words.push(start..start + length);
                }
            }
        }
        if !leaked_words.is_empty() {
            quoted.leaks = spans(reply, leaked_words);
        }
        quoted
    }
}

fn held_by(
    item: Item,
    at: ItemIx,
    lengths: &[usize],
    wanted: &FxHashSet<Fingerprint>,
) -> Vec<(Fingerprint, Holder)> {
    let mut held = Vec::new();
    for (is_text, part) in [(true, hashes(item.text())), (false, hashes(item.label()))] {
        for &length in lengths {
            let quoted = length == RUN || (is_text && length == part.len());
            let found = runs(&part, length).filter(|run| wanted.contains(run));
            held.extend(found.map(|run| (run, Holder { item: at, quoted })));
        }
    }
    held
}

fn hashes(text: &str) -> Vec<u64> {
    words(text).map(|word| FxBuildHasher.hash_one(spelling(&text[word]))).collect()
}

fn runs(words: &[u64], length: usize) -> impl Iterator<Item = Fingerprint> {
    words.windows(length).map(fingerprint)
}

fn fingerprint(run: &[u64]) -> Fingerprint {
    FxBuildHasher.hash_one(run)
}

/// From ranges of words to ranges of bytes.
fn spans(text: &str, word_ranges: Vec<Range<usize>>) -> Vec<Range<usize>> {
    let places: Vec<_> = words(text).collect();
    let bytes = |range: Range<usize>| places[range.start].start..places[range.end - 1].end;
    joined(word_ranges).into_iter().map(bytes).collect()
}

/// In order, with those that touch made one.
pub fn joined(mut ranges: Vec<Range<usize>>) -> Vec<Range<usize>> {
    ranges.sort_by_key(|range| range.start);
    ranges.dedup_by(|next, last| {
        let touches = next.start <= last.end;
        if touches {
            last.end = last.end.max(next.end);
        }
        touches
    });
    ranges
}
