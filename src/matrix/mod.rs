//! Makes a matrix of any size readable: rows and columns in bands, counts, and a bounded picture.

mod arrangement;
mod bands;
mod census;
mod lane_sums;
pub mod listing;
mod picture;
mod raster;
mod sample;
mod scale;
mod similarity;
#[cfg(test)]
mod tests;
mod tile;

pub use arrangement::{Arrangement, ColumnGrouping, Order, RowGrouping, Shape};
pub use bands::Bands;
pub use census::{Census, Extent};
pub use lane_sums::LaneSums;
pub use picture::Picture;
pub use raster::Raster;
pub use scale::Scale;
pub use tile::{Tile, Verdicts};
