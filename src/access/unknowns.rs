//! Which gaps and unresolved cells touch a question.

use fixedbitset::FixedBitSet;
use jiff::Timestamp;
use rustc_hash::FxHashSet;

use super::{Policy, RuleSetIx, Verdict};
use crate::model::{Doubt, Gap, ItemIx, Name, Touches, Unknowns, UserIx};
use crate::support::Progress;

/// The cells that a request is about.
#[derive(Debug, Clone, Copy)]
pub enum Asked<'a> {
    Everything,
    /// Whole rows.
    Users(&'a [UserIx]),
    /// Whole columns.
    Items(&'a [ItemIx]),
    /// Each of these users against each of these items.
    Block(&'a [UserIx], &'a [ItemIx]),
}

impl Policy {
    /// The gaps and unresolved cells that touch `asked`, for `Conclusion::of`. It takes no time
    /// where there are none, and else up to one sweep of the matrix.
    pub fn unknowns(&self, asked: Asked, now: Timestamp) -> Unknowns {
        let (users, items) = match asked {
            Asked::Everything => (None, None),
            Asked::Users(users) => (Some(users), None),
            Asked::Items(items) => (None, Some(items)),
            Asked::Block(users, items) => (Some(users), Some(items)),
        };
        let unresolved_cells = self.count_unresolved(users, items, now);
        let users: Option<FxHashSet<_>> =
            users.map(|users| users.iter().map(|&user| &self.kb.user(user).id).collect());
        let items = items.filter(|_| !self.gaps.is_empty()).map(|it| self.ids_at_and_above(it));
        let meets = |asked: &Option<FxHashSet<&Name>>, ids: &[Name]| {
            asked.as_ref().is_none_or(|asked| ids.iter().any(|id| asked.contains(id)))
        };
        let touches = |gap: &&Gap| match &gap.touches {
            Touches::Anything => true,
            Touches::Items(ids) => meets(&items, ids),
            Touches::Users(ids) => meets(&users, ids),
            Touches::UnresolvedCells => unresolved_cells > 0,
        };
        let gaps: Vec<_> = self.gaps.iter().filter(touches).cloned().collect();
        let is_untraced = unresolved_cells > 0 && gaps.is_empty();
        Unknowns { gaps, unresolved_cells, other: is_untraced.then_some(Doubt::Incomplete) }
    }

    fn ids_at_and_above(&self, items: &[ItemIx]) -> FxHashSet<&Name> {
        let mut ids: FxHashSet<_> = items.iter().map(|&item| self.kb.item(item).id()).collect();
        let mut climbed = FixedBitSet::with_capacity(self.kb.docs.len());
        for doc in items.iter().filter_map(|&item| self.kb.doc_of(item)) {
            let new = self.lineage(doc).take_while(|doc| !climbed.put(doc.index()));
            ids.extend(new.map(|doc| &self.kb.doc(doc).id));
        }
        ids
    }

    fn count_unresolved(
        &self,
        users: Option<&[UserIx]>,
        items: Option<&[ItemIx]>,
        now: Timestamp,
    ) -> u64 {
        let mut users = users.map_or_else(|| self.kb.user_ixs().collect(), <[_]>::to_vec);
        users.retain(|&user| self.kb.user(user).is_active(now));
        let active = users.len();
        users.retain(|&user| self.kb.user(user).flaw.is_none());
        let cells =
            ((active - users.len()) * items.map_or(self.kb.item_count(), <[_]>::len)) as u64;
        let is_doubtful = |at: &RuleSetIx| self.rule_sets[at.index()].may_be_unresolved();
        let doubtful: Vec<_> = self.rule_set_ixs().filter(is_doubtful).collect();
        if doubtful.is_empty() {
            return cells;
        }
        let mut sizes = vec![0; self.rule_sets.len()];
        match items {
            Some(items) => items.iter().for_each(|&item| sizes[self.rule_set(item).index()] += 1),
            None => sizes = self.rule_set_sizes(),
        }
        let doubtful = doubtful.into_iter().map(|rule_set| (rule_set, sizes[rule_set.index()]));
        let doubtful: Vec<_> = doubtful.filter(|&(_, size)| size > 0).collect();
        let counted =
            self.count_cells(Verdict::Unresolved, &users, &doubtful, now, &Progress::default());
        cells + counted.expect("nobody holds its progress to cancel it")
    }
}
