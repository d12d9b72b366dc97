//! Which facts exist for a viewer. Every masking rule for facts is in this file.

use std::borrow::Cow;
use std::sync::Arc;

use fixedbitset::FixedBitSet;

use crate::access::Mask;
use crate::model::Name;
use crate::model::facts::{ClassList, Classed, Fact, Pack, Subject, Sym, retain_mentions};

pub(super) struct Sieve {
    pack: Arc<Pack>,
    is_of_documents: bool,
    mask: Mask,
    /// By symbol: the visible nodes.
    nodes: FixedBitSet,
    /// By symbol: the visible nodes, and every other entity whose facts the viewer gets.
    entities: FixedBitSet,
    /// By symbol: the nodes whose only class is a context's blanket.
    blanketed: FixedBitSet,
}

impl Sieve {
    pub fn of_pack(pack: Arc<Pack>, nodes: FixedBitSet, mask: Mask) -> Self {
        let blanketed = FixedBitSet::with_capacity(pack.symbols.count());
        let mut sieve =
            Self { is_of_documents: false, blanketed, ..Self::of_documents(pack, nodes, mask) };
        sieve.admit_other_entities();
        sieve
    }

    /// Documents have no entities but their nodes, and their text holds no mentions.
    pub fn of_documents(pack: Arc<Pack>, nodes: FixedBitSet, mask: Mask) -> Self {
        let (entities, blanketed) = (nodes.clone(), FixedBitSet::new());
        Self { pack, is_of_documents: true, mask, nodes, entities, blanketed }
    }

    pub fn pack(&self) -> &Pack {
        &self.pack
    }

    pub fn is_of_documents(&self) -> bool {
        self.is_of_documents
    }

    /// Whether the viewer gets the schema's own words, such as the caption of a view.
    pub fn admits_schema(&self) -> bool {
        self.mask.holds_every_class()
    }

    pub fn is_node(&self, entity: Sym) -> bool {
        self.nodes.contains(entity.index())
    }

    pub fn admits_entity(&self, entity: Sym) -> bool {
        self.entities.contains(entity.index())
    }

    pub fn admits(&self, fact: &Fact) -> bool {
        let needs_blanket = fact.context.is_some() && self.blanketed.contains(fact.entity.index());
        self.admits_entity(fact.entity)
            && fact.target().is_none_or(|target| self.admits_entity(target))
            && fact.classes.is_none_or(|classes| self.holds(classes))
            && (!fact.is_about_the_pack() || self.mask.holds_every_class())
            && (!needs_blanket || self.holds_blanket_of(fact.context))
    }

    /// A fact's value. A mention of anything but a visible node is removed, so that a missing node
    /// looks exactly like a hidden one.
    pub fn value(&self, fact: &Fact) -> Name {
        let symbols = &self.pack().symbols;
        let text = &symbols[fact.value];
        if fact.is_ref || self.is_of_documents || self.mask.is_unmasked() {
            return text.clone();
        }
        match retain_mentions(text, |id| symbols.get(id).is_some_and(|id| self.is_node(id))) {
            Cow::Borrowed(_) => text.clone(),
            Cow::Owned(shorter) => shorter.into(),
        }
    }

    fn admit_other_entities(&mut self) {
        let pack = self.pack.clone();
        if self.mask.holds_every_class() {
            self.entities.insert_range(..);
        }
        for (&entity, &subject) in &pack.subjects {
            let admitted = match subject {
                Subject::Node(classed) => {
                    self.blanketed.set(entity.index(), classed == Classed::ByBlanket);
                    self.is_node(entity)
                }
                Subject::Context { .. } => self.holds_blanket_of(Some(entity)),
                Subject::Slide { context, classes } => {
                    self.holds_blanket_of(context) && classes.is_none_or(|own| self.holds(own))
                }
                Subject::Tagged(classes) => self.holds(classes),
            };
            self.entities.set(entity.index(), admitted);
        }
        let is_slide = |entity| matches!(pack.subjects.get(&entity), Some(Subject::Slide { .. }));
        let spoilt: Vec<Sym> = (pack.facts.iter())
            .filter(|fact| fact.attr == Sym::SHOWS && is_slide(fact.entity))
            .filter(|fact| !self.admits_entity(fact.value))
            .map(|fact| fact.entity)
            .collect();
        for slide in spoilt {
            self.entities.remove(slide.index());
        }
    }

    /// A context without a blanket is for holders of every class.
    fn holds_blanket_of(&self, context: Option<Sym>) -> bool {
        match context.and_then(|context| self.pack().subjects.get(&context)) {
            Some(&Subject::Context { blanket: Some(classes) }) => self.holds(classes),
            _ => self.mask.holds_every_class(),
        }
    }

    fn holds(&self, classes: ClassList) -> bool {
        self.mask.holds_any(&self.pack().symbols[classes])
    }
}
