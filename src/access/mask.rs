//! The set of items that exist for one viewer.

use std::sync::Arc;

use fixedbitset::FixedBitSet;
use jiff::Timestamp;

use super::Policy;
use crate::model::{ItemIx, UserIx};

/// One bit an item: 125 kB for a million, and one load to test a posting. Cheap to clone.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Mask {
    items: Arc<FixedBitSet>,
    len: usize,
}

impl Policy {
    /// One row: the items that exist for `user`.
    pub fn mask(&self, user: UserIx, now: Timestamp) -> Mask {
        let mut sweep = self.visibility_sweep(now);
        sweep.load(&[user]);
        let seen: Vec<bool> = self.gate_ixs().map(|gate| sweep.visible(gate) != 0).collect();
        Mask::from_fn(self.gate_of.len(), |item| seen[self.gate(item).index()])
    }
}

impl Mask {
    /// No mask at all, for `--unmasked`.
    pub fn everything(item_count: usize) -> Self {
        Self::from_fn(item_count, |_| true)
    }

    pub fn from_fn(item_count: usize, mut visible: impl FnMut(ItemIx) -> bool) -> Self {
        const WIDTH: usize = fixedbitset::Block::BITS as usize;
        let blocks = (0..item_count).step_by(WIDTH).map(|start| {
            (start..item_count.min(start + WIDTH)).fold(0, |block, index| {
                block | fixedbitset::Block::from(visible(ItemIx(index as u32))) << (index - start)
            })
        });
        let items = FixedBitSet::with_capacity_and_blocks(item_count, blocks);
        Self { len: items.count_ones(..), items: Arc::new(items) }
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

    /// In id order.
    pub fn iter(&self) -> impl Iterator<Item = ItemIx> + '_ {
        self.items.ones().map(|index| ItemIx(index as u32))
    }
}
