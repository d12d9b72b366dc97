//! What some cells hold.

use crate::access::Verdict;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Tile {
    pub visible: u64,
    pub cells: u64,
    /// Every verdict that at least one cell has.
    pub verdicts: Verdicts,
}

impl Tile {
    /// The part of its cells that are visible.
    pub fn share(self) -> f64 {
        self.visible as f64 / self.cells.max(1) as f64
    }

    pub fn add(&mut self, other: Self) {
        self.visible += other.visible;
        self.cells += other.cells;
        self.verdicts.extend(other.verdicts);
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Verdicts(u16);

impl Verdicts {
    pub fn contains(self, verdict: Verdict) -> bool {
        self.0 & 1 << verdict as u16 != 0
    }

    pub fn insert(&mut self, verdict: Verdict) {
        self.0 |= 1 << verdict as u16;
    }

    pub fn toggle(&mut self, verdict: Verdict) {
        self.0 ^= 1 << verdict as u16;
    }

    pub fn extend(&mut self, other: Self) {
        self.0 |= other.0;
    }

    /// In the order of the verdict table.
    pub fn iter(self) -> impl Iterator<Item = Verdict> {
        Verdict::ALL.into_iter().filter(move |&verdict| self.contains(verdict))
    }
}
