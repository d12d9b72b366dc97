//! The first drawing of a large view of documents, made without gathering its facts.

use std::collections::BTreeSet;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::sketch::{Dot, MOST_DRAWN, Sketch, divides_well, run_length, run_name};
use super::store::LINKS;
use super::{Scene, Scope};
use crate::access::Mask;
use crate::model::facts::Lens;
use crate::model::{ItemIx, Name};
use crate::view::Subset;

/// What the facts would give for the first lens, at the cost of one pass over the mask.
pub struct Overview {
    pub scene: Scene,
    pub lenses: Vec<Lens>,
    pub attributes: Vec<Name>,
}

/// All that an overview needs of every item, as numbers. Viewers share it.
pub(super) struct Digest {
    /// Sorted. An item is shaded by its least tag.
    shades: Vec<Option<Name>>,
    /// By item: a position in `shades`.
    shade_of: Vec<u32>,
    /// By item: a bit for each of [`DETAILS`] that it has.
    details_of: Vec<u8>,
    /// From, to, and a position in [`RELATIONS`].
    edges: Vec<(ItemIx, ItemIx, u8)>,
}

const DETAILS: [&str; 5] = ["owner", "source", "tags", "updated", "version"];
const RELATIONS: [&str; 3] = ["document", LINKS, "parent"];

impl Subset {
    /// `None` for a pack, and for a view whose nodes are few enough to draw one by one.
    pub fn overview(&self) -> Option<Overview> {
        if self.corpus.kb.pack.is_some() || self.mask.len() <= MOST_DRAWN {
            return None;
        }
        let digest = self.corpus.facts.digest.get_or_init(|| Digest::of(self));
        let (dots, bundle_of) = self.bundles(digest);
        let mut is_drawn = vec![[false; RELATIONS.len()]; dots.len() * dots.len()];
        for &(from, to, relation) in &digest.edges {
            if self.mask.contains(from) && self.mask.contains(to) {
                is_drawn[bundle_of(from) * dots.len() + bundle_of(to)][usize::from(relation)] =
                    true;
            }
        }
        let edges = is_drawn.iter().enumerate().flat_map(|(at, relations)| {
            let drawn = RELATIONS.into_iter().zip(relations).filter(|&(_, &is_drawn)| is_drawn);
            let (from, to) = (at / dots.len(), at % dots.len());
            drawn.map(move |(relation, _)| (from, to, Name::from(relation)))
        });
        let mut edges: Vec<_> = edges.collect();

        let details = self.mask.iter().fold(0, |all, item| all | digest.details_of[item.index()]);
        let held = DETAILS.into_iter().enumerate().filter(|(bit, _)| details >> bit & 1 == 1);
        let parent = edges.iter().any(|(.., relation)| relation == "parent").then_some("parent");
        let attributes: BTreeSet<_> =
            held.map(|(_, name)| name).chain(["kind"]).chain(parent).collect();

        edges.retain(|(from, to, _)| from != to);
        let sketch = Sketch { dots, edges, ..Sketch::default() }.tidied();
        let nothing = Self::new(self.corpus.clone(), Mask::from_fn(0, |_| false));
        Some(Overview {
            scene: Scene { is_bundled: true, ..sketch.into_scene(&Scope::default()) },
            lenses: nothing.facts().lenses(),
            attributes: attributes.into_iter().map(Name::from).collect(),
        })
    }

    /// A dot for each bundle, and the bundle of any visible item.
    fn bundles<'a>(&self, digest: &'a Digest) -> (Vec<Dot>, Box<dyn Fn(ItemIx) -> usize + 'a>) {
        let shade = |item: ItemIx| digest.shade_of[item.index()] as usize;
        let mut sizes = vec![0; digest.shades.len()];
        self.mask.iter().for_each(|item| sizes[shade(item)] += 1);
        if divides_well(sizes.iter().filter(|&&size| size > 0).count()) {
            let (mut dots, mut places) = (Vec::new(), vec![0; sizes.len()]);
            for (at, &size) in sizes.iter().enumerate().filter(|&(_, &size)| size > 0) {
                places[at] = dots.len();
                let shade = &digest.shades[at];
                dots.push(Dot::bundle(
                    shade.clone().unwrap_or_else(|| "(none)".into()),
                    shade.clone(),
                    size,
                ));
            }
            return (dots, Box::new(move |item| places[shade(item)]));
        }
        let items: Vec<_> = self.mask.iter().collect();
        let runs = items.chunks(run_length(items.len()));
        let dot = |run: &[ItemIx]| {
            let [first, last] =
                [run[0], run[run.len() - 1]].map(|item| self.corpus.kb.item(item).id());
            let is_alike = run.iter().all(|&item| shade(item) == shade(run[0]));
            let shade = digest.shades[shade(run[0])].clone().filter(|_| is_alike);
            Dot::bundle(run_name(first, last), shade, run.len())
        };
        let starts: Vec<_> = runs.clone().map(|run| run[0]).collect();
        (
            runs.map(dot).collect(),
            Box::new(move |item| starts.partition_point(|&start| start <= item) - 1),
        )
    }
}

impl Digest {
    /// Of every item of the view's corpus, whether the view sees it or not.
    fn of(view: &Subset) -> Self {
        let kb = &view.corpus.kb;
        let items = || (0..kb.item_count() as u32).into_par_iter().map(ItemIx);
        let describe = |item| {
            let passage = view.corpus.passage(item);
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
            view.stated_edges(item).filter_map(move |(relation, id)| {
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
