//! The facts that exist for one viewer.

use fixedbitset::FixedBitSet;
use rustc_hash::FxHashSet;

use super::fold::{Fold, When};
use super::sieve::Sieve;
use crate::model::Name;
use crate::model::facts::{Classed, Fact, FactsBy, Schema, Subject, Sym, split_list};

/// Everything here is what it would be had the hidden facts never been written.
pub struct Facts {
    sieve: Sieve,
    /// Positions in the log, in its order.
    visible: Vec<u32>,
    by_entity: FactsBy,
    /// In order of first appearance.
    nodes: Vec<Sym>,
}

/// One step of the log's time.
#[derive(Debug, Clone, PartialEq)]
pub struct Moment {
    pub id: Name,
    /// Only if the viewer gets the context's own facts.
    pub label: Option<Name>,
    pub caption: Option<Name>,
}

impl Facts {
    pub(super) fn new(sieve: Sieve) -> Self {
        let pack = sieve.pack();
        let admitted = (0..).zip(&pack.facts).filter(|(_, fact)| sieve.admits(fact));
        let visible: Vec<u32> = admitted.map(|(at, _)| at).collect();
        let keyed = visible.iter().map(|&at| (pack.facts[at as usize].entity, at));
        let mut listed = FixedBitSet::with_capacity(pack.symbols.count());
        let nodes = (keyed.clone().map(|(entity, _)| entity))
            .filter(|&entity| sieve.is_node(entity) && !listed.put(entity.index()))
            .collect();
        Self { by_entity: FactsBy::new(&pack.symbols, keyed), visible, nodes, sieve }
    }

    /// The contexts, earliest first.
    pub fn timeline(&self) -> Vec<Moment> {
        let fold = self.fold(When::Latest);
        let moment = |&context| Moment {
            id: self.name(context).clone(),
            label: fold.text(context, Sym::LABEL),
            caption: fold.text(context, Sym::CAPTION),
        };
        self.schema().contexts.keys().map(moment).collect()
    }

    pub(super) fn sieve(&self) -> &Sieve {
        &self.sieve
    }

    pub(super) fn fold(&self, when: When) -> Fold<'_> {
        Fold { facts: self, when }
    }

    pub(super) fn as_of(&self, context: Sym) -> When {
        When::AsOf(self.schema().contexts.get(&context).copied().unwrap_or(0))
    }

    /// A declared context, or one that stamps a visible fact.
    pub(super) fn context(&self, id: &str) -> Option<Sym> {
        self.symbol(id).filter(|&context| {
            self.schema().contexts.contains_key(&context)
                || self.all().any(|fact| fact.context == Some(context))
        })
    }

    /// The attributes of the `wanted` facts, sorted.
    pub(super) fn attributes_of(&self, wanted: impl Fn(&Fact) -> bool) -> Vec<Name> {
        let attrs: FxHashSet<Sym> =
            self.all().filter(|fact| wanted(fact)).map(|fact| fact.attr).collect();
        let mut names: Vec<Name> = attrs.into_iter().map(|attr| self.name(attr).clone()).collect();
        names.sort();
        names
    }

    pub(super) fn all(&self) -> impl Iterator<Item = &Fact> + Clone {
        self.visible.iter().map(|&at| &self.sieve.pack().facts[at as usize])
    }

    pub(super) fn about(&self, entity: Sym) -> impl Iterator<Item = &Fact> + Clone {
        self.by_entity.get(entity, &self.sieve.pack().facts)
    }

    /// The edges of the named files, or with no names of every file.
    pub(super) fn in_edge_files<'a>(&'a self, names: &'a [Name]) -> impl Iterator<Item = &'a Fact> {
        let files = self.sieve.pack().edge_files.iter();
        let wanted = files.filter(|(name, _)| names.is_empty() || names.contains(name));
        wanted.flat_map(|(_, edges)| edges).filter(|edge| self.sieve.admits(edge))
    }

    pub(super) fn nodes(&self) -> &[Sym] {
        &self.nodes
    }

    pub(super) fn is_node(&self, entity: Sym) -> bool {
        self.sieve.is_node(entity)
    }

    /// `None` alike for a node that is hidden and for one that does not exist.
    pub(super) fn node(&self, id: &str) -> Option<Sym> {
        self.symbol(id).filter(|&entity| self.is_node(entity))
    }

    pub(super) fn inherited_classes(&self, node: Sym) -> Vec<Name> {
        match self.sieve.pack().subjects.get(&node) {
            Some(&Subject::Node(Classed::ByAncestor(classes))) if self.is_node(node) => {
                split_list(self.name(classes)).collect()
            }
            _ => Vec::new(),
        }
    }

    pub(super) fn value(&self, fact: &Fact) -> Name {
        self.sieve.value(fact)
    }

    pub(super) fn schema(&self) -> &Schema {
        &self.sieve.pack().schema
    }

    pub(super) fn name(&self, sym: Sym) -> &Name {
        &self.sieve.pack().symbols[sym]
    }

    /// Hidden text has a symbol too, so `None` must lead to the same result as finding no fact.
    pub(super) fn symbol(&self, text: &str) -> Option<Sym> {
        self.sieve.pack().symbols.get(text)
    }
}
