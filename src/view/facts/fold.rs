//! From facts to one record an entity.

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::Facts;
use crate::model::Name;
use crate::model::facts::{Fact, Sym, split_list};

/// Which facts count.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum When {
    Latest,
    /// Those up to this `seq`.
    AsOf(i64),
    /// The base and this one context: a snapshot.
    At(Sym),
}

#[derive(Clone, Copy)]
pub(super) struct Fold<'a> {
    pub facts: &'a Facts,
    pub when: When,
}

/// What an attribute folds to.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Folded {
    One(Name),
    /// Sorted, and never empty.
    Set(Vec<Name>),
}

/// A context, as a step on the log's timeline.
#[derive(Debug, Clone, PartialEq)]
pub struct Milestone {
    pub id: Name,
    /// Only if the viewer gets the context's own facts.
    pub label: Option<Name>,
    pub caption: Option<Name>,
}

impl Facts {
    /// The contexts, earliest first.
    pub fn timeline(&self) -> Vec<Milestone> {
        let fold = self.fold(When::Latest);
        let milestone = |&context| Milestone {
            id: self.name(context).clone(),
            label: fold.text(context, Sym::LABEL),
            caption: fold.text(context, Sym::CAPTION),
        };
        self.schema().contexts.keys().map(milestone).collect()
    }

    pub(super) fn fold(&self, when: When) -> Fold<'_> {
        Fold { facts: self, when }
    }

    pub(super) fn as_of(&self, context: Sym) -> When {
        When::AsOf(self.schema().contexts.get(&context).copied().unwrap_or(0))
    }
}

impl<'a> Fold<'a> {
    pub fn counts(self, fact: &Fact) -> bool {
        match self.when {
            When::Latest => true,
            When::AsOf(seq) => self.facts.schema().seq(fact) <= seq,
            When::At(context) => fact.context.is_none_or(|own| own == context),
        }
    }

    /// Whether the node has entered the story by now. One that no context names always has.
    pub fn is_present(self, node: Sym) -> bool {
        let mut marks = self.facts.about(node).filter(|fact| fact.attr == Sym::PRESENT).peekable();
        marks.peek().is_none() || marks.any(|fact| self.counts(fact))
    }

    pub fn field(self, entity: Sym, attr: Sym) -> Option<Folded> {
        self.fold(entity, attr, self.about(entity).filter(|fact| fact.attr == attr))
    }

    pub fn text(self, entity: Sym, attr: Sym) -> Option<Name> {
        self.field(entity, attr).map(|folded| folded.joined())
    }

    /// Every attribute, in order of first appearance.
    pub fn record(self, entity: Sym) -> Vec<(Sym, Folded)> {
        let mut by_attr = self.by_attribute(entity, |_| true);
        for implied in [Sym::CLS].into_iter().chain(self.facts.schema().lifecycle) {
            by_attr.entry(implied).or_default();
        }
        let fold = |(attr, facts): (Sym, Vec<&'a Fact>)| {
            Some((attr, self.fold(entity, attr, facts.into_iter())?))
        };
        by_attr.into_iter().filter_map(fold).collect()
    }

    /// The edges in the entity's record whose relation is `wanted`.
    pub fn edges(self, entity: Sym, wanted: impl Fn(Sym) -> bool) -> Vec<&'a Fact> {
        let schema = self.facts.schema();
        let mut edges: Vec<&Fact> = Vec::new();
        for (attr, facts) in self.by_attribute(entity, wanted) {
            if schema.relations.contains(&attr) {
                let members = facts.into_iter().map(|fact| (fact.value, fact));
                edges.extend(schema.standing(members).map(|(_, fact)| fact));
            } else {
                edges.extend(schema.winner(facts.into_iter()));
            }
        }
        edges.retain(|fact| fact.target().is_some());
        edges
    }

    fn about(self, entity: Sym) -> impl Iterator<Item = &'a Fact> {
        self.facts.about(entity).filter(move |fact| self.counts(fact))
    }

    fn by_attribute(
        self,
        entity: Sym,
        wanted: impl Fn(Sym) -> bool,
    ) -> IndexMap<Sym, Vec<&'a Fact>, FxBuildHasher> {
        let mut by_attr = IndexMap::<_, Vec<_>, _>::default();
        for fact in self.about(entity).filter(|fact| wanted(fact.attr)) {
            by_attr.entry(fact.attr).or_default().push(fact);
        }
        by_attr
    }

    fn fold(self, entity: Sym, attr: Sym, own: impl Iterator<Item = &'a Fact>) -> Option<Folded> {
        let (facts, schema) = (self.facts, self.facts.schema());
        let mut members: Vec<Name> = if attr == Sym::CLS {
            let classes = own.flat_map(|fact| {
                split_list(facts.name(fact.value)).map(move |class| (class, fact))
            });
            let classes = schema.standing(classes).map(|(class, _)| class);
            classes.chain(facts.inherited_classes(entity)).collect()
        } else if schema.relations.contains(&attr) {
            let members = schema.standing(own.map(|fact| (fact.value, fact)));
            members.map(|(_, fact)| facts.value(fact)).collect()
        } else {
            let value = schema.winner(own).map(|fact| facts.value(fact));
            return value.or_else(|| self.default(entity, attr)).map(Folded::One);
        };
        members.sort();
        members.dedup();
        (!members.is_empty()).then_some(Folded::Set(members))
    }

    fn default(self, entity: Sym, attr: Sym) -> Option<Name> {
        let schema = self.facts.schema();
        schema.lifecycle.filter(|&lifecycle| lifecycle == attr)?;
        let kind = schema.winner(self.about(entity).filter(|fact| fact.attr == Sym::KIND))?;
        Some(self.facts.name(*schema.lifecycle_defaults.get(&kind.value)?).clone())
    }
}

impl Folded {
    pub fn members(&self) -> &[Name] {
        match self {
            Self::One(value) => std::slice::from_ref(value),
            Self::Set(members) => members,
        }
    }

    pub fn joined(&self) -> Name {
        match self.members() {
            [only] => only.clone(),
            members => members.join(", ").into(),
        }
    }
}
