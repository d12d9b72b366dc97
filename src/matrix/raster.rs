//! A bounded picture of an arrangement. Every cell is counted, so no exception is averaged away.

use std::ops::Range;

use rayon::prelude::*;

use super::lane_sums::LaneTiles;
use super::{Arrangement, Bands, Tile, sample};
use crate::access::{Bins, FactoredSweep, Policy, RuleSetIx, in_batches};
use crate::model::{ItemIx, UserIx};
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

/// The rows of tiles that one core paints, each with its number.
type Strip = Vec<(usize, Vec<Tile>)>;

impl Arrangement {
    /// A rectangle of bands, in at most `side` tiles each way. It costs only what it covers.
    pub fn raster(
        &self,
        [columns, rows]: [Range<usize>; 2],
        side: usize,
        progress: &Progress,
    ) -> Result<Raster, Cancelled> {
        let (rows, columns) = (runs(rows, side), runs(columns, side));
        let users: Vec<_> = rows.iter().map(|run| self.rows.members_of(run.clone())).collect();
        let tiles = self.tiles(&users, &columns, progress)?;
        Ok(Raster { rows, columns, tiles })
    }

    /// The same rectangle as it would be if each row of tiles were like a sample of its users.
    /// `None` unless it is a roll-up, and so large that the exact one takes a noticeable time.
    pub fn estimate(
        &self,
        [columns, rows]: [Range<usize>; 2],
        side: usize,
        progress: &Progress,
    ) -> Result<Option<Raster>, Cancelled> {
        let items = self.columns.members_of(columns.clone()).len();
        let is_large = sample::is_worthwhile(self.rows.members_of(rows.clone()).len(), items);
        if !is_large || !self.shape.is_rolled_up() {
            return Ok(None);
        }
        let (rows, columns) = (runs(rows, side), runs(columns, side));
        let everyone: Vec<_> = rows.iter().map(|run| self.rows.members_of(run.clone())).collect();
        let each = sample::SIZE.div_ceil(rows.len());
        let chosen: Vec<_> = everyone.iter().map(|users| sample::of(users, each)).collect();
        let mut tiles =
            self.tiles(&Vec::from_iter(chosen.iter().map(Vec::as_slice)), &columns, progress)?;
        for (at, tile) in tiles.iter_mut().enumerate() {
            let row = at / columns.len();
            for cells in [&mut tile.visible, &mut tile.cells] {
                *cells = sample::scaled(*cells, chosen[row].len(), everyone[row].len());
            }
        }
        Ok(Some(Raster { rows, columns, tiles }))
    }

    /// Row by row, for the users of each row.
    fn tiles(
        &self,
        rows: &[&[UserIx]],
        columns: &[Range<usize>],
        progress: &Progress,
    ) -> Result<Vec<Tile>, Cancelled> {
        let policy = self.world.snapshot.policy();
        let weights: Vec<_> =
            columns.par_iter().map(|run| weights(policy, &self.columns, run)).collect();
        let contents = (0..).zip(&weights).flat_map(|(column, weights)| {
            weights.iter().map(move |&(rule_set, items)| (column, rule_set, items))
        });
        // Shares are cut by users, since bands differ in size.
        let placed =
            (0..).zip(rows).flat_map(|(row, users)| users.iter().map(move |&it| (it, row)));
        let placed: Vec<(UserIx, usize)> = placed.collect();
        let rule_sets = contents.clone().map(|it| it.1);
        let sweep = policy.factored_sweep(rule_sets, [], placed.len(), self.world.now);
        let bins = Bins::new(&sweep, contents);

        let paint = |(sweep, strip): &mut (FactoredSweep, Strip), placed: &[(UserIx, usize)]| {
            sweep.load(&Vec::from_iter(placed.iter().map(|it| it.0)));
            let mut painted = Vec::from_iter(columns.iter().map(|_| LaneTiles::new()));
            bins.each(sweep, |column, verdicts, items| painted[column].add(verdicts, items));
            for (lane, &(_, row)) in placed.iter().enumerate() {
                if strip.last().is_none_or(|(last, _)| *last != row) {
                    strip.push((row, vec![Tile::default(); columns.len()]));
                }
                let tiles = strip.last_mut().into_iter().flat_map(|(_, tiles)| tiles);
                tiles.zip(&painted).for_each(|(tile, column)| tile.add(column.of(lane)));
            }
        };
        let strips = in_batches(&placed, progress, || (sweep.clone(), Strip::new()), paint)?;
        let mut tiles = vec![Tile::default(); rows.len() * columns.len()];
        for (row, parts) in strips.into_iter().flat_map(|(_, strip)| strip) {
            tiles[row * columns.len()..].iter_mut().zip(parts).for_each(|(tile, it)| tile.add(it));
        }
        Ok(tiles)
    }
}

impl Raster {
    pub const SIDE: usize = 1024;

    pub fn tile(&self, row: usize, column: usize) -> Tile {
        self.tiles[row * self.columns.len() + column]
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
