//! What an overview is drawn from.

use std::collections::BTreeSet;

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::model::{ItemIx, Name};
use crate::view::corpus::{Corpus, LINKS};

/// All that an overview needs of every item, as numbers. Viewers share it.
#[derive(Serialize, Deserialize)]
pub struct Digest {
    /// An item is shaded by its least tag.
    pub shades: Sorting,
    pub sources: Sorting,
    /// By item: a bit for each of [`DETAILS`] that it has.
    pub details_of: Vec<u8>,
    /// From, to, and a position in [`RELATIONS`].
    pub edges: Vec<(ItemIx, ItemIx, u8)>,
}

/// Items sorted by one name each.
#[derive(Serialize, Deserialize)]
pub struct Sorting {
    /// In order.
    pub names: Vec<Option<Name>>,
    /// By item: a position in `names`.
    places: Vec<u32>,
}

impl Sorting {
    fn of(by_item: Vec<Option<&Name>>) -> Self {
        let names: BTreeSet<_> =
            by_item.iter().copied().collect::<rustc_hash::FxHashSet<_>>().into_iter().collect();
        let places: FxHashMap<_, u32> = names.iter().copied().zip(0..).collect();
        Self {
            places: by_item.iter().map(|name| places[name]).collect(),
            names: names.into_iter().map(|name| name.cloned()).collect(),
        }
    }

    pub fn place(&self, item: ItemIx) -> usize {
        self.places[item.index()] as usize
    }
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
                (passage.tags.iter().min(), passage.source),
                held.into_iter().rev().fold(0, |bits, is_held| bits << 1 | u8::from(is_held)),
            )
        };
        let ((least_tags, sources), details_of): ((Vec<_>, Vec<_>), Vec<u8>) =
            items().map(describe).unzip();
        let edges = items().flat_map_iter(|item| {
            corpus.edges_of(item).filter_map(move |(relation, id)| {
                let relation = RELATIONS.iter().position(|&known| known == relation)?;
                Some((item, kb.item_by_id(id)?, relation as u8))
            })
        });
        Self {
            shades: Sorting::of(least_tags),
            sources: Sorting::of(sources),
            details_of,
            edges: edges.collect(),
        }
    }
}
