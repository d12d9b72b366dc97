//! Sets of users that are no column of the matrix: a group's members, or whom a folder grants.

use std::sync::Arc;

use jiff::Timestamp;

use super::graph::NodeId;
use super::people::Member;
use super::{Lanes, Policy, RuleSetIx, Sweep};
use crate::model::{DocIx, ItemIx, Name, Principal, UserIx};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Audience(pub(super) NodeId);

impl Policy {
    /// Those whom the grants in effect on `doc` surely admit, before denies and other checks.
    pub fn granted(&self, doc: DocIx) -> Audience {
        let grants = self.flows[doc.index()].grants;
        Audience(grants.map_or(NodeId::NEVER, |admits| admits.outright.surely))
    }

    /// Those who are surely in the group and those who may be, nesting included.
    pub fn members(&self, group: &Name) -> Option<[Audience; 2]> {
        let members = self.people.members[self.people.groups.get_index_of(group)?];
        Some([Audience(members.surely), Audience(members.possibly)])
    }

    /// The one user whom a `user:` principal names.
    pub fn user_named(&self, who: &Principal) -> Option<UserIx> {
        match self.people.resolve(who) {
            Ok(Member::User(user)) => Some(user),
            _ => None,
        }
    }

    /// A sweep for `rule sets` that also answers [`Sweep::within`] for `audiences`.
    pub fn sweep_over(
        &self,
        rule_sets: impl IntoIterator<Item = RuleSetIx>,
        audiences: impl IntoIterator<Item = Audience>,
        now: Timestamp,
    ) -> Sweep<'_> {
        self.sweep_with(rule_sets, audiences.into_iter().map(|audience| audience.0), now)
    }

    /// False if the item is surely resolved for everyone whose own record is sound.
    pub fn may_be_unresolved(&self, item: ItemIx) -> bool {
        self.rule_sets[self.rule_set(item).index()].may_be_unresolved()
    }

    /// Whether the doc has a parent, and no rule or error of its own.
    pub fn is_plain(&self, doc: DocIx) -> bool {
        self.flows.is_plain(doc)
    }

    /// A value for every doc, worked out from the value of its parent.
    pub fn fold_down<T: Clone + Default>(
        &self,
        mut value: impl FnMut(DocIx, Option<&T>) -> T,
    ) -> Vec<T> {
        let mut values = vec![T::default(); self.kb.docs.len()];
        for &doc in &self.tree.order {
            let above = self.tree.parent(doc).map(|parent| &values[parent.index()]);
            values[doc.index()] = value(doc, above);
        }
        values
    }

    /// Whether the two differ only by edits to single users and to single docs' access. If so, they
    /// number users and items alike, and have the same groups, nesting and named rules.
    pub fn shares_structure_with(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.tree, &other.tree)
    }
}

impl Sweep<'_> {
    /// The loaded users in `audience`, active or not. Lanes that hold no user may be set too.
    #[inline]
    pub fn within(&self, audience: Audience) -> Lanes {
        self.value(audience.0)
    }
}
