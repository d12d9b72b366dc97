//! How many cells change, and which way.

use serde::Serialize;

use super::twin_sweep::Shift;
use crate::support::text::count;

/// Numbers of cells.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
pub struct Counts {
    pub gained: u64,
    pub lost: u64,
    /// Moves into or out of `link_only` and `unknown`.
    pub other: u64,
}

impl Counts {
    pub fn sum(self) -> u64 {
        self.gained + self.lost + self.other
    }

    pub(super) fn of(shift: Shift) -> Self {
        let size = |lanes: u64| u64::from(lanes.count_ones());
        Self { gained: size(shift.gained), lost: size(shift.lost), other: size(shift.other) }
    }

    pub(super) fn add(&mut self, more: Self, times: u64) {
        self.gained += more.gained * times;
        self.lost += more.lost * times;
        self.other += more.other * times;
    }
}

impl std::fmt::Display for Counts {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let parts = [
            (self.gained, "gained"),
            (self.lost, "lost"),
            (self.other, "to or from link-only or unknown"),
        ];
        let parts = parts.into_iter().filter(|&(cells, _)| cells > 0);
        let parts: Vec<_> =
            parts.map(|(cells, what)| format!("{} {what}", count(cells, "cell"))).collect();
        f.write_str(&parts.join(", "))
    }
}
