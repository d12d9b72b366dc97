//! A running total for each of the users in a pass.

use super::Tile;
use crate::access::{ByVerdict, LANES, Lanes, Verdict, each_lane};

/// Adding to nearly everyone costs as little as adding to nearly nobody. Totals wrap.
pub struct LaneSums {
    shared: u64,
    own: [u64; LANES],
}

impl LaneSums {
    pub fn new() -> Self {
        Self { shared: 0, own: [0; LANES] }
    }

    #[inline]
    pub fn add(&mut self, lanes: Lanes, amount: u64) {
        if lanes == 0 {
            return;
        }
        let (lanes, amount) = if lanes.count_ones() as usize > LANES / 2 {
            self.shared = self.shared.wrapping_add(amount);
            (!lanes, amount.wrapping_neg())
        } else {
            (lanes, amount)
        };
        each_lane(lanes).for_each(|lane| self.own[lane] = self.own[lane].wrapping_add(amount));
    }

    pub fn of(&self, lane: usize) -> u64 {
        self.shared.wrapping_add(self.own[lane])
    }
}

/// What each of the users in a pass has of some items.
pub struct LaneTiles {
    present: ByVerdict,
    visible: LaneSums,
    items: u64,
}

impl LaneTiles {
    pub fn new() -> Self {
        Self { present: ByVerdict::default(), visible: LaneSums::new(), items: 0 }
    }

    #[inline]
    pub fn add(&mut self, verdicts: &ByVerdict, items: u64) {
        self.present.iter_mut().zip(verdicts).for_each(|(present, lanes)| *present |= lanes);
        self.visible.add(verdicts[Verdict::Visible as usize], items);
        self.items += items;
    }

    pub fn of(&self, lane: usize) -> Tile {
        let mut tile =
            Tile { visible: self.visible.of(lane), cells: self.items, ..Tile::default() };
        let present = Verdict::ALL.into_iter().zip(self.present).filter(|it| it.1 >> lane & 1 == 1);
        present.for_each(|(verdict, _)| tile.verdicts.insert(verdict));
        tile
    }
}
