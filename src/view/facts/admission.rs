//! Which facts exist for a viewer. The mask is applied to facts here and nowhere else.

use std::borrow::Cow;
use std::sync::Arc;

use fixedbitset::FixedBitSet;

use crate::access::Mask;
use crate::model::Name;
use crate::model::facts::{Entity, Fact, FactLog, Sym};
use crate::model::mentions::retain_mentions;

pub(super) struct Admission {
    pub log: Arc<FactLog>,
    mask: Mask,
    /// By symbol: the visible nodes.
    nodes: FixedBitSet,
    /// By symbol: the visible nodes, and every other entity whose facts the viewer gets.
    entities: FixedBitSet,
}

impl Admission {
    pub fn new(log: Arc<FactLog>, nodes: FixedBitSet, mask: Mask) -> Self {
        let mut entities = FixedBitSet::with_capacity(log.symbols.count());
        entities.set_range(.., mask.passes(log.rest));
        for (id, entity) in &log.entities {
            let passes =
                matches!(entity, Entity::Guarded { guard, .. } if mask.passes(Some(*guard)));
            entities.set(id.index(), passes);
        }
        entities.union_with(&nodes);
        let passed = entities.clone();
        for (id, entity) in &log.entities {
            if let Entity::Guarded { shows, .. } = entity
                && !shows.iter().all(|shown| passed[shown.index()])
            {
                entities.remove(id.index());
            }
        }
        Self { log, mask, nodes, entities }
    }

    pub fn admits_captions(&self) -> bool {
        self.mask.passes(self.log.rest)
    }

    pub fn is_node(&self, entity: Sym) -> bool {
        self.nodes.contains(entity.index())
    }

    pub fn admits(&self, fact: &Fact) -> bool {
        self.entities[fact.entity.index()]
            && fact.target().is_none_or(|target| self.entities[target.index()])
            && self.mask.passes(fact.guard)
    }

    /// A fact's value. A mention of a missing node goes as that of a hidden one does.
    pub fn value(&self, fact: &Fact) -> Name {
        let symbols = &self.log.symbols;
        let text = &symbols[fact.value];
        if fact.is_ref || self.mask.passes(self.log.stray_mentions) {
            return text.clone();
        }
        match retain_mentions(text, |id| symbols.get(id).is_some_and(|id| self.is_node(id))) {
            Cow::Borrowed(_) => text.clone(),
            Cow::Owned(shorter) => shorter.into(),
        }
    }
}
