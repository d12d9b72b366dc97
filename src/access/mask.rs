//! What exists for one viewer: a set of items, and the guards of facts that they pass.

use std::cell::LazyCell;
use std::sync::Arc;

use fixedbitset::{Block, FixedBitSet};
use jiff::Timestamp;

use super::factoring::Factoring;
use super::{FactoredSweep, Policy, RuleSetIx, Verdict};
use crate::model::facts::{Guard, GuardIx};
use crate::model::{ItemIx, UserIx};
use crate::support::Grouped;

const WIDTH: usize = Block::BITS as usize;

/// One bit an item: 125 kB for a million, and one load to test a posting. Cheap to clone.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Mask {
    items: Arc<FixedBitSet>,
    len: usize,
    guards: Arc<FixedBitSet>,
}

impl Policy {
    /// One row: the items that exist for `user`.
    pub fn mask(&self, user: UserIx, now: Timestamp) -> Mask {
        let person = self.kb.user(user);
        if !person.is_active(now) || person.flaw.is_some() {
            return Mask::from_fn(self.rule_set_of.len(), |_| false);
        }
        let mask = match self.factoring_for_a_mask(now) {
            Some(factoring) => self.factored_mask(&factoring, user, now),
            None => self.plain_mask(user, now),
        };
        Mask { guards: self.guards_passed(user), ..mask }
    }

    /// Visits only the items that the user sees or is an exception to.
    fn factored_mask(&self, factoring: &Arc<Factoring>, user: UserIx, now: Timestamp) -> Mask {
        let mut sweep = FactoredSweep::new(self, factoring.clone(), now);
        let [by_rule_set, by_broad_set] = factoring.items.get_or_init(|| {
            let by = |keys, key: &dyn Fn(RuleSetIx) -> usize| {
                Grouped::new(keys, self.rule_set_of.iter().map(|&it| key(it)).zip(0..))
            };
            let by_broad_set = by(sweep.broad_sets().len(), &|it| sweep.broad_of(it).index());
            [by(self.rule_sets.len(), &RuleSetIx::index), by_broad_set]
        });
        sweep.load(&[user]);
        let mut items = FixedBitSet::with_capacity(self.rule_set_of.len());
        for &broad in sweep.broad_sets() {
            if sweep.usual(broad)[Verdict::Visible as usize] != 0 {
                by_broad_set.of(broad.index()).iter().for_each(|&item| items.insert(item as usize));
            }
        }
        for (rule_set, verdicts) in sweep.exceptions() {
            for &item in by_rule_set.of(rule_set.index()) {
                items.set(item as usize, verdicts[Verdict::Visible as usize] != 0);
            }
        }
        Mask::of_bits(items)
    }

    fn plain_mask(&self, user: UserIx, now: Timestamp) -> Mask {
        // A byte a node stays in the processor's cache, where a sweep's eight would not.
        let mut values = self.graph.blank_values(now);
        self.people.inputs[user.index()].iter().for_each(|input| values[input.index()] = true);
        self.graph.evaluate(&self.visible_plan, &mut values);
        let seen: Vec<bool> = self.visible.iter().map(|node| values[node.index()]).collect();
        let blocks = self.rule_set_of.chunks(WIDTH).map(|rule_sets| {
            rule_sets
                .iter()
                .rev()
                .fold(0, |block, rule_set| block << 1 | Block::from(seen[rule_set.index()]))
        });
        Mask::of_blocks(self.rule_set_of.len(), blocks)
    }

    /// No mask at all: every item and every guard, even those that admit nobody.
    pub fn everything(&self) -> Mask {
        let guards = Arc::new((0..self.guards().len()).collect());
        Mask { guards, ..Mask::from_fn(self.rule_set_of.len(), |_| true) }
    }

    fn guards(&self) -> &[Guard] {
        self.kb.fact_log.as_ref().map_or(&[], |log| &log.guards)
    }

    fn guards_passed(&self, user: UserIx) -> Arc<FixedBitSet> {
        let groups = LazyCell::new(|| self.groups_of(user));
        let admits = |guard: &Guard| {
            guard.iter().all(|list| list.iter().any(|group| groups.binary_search(&group).is_ok()))
        };
        let passed = self.guards().iter().enumerate().filter(|(_, guard)| admits(guard));
        Arc::new(passed.map(|(at, _)| at).collect())
    }
}

impl Mask {
    /// These items, and no guard: only the facts that need nothing but their nodes.
    pub fn from_fn(item_count: usize, mut visible: impl FnMut(ItemIx) -> bool) -> Self {
        let blocks = (0..item_count).step_by(WIDTH).map(|start| {
            (start..item_count.min(start + WIDTH)).fold(0, |block, index| {
                block | Block::from(visible(ItemIx(index as u32))) << (index - start)
            })
        });
        Self::of_blocks(item_count, blocks)
    }

    fn of_blocks(item_count: usize, blocks: impl Iterator<Item = Block>) -> Self {
        Self::of_bits(FixedBitSet::with_capacity_and_blocks(item_count, blocks))
    }

    fn of_bits(items: FixedBitSet) -> Self {
        Self { len: items.count_ones(..), items: Arc::new(items), guards: Arc::default() }
    }

    #[inline]
    pub fn contains(&self, item: ItemIx) -> bool {
        self.items.contains(item.index())
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Everyone passes where there is no guard.
    pub fn passes(&self, guard: Option<GuardIx>) -> bool {
        guard.is_none_or(|guard| self.guards.contains(guard as usize))
    }

    /// In id order.
    pub fn iter(&self) -> impl Iterator<Item = ItemIx> + '_ {
        self.items.ones().map(|index| ItemIx(index as u32))
    }
}
