//! What an overview is drawn from.

use std::collections::BTreeSet;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::model::{ItemIx, Name};
use crate::view::corpus::{Corpus, LINKS};

/// All that an overview needs of every item, as numbers. Viewers share it.
pub struct Digest {
    /// Sorted. An item is shaded by its least tag.
    pub shades: Vec<Option<Name>>,
    /// By item: a position in `shades`.
    pub shade_of: Vec<u32>,
    /// By item: a bit for each of [`DETAILS`] that it has.
    pub details_of: Vec<u8>,
    /// From, to, and a position in [`RELATIONS`].
    pub edges: Vec<(ItemIx, ItemIx, u8)>,
}

pub const DETAILS: [&str; 5] = ["owner", "source", "tags", "updated", "version"];
pub const RELATIONS: [&str; 3] = ["document", LINKS, "parent"];

impl Digest {
    /// Of every item, whoever sees it.
    pub fn of(corpus: &Corpus) -> Self {
        let kb = &corpus.kb;
        let items = || (0..kb.item_count() as u32).into_par_iter().map(ItemIx);
        let describe = |item| {
            let passage = corpus.passage(item);
            let held = [
                passage.owner.is_some(),
                passage.source.is_some(),
                !passage.tags.is_empty(),
                passage.updated.is_some(),
                passage.version.is_some(),
            ];
            (
                passage.tags.iter().min(),
                held.into_iter().rev().fold(0, |bits, is_held| bits << 1 | u8::from(is_held)),
            )
        };
        let (least_tags, details_of): (Vec<_>, Vec<u8>) = items().map(describe).unzip();
        let shades: BTreeSet<_> =
            least_tags.iter().copied().collect::<rustc_hash::FxHashSet<_>>().into_iter().collect();
        let places: FxHashMap<_, u32> = shades.iter().copied().zip(0..).collect();
        let edges = items().flat_map_iter(|item| {
            corpus.edges_of(item).filter_map(move |(relation, id)| {
                let relation = RELATIONS.iter().position(|&known| known == relation)?;
                Some((item, kb.item_by_id(id)?, relation as u8))
            })
        });
        Self {
            shade_of: least_tags.iter().map(|tag| places[tag]).collect(),
            shades: shades.into_iter().map(|tag| tag.cloned()).collect(),
            details_of,
            edges: edges.collect(),
        }
    }
}
