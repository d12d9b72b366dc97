//! Which items hold each particular.

use std::collections::BTreeSet;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::item_text::{ItemText, details};
use super::particular::Side;
use super::particulars::particulars;
use super::plain::plain;
use crate::model::{ItemIx, KnowledgeBase};
use crate::support::shingles::Words;
use crate::support::{Cancelled, Progress};

/// How many consecutive words make a quotation. A shorter title or text must be repeated whole.
pub const RUN: usize = 8;

pub struct Index {
    /// Sorted. Each is the upper bits of a particular's key and then an item that holds it.
    postings: Vec<u64>,
    /// The lower bits of a posting.
    item_bits: u64,
    /// Titles and texts too short for a quotation, by the hash of their words.
    pub(super) short: FxHashMap<u64, Vec<ItemIx>>,
    pub(super) short_lengths: BTreeSet<usize>,
    /// The keys of the users' names, which every colleague knows.
    pub(super) colleagues: FxHashSet<u64>,
}

/// The items that hold one particular.
#[derive(Clone, Copy)]
pub struct Holders<'a> {
    postings: &'a [u64],
    item_bits: u64,
}

impl Index {
    pub fn of(kb: &KnowledgeBase, progress: &Progress) -> Result<Self, Cancelled> {
        let item_bits = (kb.item_count() as u64).next_power_of_two() - 1;
        let (mut postings, mut short, mut short_lengths) =
            (Vec::new(), FxHashMap::<_, Vec<_>>::default(), BTreeSet::new());
        for items in Vec::from_iter(kb.item_ixs()).chunks(4096) {
            progress.check()?;
            let read: Vec<_> = items.par_iter().map(|&item| read(kb, item)).collect();
            for (&item, (keys, wholes)) in items.iter().zip(read) {
                postings.extend(keys.into_iter().map(|key| key & !item_bits | u64::from(item.0)));
                for (length, whole) in wholes {
                    short.entry(whole).or_default().push(item);
                    short_lengths.insert(length);
                }
            }
        }
        postings.par_sort_unstable();
        let names = kb.users.par_iter().filter_map(|user| user.name.as_deref());
        let colleagues = names.flat_map_iter(|name| particulars(name, Side::Item)).map(|it| it.key);
        Ok(Self { postings, item_bits, short, short_lengths, colleagues: colleagues.collect() })
    }

    pub fn holders(&self, key: u64) -> Holders<'_> {
        let item_bits = self.item_bits;
        let rest = &self.postings[self.postings.partition_point(|&it| it < key & !item_bits)..];
        let rest = &rest[..rest.len().min(item_bits as usize + 1)];
        Holders { postings: &rest[..rest.partition_point(|&it| it <= key | item_bits)], item_bits }
    }
}

impl Holders<'_> {
    pub fn count(self) -> usize {
        self.postings.len()
    }

    pub fn items(self) -> impl Iterator<Item = ItemIx> + Clone {
        self.postings.iter().map(move |posting| ItemIx((posting & self.item_bits) as u32))
    }

    pub fn include(self, item: ItemIx) -> bool {
        self.postings.binary_search_by_key(&u64::from(item.0), |it| it & self.item_bits).is_ok()
    }
}

/// The keys of an item's particulars, and the length and hash of its title and text if they are short.
fn read(kb: &KnowledgeBase, item: ItemIx) -> (Vec<u64>, Vec<(usize, u64)>) {
    let ItemText { title, text, .. } = ItemText::of(kb, item);
    let (title, text) = (plain(title), plain(text));
    let all = [&text, &details(kb, item)].map(|part| particulars(part, Side::Item));
    let mut keys: Vec<_> = all.iter().flatten().map(|particular| particular.key).collect();
    keys.sort_unstable();
    keys.dedup();
    let whole = |part: &String| {
        let words = Words::of(Some(part).filter(|part| part.len() < 32 * RUN)?);
        let length = Some(words.count()).filter(|length| (1..RUN).contains(length))?;
        Some((length, words.runs(length).next()?))
    };
    (keys, [title, text].iter().filter_map(whole).collect())
}
