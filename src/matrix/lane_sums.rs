//! A running total for each of the users in a pass.

use crate::access::{LANES, Lanes, each_lane};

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
