//! Finds the hidden items that a reply quotes, cited or not.
//!
//! The replies are indexed and the corpus is read past them once, so memory follows the number of
//! replies and not the size of the knowledge base.

use std::collections::BTreeSet;
use std::ops::Range;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use unicode_segmentation::UnicodeSegmentation;

use crate::answer::REFUSAL;
use crate::model::{Item, ItemIx, KnowledgeBase};
use crate::support::shingles::Words;
use crate::support::{Cancelled, Progress};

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
            let length = text.unicode_words().take(RUN).count();
            let whole = (1..RUN).contains(&length).then(|| Words::of(text).runs(length).next());
            Some((whole??, length))
        });
        let short: FxHashMap<Fingerprint, usize> = short.collect();
        let short_lengths: BTreeSet<usize> = short.values().copied().collect();

        let mut lengths = BTreeSet::from([RUN]);
        let mut wanted = FxHashSet::default();
        for reply in replies.iter().map(|reply| Words::of(reply)) {
            wanted.extend(reply.runs(RUN));
            for &length in &short_lengths {
                for run in reply.runs(length).filter(|run| short.contains_key(run)) {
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
        let said = Words::of(reply);
        let mut leaked_words = Vec::new();
        for &length in &self.lengths {
            for (start, run) in said.runs(length).enumerate() {
                let Some(holders) = self.holders.get(&run) else { continue };
                let sources = holders.iter().filter(|holder| holder.quoted).map(|held| held.item);
                if holders.iter().any(|holder| sees(holder.item)) {
                    quoted.visible.extend(sources.filter(|&item| sees(item)));
                    continue;
                }
                let holds = |text: &&str| Words::of(text).runs(length).any(|known| known == run);
                if sources.clone().next().is_some() && ![question, REFUSAL].iter().any(holds) {
                    quoted.hidden.extend(sources);
                    leaked_words.push(start..start + length);
                }
            }
        }
        quoted.leaks = joined(leaked_words).into_iter().map(|words| said.place(words)).collect();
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
    for (is_text, part) in [(true, Words::of(item.text())), (false, Words::of(item.label()))] {
        for &length in lengths {
            let quoted = length == RUN || (is_text && length == part.count());
            let found = part.runs(length).filter(|run| wanted.contains(run));
            held.extend(found.map(|run| (run, Holder { item: at, quoted })));
        }
    }
    held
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
