//! What a drawing will hold, before anything has a place.

use std::collections::BTreeMap;

use super::Facts;
use super::fold::{Fold, When};
use super::graph::Outline;
use crate::model::Name;
use crate::model::facts::{Colours, Lens, Sym};

/// The most nodes that are drawn one by one.
pub const MOST_DRAWN: usize = 2_000;
/// The most bundles that stand in for a larger graph.
const MOST_BUNDLES: usize = 120;

/// The attributes that group nodes without links, likeliest first, and what each is called.
pub(super) const KIN: [(&str, &str); 3] =
    [("source", "source"), ("tags", "tag"), ("owner", "owner")];

#[derive(Default)]
pub struct Sketch {
    /// In id order.
    pub(super) dots: Vec<Dot>,
    pub(super) edges: Vec<(usize, usize, Name)>,
    /// What the layout follows. It may hold edges that are not drawn yet.
    pub(super) ties: Vec<(usize, usize)>,
    pub(super) style: Style,
}

#[derive(Default)]
pub(super) struct Style {
    pub node_colours: Colours,
    pub edge_colours: Colours,
    /// Shades whose slots are fixed, in slot order.
    pub slots: Vec<Name>,
    pub is_board: bool,
}

#[derive(Clone)]
pub(super) struct Dot {
    pub id: Name,
    pub label: Name,
    pub shade: Option<Name>,
    pub group: Option<Name>,
    /// Its value for each of [`KIN`].
    pub kin: [Option<Name>; KIN.len()],
    /// A node that comes later keeps its place free, so that nothing jumps as time moves.
    pub is_present: bool,
    /// More than one for a bundle.
    pub stands_for: usize,
}

impl Dot {
    pub fn bundle(name: Name, shade: Option<Name>, stands_for: usize) -> Self {
        let kin = Default::default();
        Self {
            id: name.clone(),
            label: name,
            shade,
            group: None,
            kin,
            is_present: true,
            stands_for,
        }
    }
}

/// Whether so many groups or shades make useful bundles.
pub(super) fn divides_well(parts: usize) -> bool {
    (2..=MOST_BUNDLES).contains(&parts)
}

/// How many nodes go in each bundle when they are bundled by id.
pub(super) fn run_length(nodes: usize) -> usize {
    nodes.div_ceil(MOST_BUNDLES).max(MOST_DRAWN / 8)
}

pub(super) fn run_name(first: &str, last: &str) -> Name {
    format!("{first} to {last}").into()
}

impl Facts {
    /// The graph through `lens`, as of a context or at the latest.
    pub fn sketch(&self, lens: &Lens, context: Option<&str>) -> Sketch {
        let fold = self.fold(self.until(context));
        let is_arranged_afresh = !lens.group_by.is_empty() || lens.filter.is_some();
        let passes =
            |&node: &Sym| fold.passes(lens, node) && (!is_arranged_afresh || fold.is_present(node));
        let nodes: Vec<Sym> = self.nodes().iter().copied().filter(passes).collect();
        let outline = Outline::new(fold, nodes, &lens.edge_files);
        let ties = if is_arranged_afresh || fold.when == When::Latest {
            outline.ends()
        } else {
            Outline::new(self.fold(When::Latest), outline.nodes.clone(), &lens.edge_files).ends()
        };
        let dot = |&node: &Sym| {
            let groups: Vec<Name> =
                lens.group_by.iter().filter_map(|attr| category(fold, node, attr)).collect();
            Dot {
                id: self.name(node).clone(),
                label: fold.label(node),
                shade: lens.color_by.as_ref().and_then(|attr| category(fold, node, attr)),
                group: (!groups.is_empty()).then(|| groups.join(" · ").into()),
                kin: KIN.map(|(attr, _)| category(fold, node, attr)),
                is_present: fold.is_present(node),
                stands_for: 1,
            }
        };
        let colours = |attr| self.log().palette.get(attr).cloned().unwrap_or_default();
        let node_colours = lens.color_by.as_deref().map(colours).unwrap_or_default();
        let sketch = Sketch {
            dots: outline.nodes.iter().map(dot).collect(),
            edges: outline.edges,
            ties,
            style: Style {
                node_colours,
                edge_colours: colours("relation"),
                is_board: lens.is_board,
                slots: Vec::new(),
            },
        };
        if lens.edge_files.is_empty() {
            return sketch;
        }
        let mut is_an_end = vec![false; sketch.dots.len()];
        for &(from, to) in &sketch.ties {
            (is_an_end[from], is_an_end[to]) = (true, true);
        }
        sketch.keeping(&is_an_end)
    }
}

impl Fold<'_> {
    /// Whether the lens's filter, if it has one, keeps the node.
    pub fn passes(self, lens: &Lens, node: Sym) -> bool {
        lens.filter.as_ref().is_none_or(|(attr, value)| {
            let folded = self.facts.symbol(attr).and_then(|attr| self.field(node, attr));
            folded.is_some_and(|folded| folded.members().contains(value))
        })
    }
}

/// The one value by which a node is coloured or grouped. Classes count as a combination.
fn category(fold: Fold, node: Sym, attr: &str) -> Option<Name> {
    let attr = fold.facts.symbol(attr)?;
    let folded = fold.field(node, attr)?;
    if attr == Sym::CLS { Some(folded.joined()) } else { folded.members().first().cloned() }
}

