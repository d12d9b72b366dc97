//! The facts that exist for one viewer.

use fixedbitset::FixedBitSet;
use rustc_hash::FxHashSet;

use super::admission::Admission;
use crate::model::Name;
use crate::model::facts::{Entity, Fact, FactLog, FactsBy, Schema, Sym, split_list};

/// Everything here is what it would be had the hidden facts never been written.
pub struct Facts {
    pub(super) admission: Admission,
    /// Positions in the log, in its order.
    visible: Vec<u32>,
    by_entity: FactsBy,
    /// In order of first appearance.
    nodes: Vec<Sym>,
}

impl Facts {
    pub(super) fn new(admission: Admission) -> Self {
        let log = &admission.log;
        let admitted = (0..).zip(&log.facts).filter(|(_, fact)| admission.admits(fact));
        let visible: Vec<u32> = admitted.map(|(at, _)| at).collect();
        let keyed = visible.iter().map(|&at| (log.facts[at as usize].entity, at));
        let mut listed = FixedBitSet::with_capacity(log.symbols.count());
        let nodes = (keyed.clone().map(|(entity, _)| entity))
            .filter(|&entity| admission.is_node(entity) && !listed.put(entity.index()))
            .collect();
        Self { by_entity: FactsBy::new(&log.symbols, keyed), visible, nodes, admission }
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
        self.visible.iter().map(|&at| &self.log().facts[at as usize])
    }

    pub(super) fn about(&self, entity: Sym) -> impl Iterator<Item = &Fact> + Clone {
        self.by_entity.get(entity, &self.log().facts)
    }

    /// The edges of the named files, or with no names of every file.
    pub(super) fn in_edge_files<'a>(&'a self, names: &'a [Name]) -> impl Iterator<Item = &'a Fact> {
        let files = self.log().edge_files.iter();
        let wanted = files.filter(|(name, _)| names.is_empty() || names.contains(name));
        wanted.flat_map(|(_, edges)| edges).filter(|edge| self.admission.admits(edge))
    }

    pub(super) fn nodes(&self) -> &[Sym] {
        &self.nodes
    }

    pub(super) fn is_node(&self, entity: Sym) -> bool {
        self.admission.is_node(entity)
    }

    /// `None` alike for a node that is hidden and for one that does not exist.
    pub(super) fn node(&self, id: &str) -> Option<Sym> {
        self.symbol(id).filter(|&entity| self.is_node(entity))
    }

    pub(super) fn inherited_classes(&self, node: Sym) -> Vec<Name> {
        match self.log().entities.get(&node) {
            Some(&Entity::Node { inherited: Some(classes) }) if self.is_node(node) => {
                split_list(self.name(classes)).collect()
            }
            _ => Vec::new(),
        }
    }

    pub(super) fn value(&self, fact: &Fact) -> Name {
        self.admission.value(fact)
    }

    pub(super) fn log(&self) -> &FactLog {
        &self.admission.log
    }

    pub(super) fn schema(&self) -> &Schema {
        &self.log().schema
    }

    pub(super) fn name(&self, sym: Sym) -> &Name {
        &self.log().symbols[sym]
    }

    /// Hidden text has a symbol too, so `None` must lead to the same result as finding no fact.
    pub(super) fn symbol(&self, text: &str) -> Option<Sym> {
        self.log().symbols.get(text)
    }
}
