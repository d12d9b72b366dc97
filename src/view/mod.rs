//! A snapshot seen through a mask. Content reaches a viewer only through a [`Subset`].

mod corpus;
pub mod facts;
pub mod search;
mod sight;
mod snapshot;
mod store;
mod subset;
mod world;

pub use corpus::Passage;
pub use sight::{Sight, Unmasked, View};
pub use snapshot::{EditFailure, Snapshot};
pub use subset::Subset;
pub use world::World;