impl Sketch {
    /// What either viewer gets, shaded by which of them gets it.
    pub fn comparing(sides: [Self; 2], shades: [Name; 3]) -> Self {
        let style = Style { slots: shades.to_vec(), ..Style::default() };
        let [only_first, only_second, both] = shades;
        let mut dots = BTreeMap::<Name, Dot>::new();
        for (side, only) in sides.iter().zip([only_first, only_second]) {
            for dot in &side.dots {
                let shade = if dots.contains_key(&dot.id) { &both } else { &only };
                dots.insert(dot.id.clone(), Dot { shade: Some(shade.clone()), ..dot.clone() });
            }
        }
        let mut merged = Self { dots: dots.into_values().collect(), style, ..Self::default() };
        for side in sides {
            let places: Vec<usize> =
                side.dots.iter().filter_map(|dot| merged.find(&dot.id)).collect();
            let edges = side.edges.into_iter();
            merged
                .edges
                .extend(edges.map(|(from, to, relation)| (places[from], places[to], relation)));
        }
        merged.tidied()
    }

    /// How many nodes have this shade.
    pub fn count_of(&self, shade: &str) -> usize {
        self.dots.iter().filter(|dot| dot.shade.as_deref() == Some(shade)).count()
    }

    pub fn relabel(&mut self, label: impl Fn(&str) -> Option<Name>) {
        for dot in &mut self.dots {
            dot.label = label(&dot.id).unwrap_or_else(|| dot.label.clone());
        }
    }

    pub(super) fn find(&self, id: &str) -> Option<usize> {
        self.dots.binary_search_by(|dot| dot.id.as_str().cmp(id)).ok()
    }

    /// The nodes within `hops` of `centre`, in either direction.
    pub(super) fn around(self, centre: usize, hops: usize) -> Self {
        let mut near = vec![false; self.dots.len()];
        near[centre] = true;
        for _ in 0..hops {
            let reached = near.clone();
            for (from, to, _) in
                self.edges.iter().filter(|(from, to, _)| reached[*from] || reached[*to])
            {
                (near[*from], near[*to]) = (true, true);
            }
        }
        self.keeping(&near)
    }

    /// Each node's bundle, and their names: by group, shade or source if that divides them, else by id.
    pub(super) fn bundles(&self) -> (Vec<usize>, Vec<Name>) {
        let by_group: fn(&Dot) -> &Option<Name> = |dot| &dot.group;
        for key in [by_group, |dot| &dot.shade, |dot| &dot.kin[0]] {
            let mut keys: Vec<&Option<Name>> = self.dots.iter().map(key).collect();
            keys.sort_unstable();
            keys.dedup();
            if divides_well(keys.len()) {
                let bundle = |dot| keys.partition_point(|&other| other < key(dot));
                let names = keys.iter().map(|&key| key.clone().unwrap_or_else(|| "(none)".into()));
                return (self.dots.iter().map(bundle).collect(), names.collect());
            }
        }
        let size = run_length(self.dots.len());
        let name = |run: &[Dot]| run_name(&run[0].id, &run[run.len() - 1].id);
        (
            (0..self.dots.len()).map(|at| at / size).collect(),
            self.dots.chunks(size).map(name).collect(),
        )
    }

    /// One dot a bundle, and one edge for all those of a relation between two bundles.
    pub(super) fn bundled(self, bundle_of: &[usize], names: Vec<Name>) -> Self {
        let mut dots: Vec<Dot> = names.into_iter().map(|name| Dot::bundle(name, None, 0)).collect();
        for (dot, &at) in self.dots.iter().zip(bundle_of).filter(|(dot, _)| dot.is_present) {
            let bundle = &mut dots[at];
            let is_alike = bundle.stands_for == 0 || bundle.shade == dot.shade;
            bundle.shade = dot.shade.clone().filter(|_| is_alike);
            bundle.stands_for += 1;
        }
        dots.iter_mut().for_each(|bundle| bundle.is_present = bundle.stands_for > 0);
        let edges = self
            .edges
            .into_iter()
            .map(|(from, to, relation)| (bundle_of[from], bundle_of[to], relation));
        Self { dots, edges: edges.filter(|(from, to, _)| from != to).collect(), ..self }.tidied()
    }

    pub(super) fn keeping(self, kept: &[bool]) -> Self {
        let mut next = 0..;
        let places: Vec<Option<usize>> =
            kept.iter().map(|&kept| if kept { next.next() } else { None }).collect();
        let edge = |(from, to, relation): (usize, usize, Name)| {
            Some((places[from]?, places[to]?, relation))
        };
        Self {
            dots: self
                .dots
                .into_iter()
                .zip(kept)
                .filter(|(_, kept)| **kept)
                .map(|(dot, _)| dot)
                .collect(),
            edges: self.edges.into_iter().filter_map(edge).collect(),
            ties: self.ties.iter().filter_map(|&(from, to)| places[from].zip(places[to])).collect(),
            style: self.style,
        }
    }

    pub(super) fn tidied(mut self) -> Self {
        self.edges.sort();
        self.edges.dedup();
        self.ties = self.edges.iter().map(|&(from, to, _)| (from, to)).collect();
        self
    }
}
