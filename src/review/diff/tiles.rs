//! Where in a raster the changed cells are.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::pairing::{self, BeforeAndAfter};
use super::twin_sweep::TwinSweep;
use super::{Counts, Diff};
use crate::access::{LANES, Lanes};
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
        let columns = Vec::from_iter(columns);
        let lines = columns.iter().map(|&((rule_sets, _), _)| (rule_sets, false));
        let mut sweep = TwinSweep::new(&self.sides, users.len(), lines);
        let mut tiles: FxHashMap<_, Counts> = FxHashMap::default();
        for users in users.chunks(LANES) {
            sweep.load(users.iter().map(|&(user, _)| user));
            // The users of a row are neighbours.
            let (mut rows, mut first) = (Vec::new(), 0);
            for row in users.chunk_by(|a, b| a.1 == b.1) {
                rows.push((row[0].1, Lanes::MAX >> (LANES - row.len()) << first));
                first += row.len();
            }
            let usual = sweep.usual.iter().enumerate().filter(|(_, shift)| shift.any() != 0);
            let usual =
                usual.flat_map(|(at, &shift)| sweep.usual_lines(at).map(move |it| (it, shift)));
            for (line, shift) in usual.chain(sweep.exceptions.iter().copied()) {
                let ((_, column), items) = columns[line];
                for &(row, lanes) in rows.iter().filter(|&&(_, lanes)| shift.any() & lanes != 0) {
                    tiles
                        .entry((row, column))
                        .or_default()
                        .add(Counts::of(shift.among(lanes)), items);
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
