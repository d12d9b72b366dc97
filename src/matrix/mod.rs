//! Makes a matrix of any size readable: rows and columns in bands, counts, and a bounded picture.

mod bands;
mod census;
mod lane_sums;
pub mod listing;
mod picture;
mod raster;
mod scale;
mod sheet;
mod similarity;
#[cfg(test)]
mod tests;
mod tile;

pub use bands::Bands;
pub use census::{Census, Scope};
pub use lane_sums::LaneSums;
pub use picture::Picture;
pub use raster::Raster;
pub use scale::Scale;
pub use sheet::{ColumnGrouping, Order, RowGrouping, Shape, Sheet};
pub use tile::{Tile, Verdicts};
