//! What is open to whom, place by place, and what one account reaches.

mod account;
mod folder;
mod listing;
mod places;
#[cfg(test)]
mod tests;

pub use account::{Account, Ranked, Reached};
pub use folder::FolderReaders;
pub use listing::{Column, Listing};
pub use places::{Exposure, OpenCounts, OpenTo, Opening, Place};
