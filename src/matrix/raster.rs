//! A bounded picture of an arrangement. Every cell is counted, so no exception is averaged away.

use std::ops::Range;

use rayon::prelude::*;

use super::{Arrangement, Bands, LaneSums, Tile};
use crate::access::{LANES, Policy, RuleSetIx, Sweep, Verdict, each_lane};
use crate::model::ItemIx;
use crate::support::{Cancelled, Progress};

#[derive(Debug, Clone, Default)]
pub struct Raster {
    /// The bands that each row of tiles covers.
    pub rows: Vec<Range<usize>>,
    pub columns: Vec<Range<usize>>,
    /// Row by row.
    pub tiles: Vec<Tile>,
}

/// The rule sets of one column of tiles, each with its number of items there.
type Weights = Vec<(RuleSetIx, u64)>;

impl Arrangement {
    /// A rectangle of bands, in at most `side` tiles each way. It costs only what it covers.
    pub fn raster(
        &self,
        [columns, rows]: [Range<usize>; 2],
        side: usize,
        progress: &Progress,
    ) -> Result<Raster, Cancelled> {
        let (policy, now) = (self.world.snapshot.policy(), self.world.now);
        progress.begin("Drawing the matrix", self.rows.members_of(rows.clone()).len())?;
        let (rows, columns) = (runs(rows, side), runs(columns, side));
        let weights: Vec<_> =
            columns.par_iter().map(|run| weights(policy, &self.columns, run)).collect();
        let sweep = policy.sweep(weights.iter().flatten().map(|&(rule_set, _)| rule_set), now);

        // Each user, with their row of tiles. Shares are cut by users, since bands differ in size.
        let members = |(row, run): (usize, &Range<usize>)| {
            self.rows.members_of(run.clone()).iter().map(move |&user| (user, row))
        };
        let (users, row_of): (Vec<_>, Vec<_>) = rows.iter().enumerate().flat_map(members).unzip();
        let share = users.len().div_ceil(LANES * rayon::current_num_threads()).max(1) * LANES;
        let paint_share = |(users, row_of): (&[_], &[usize])| {
            let (mut sweep, top) = (sweep.clone(), row_of[0]);
            let mut strip =
                vec![Tile::default(); (row_of[users.len() - 1] + 1 - top) * columns.len()];
            for (users, row_of) in users.chunks(LANES).zip(row_of.chunks(LANES)) {
                sweep.load(users);
                for (column, weights) in weights.iter().enumerate() {
                    let tile_of = |lane: usize| (row_of[lane] - top) * columns.len() + column;
                    paint(&sweep, weights, &mut strip, tile_of);
                }
                progress.advance(users.len())?;
            }
            Ok((top, strip))
        };
        let shares = users.par_chunks(share).zip(row_of.par_chunks(share));
        let strips: Vec<_> = shares.map(paint_share).collect::<Result<_, Cancelled>>()?;

        let mut tiles = vec![Tile::default(); rows.len() * columns.len()];
        for (top, strip) in strips {
            tiles[top * columns.len()..]
                .iter_mut()
                .zip(strip)
                .for_each(|(tile, part)| tile.add(part));
        }
        Ok(Raster { rows, columns, tiles })
    }
}

impl Raster {
    pub const SIDE: usize = 1024;

    pub fn tile(&self, row: usize, column: usize) -> Tile {
        self.tiles[row * self.columns.len() + column]
    }
}

/// Adds the loaded users' cells in one column of tiles.
fn paint(sweep: &Sweep, weights: &Weights, tiles: &mut [Tile], tile_of: impl Fn(usize) -> usize) {
    let (mut present, mut visible, mut items) = ([0; Verdict::COUNT], LaneSums::new(), 0);
    for &(rule_set, weight) in weights {
        let verdicts = sweep.verdicts(rule_set);
        present.iter_mut().zip(verdicts).for_each(|(present, lanes)| *present |= lanes);
        visible.add(verdicts[Verdict::Visible as usize], weight);
        items += weight;
    }
    for (verdict, lanes) in Verdict::ALL.into_iter().zip(present) {
        each_lane(lanes).for_each(|lane| tiles[tile_of(lane)].verdicts.insert(verdict));
    }
    for lane in 0..sweep.users().len() {
        let tile = &mut tiles[tile_of(lane)];
        tile.visible += visible.of(lane);
        tile.cells += items;
    }
}

fn weights(policy: &Policy, columns: &Bands<ItemIx>, run: &Range<usize>) -> Weights {
    let items = columns.members_of(run.clone());
    let mut rule_sets: Vec<_> = items.iter().map(|&item| policy.rule_set(item)).collect();
    rule_sets.sort_unstable();
    rule_sets.chunk_by(PartialEq::eq).map(|same| (same[0], same.len() as u64)).collect()
}

/// Cuts `bands` into at most `most` runs of one length; only the last may be shorter.
fn runs(bands: Range<usize>, most: usize) -> Vec<Range<usize>> {
    let length = bands.len().div_ceil(most.max(1)).max(1);
    bands.clone().step_by(length).map(|start| start..bands.end.min(start + length)).collect()
}
