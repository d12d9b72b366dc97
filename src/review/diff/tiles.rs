//! Where in a raster the changed cells are.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::pairing::{self, BeforeAndAfter, TwinSweep};
use super::{Counts, Diff};
use crate::access::{LANES, each_lane};
use crate::matrix::{Arrangement, Bands, Raster};
use crate::support::{Cancelled, Progress};

impl Diff {
    /// The changes in each tile that has any, by row and column. `arrangement` is of the new side.
    pub fn tiles(
        &self,
        arrangement: &Arrangement,
        raster: &Raster,
        progress: &Progress,
    ) -> Result<FxHashMap<(usize, usize), Counts>, Cancelled> {
        let users = placed(&self.users, &arrangement.rows, &raster.rows);
        let mut columns = FxHashMap::default();
        for (item, column) in placed(&self.items, &arrangement.columns, &raster.columns) {
            *columns.entry((pairing::rule_sets(&self.sides, item), column)).or_insert(0) += 1;
        }
        progress.begin("Marking changes", users.len())?;
        let mut sweep =
            TwinSweep::new(&self.sides, columns.keys().map(|&(rule_sets, _)| rule_sets));
        let mut tiles: FxHashMap<_, Counts> = FxHashMap::default();
        for users in users.chunks(LANES) {
            sweep.load(users.iter().map(|&(user, _)| user));
            for (&(rule_sets, column), &items) in &columns {
                let shift = sweep.shift(rule_sets);
                for lane in each_lane(shift.any()) {
                    let tile = tiles.entry((users[lane].1, column)).or_default();
                    tile.add(Counts::of(shift.only(lane)), items);
                }
            }
            progress.advance(users.len())?;
        }
        Ok(tiles)
    }
}

/// Those of `changed` that `runs` cover, each with the position of its run.
fn placed<T: Copy + Eq + std::hash::Hash>(
    changed: &[(BeforeAndAfter<T>, Counts)],
    bands: &Bands<T>,
    runs: &[Range<usize>],
) -> Vec<(BeforeAndAfter<T>, usize)> {
    let changed: &FxHashMap<_, _> =
        &changed.iter().filter_map(|&(pair, _)| Some((pair[1]?, pair))).collect();
    let within = |(at, run): (usize, &Range<usize>)| {
        let members = bands.members_of(run.clone()).iter();
        members.filter_map(move |member| Some((*changed.get(member)?, at)))
    };
    runs.iter().enumerate().flat_map(within).collect()
}
