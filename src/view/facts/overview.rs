//! The first drawing of a large view of documents, made without gathering its facts.

use std::collections::BTreeSet;

use super::digest::{DETAILS, Digest, RELATIONS};
use super::sketch::{Dot, MOST_DRAWN, Sketch, divides_well, run_length, run_name};
use super::{Framing, Scene};
use crate::model::facts::Lens;
use crate::model::{ItemIx, Name};
use crate::view::Subset;

/// What the facts would give for the first lens, at the cost of one pass over the mask.
pub struct Overview {
    pub scene: Scene,
    pub lenses: Vec<Lens>,
    pub attributes: Vec<Name>,
}

impl Subset {
    /// `None` if the source states facts, or the nodes are few enough to draw one by one.
    pub fn overview(&self) -> Option<Overview> {
        if !self.corpus.fact_log.facts.is_empty() || self.mask.len() <= MOST_DRAWN {
            return None;
        }
        let digest = self.corpus.digest.get_or_init(|| Digest::of(&self.corpus));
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
        Some(Overview {
            scene: Scene { is_bundled: true, ..sketch.into_scene(&Framing::default()) },
            lenses: self.corpus.fact_log.usual_lenses.clone(),
            attributes: attributes.into_iter().map(Name::from).collect(),
        })
    }

    /// A dot for each bundle, and the bundle of any visible item.
    fn bundles<'a>(&self, digest: &'a Digest) -> (Vec<Dot>, Box<dyn Fn(ItemIx) -> usize + 'a>) {
        let shade = |item: ItemIx| digest.shades.place(item);
        for sorting in [&digest.shades, &digest.sources] {
            // For each name: how many items have it, and their shade while they share one.
            let mut parts = vec![(0, None); sorting.names.len()];
            for item in self.mask.iter() {
                let (size, shared) = &mut parts[sorting.place(item)];
                *shared = Some(shade(item)).filter(|&own| *size == 0 || *shared == Some(own));
                *size += 1;
            }
            if divides_well(parts.iter().filter(|(size, _)| *size > 0).count()) {
                let (mut dots, mut places) = (Vec::new(), vec![0; parts.len()]);
                for (at, &(size, shared)) in parts.iter().enumerate().filter(|(_, it)| it.0 > 0) {
                    places[at] = dots.len();
                    let name = sorting.names[at].clone().unwrap_or_else(|| "(none)".into());
                    let shade = shared.and_then(|shade| digest.shades.names[shade].clone());
                    dots.push(Dot::bundle(name, shade, size));
                }
                return (dots, Box::new(move |item| places[sorting.place(item)]));
            }
        }
        let items: Vec<_> = self.mask.iter().collect();
        let runs = items.chunks(run_length(items.len()));
        let dot = |run: &[ItemIx]| {
            let [first, last] =
                [run[0], run[run.len() - 1]].map(|item| self.corpus.kb.item(item).id());
            let is_alike = run.iter().all(|&item| shade(item) == shade(run[0]));
            let shade = digest.shades.names[shade(run[0])].clone().filter(|_| is_alike);
            Dot::bundle(run_name(first, last), shade, run.len())
        };
        let starts: Vec<_> = runs.clone().map(|run| run[0]).collect();
        (
            runs.map(dot).collect(),
            Box::new(move |item| starts.partition_point(|&start| start <= item) - 1),
        )
    }
}
