//! Makes a matrix of any size readable: rows and columns in bands, counts, and a bounded picture.

mod arrangement;
mod bands;
mod census;
mod lane_sums;
mod picture;
mod raster;
mod similarity;
#[cfg(test)]
mod tests;

pub use arrangement::{Arrangement, ColumnGrouping, Layout, RowGrouping};
pub use bands::Bands;
pub use census::{Census, Order, Scope, Shape};
pub use lane_sums::LaneSums;
pub use picture::Picture;
pub use raster::{Raster, Tile, Verdicts};
