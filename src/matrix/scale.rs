//! A scale for the shares of a roll-up, and which of them are unusual.

use super::Raster;

/// How many times the usual share makes a share unusual.
const UNUSUAL: f64 = 10.0;
/// With fewer bands of people than this, nothing is usual.
const FEWEST_BANDS: usize = 4;

/// Shares of visible cells differ by orders of magnitude, so the scale is logarithmic.
pub struct Scale {
    /// The smallest share above zero, and the largest.
    pub range: [f64; 2],
    /// By column of tiles: the median share, and the row that has the largest.
    columns: Vec<(f64, usize)>,
    has_enough_rows: bool,
}

impl Scale {
    pub fn of(raster: &Raster) -> Self {
        let rows = raster.rows.len();
        let column = |column| {
            let mut shares: Vec<_> =
                (0..rows).map(|row| (raster.tile(row, column).share(), row)).collect();
            shares.sort_by(|a, b| a.0.total_cmp(&b.0));
            shares.last().map_or((0.0, 0), |&(_, top)| (shares[(rows - 1) / 2].0, top))
        };
        let shares = raster.tiles.iter().map(|tile| tile.share()).filter(|&share| share > 0.0);
        Self {
            range: shares.fold([1.0, 0.0], |[least, most], it| [it.min(least), it.max(most)]),
            columns: (0..raster.columns.len()).map(column).collect(),
            has_enough_rows: rows >= FEWEST_BANDS,
        }
    }

    /// From 0 at the smallest share to 1 at the largest.
    pub fn place(&self, share: f64) -> f32 {
        let [least, most] = self.range;
        if most > least {
            ((share / least).ln() / (most / least).ln()).clamp(0.0, 1.0) as f32
        } else {
            1.0
        }
    }

    /// The share that most bands of people have of this column, if `share` is far above it. The
    /// band that sees most of a column is taken to own it, and is never unusual.
    pub fn exceeded(&self, row: usize, column: usize, share: f64) -> Option<f64> {
        let (usual, top) = self.columns[column];
        (self.has_enough_rows && row != top && share > usual * UNUSUAL).then_some(usual)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::matrix::Tile;

    #[test]
    fn small_shares_spread_over_the_scale_and_an_outsider_with_much_access_is_unusual() {
        let tiles =
            [900, 1, 0, 30, 1].map(|visible| Tile { visible, cells: 100_000, ..Tile::default() });
        let rows = (0..5).map(|row| row..row + 1).collect();
        let columns = std::iter::once(0..1).collect();
        let scale = Scale::of(&Raster { rows, columns, tiles: tiles.into() });
        assert!((scale.place(tiles[3].share()) - 0.5).abs() < 0.01);
        let unusual = (0..5).filter(|&row| scale.exceeded(row, 0, tiles[row].share()).is_some());
        assert_eq!(unusual.collect::<Vec<_>>(), [3]);
    }
}
