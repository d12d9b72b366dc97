//! What exists for one viewer: a set of items and, in a pack, the classes that open its other facts.

use std::sync::Arc;

use fixedbitset::{Block, FixedBitSet};
use jiff::Timestamp;

use super::Policy;
use crate::model::facts::split_list;
use crate::model::{ItemIx, Name, UserIx};

const WIDTH: usize = Block::BITS as usize;

/// One bit an item: 125 kB for a million, and one load to test a posting. Cheap to clone.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Mask {
    items: Arc<FixedBitSet>,
    len: usize,
    held: Held,
}

/// The classes of a pack that the viewer holds.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
enum Held {
    /// Sorted.
    Some(Arc<[Name]>),
    Every(Arc<[Name]>),
    Unmasked,
}

impl Policy {
    /// One row: the items that exist for `user`.
    pub fn mask(&self, user: UserIx, now: Timestamp) -> Mask {
        let person = self.kb.user(user);
        if !person.active || person.flaw.is_some() {
            return Mask::from_fn(self.rule_set_of.len(), |_| false);
        }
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
        Mask { held: self.classes_held(user), ..Mask::of_blocks(self.rule_set_of.len(), blocks) }
    }

    fn classes_held(&self, user: UserIx) -> Held {
        let Some(pack) = &self.kb.pack else { return Held::Some(Arc::default()) };
        let groups = self.groups_of(user).into_iter();
        let held: Arc<[Name]> =
            groups.filter(|group| pack.classes.binary_search(group).is_ok()).cloned().collect();
        if !held.is_empty() && held.len() == pack.classes.len() {
            Held::Every(held)
        } else {
            Held::Some(held)
        }
    }
}

impl Mask {
    /// No mask at all, for `--unmasked`.
    pub fn everything(item_count: usize) -> Self {
        Self { held: Held::Unmasked, ..Self::from_fn(item_count, |_| true) }
    }

    /// These items and no class: in a pack, only facts that need nothing but their nodes.
    pub fn from_fn(item_count: usize, mut visible: impl FnMut(ItemIx) -> bool) -> Self {
        let blocks = (0..item_count).step_by(WIDTH).map(|start| {
            (start..item_count.min(start + WIDTH)).fold(0, |block, index| {
                block | Block::from(visible(ItemIx(index as u32))) << (index - start)
            })
        });
        Self::of_blocks(item_count, blocks)
    }

    fn of_blocks(item_count: usize, blocks: impl Iterator<Item = Block>) -> Self {
        let items = FixedBitSet::with_capacity_and_blocks(item_count, blocks);
        Self { len: items.count_ones(..), items: Arc::new(items), held: Held::Some(Arc::default()) }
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

    /// Whether the viewer holds one of the classes in `a,b`.
    pub fn holds_any(&self, classes: &str) -> bool {
        match &self.held {
            Held::Some(held) | Held::Every(held) => {
                split_list(classes).any(|class| held.binary_search(&class).is_ok())
            }
            Held::Unmasked => true,
        }
    }

    pub fn holds_every_class(&self) -> bool {
        !matches!(self.held, Held::Some(_))
    }

    pub fn is_unmasked(&self) -> bool {
        self.held == Held::Unmasked
    }

    /// In id order.
    pub fn iter(&self) -> impl Iterator<Item = ItemIx> + '_ {
        self.items.ones().map(|index| ItemIx(index as u32))
    }
}
