//! Opens snapshots, and runs each request to one serialisable result that both faces show.

pub mod access;
mod location;
pub mod matrix;

pub use location::{DEMOS, Location};
