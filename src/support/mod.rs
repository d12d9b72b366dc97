//! Plumbing that knows nothing about knowledge bases.

pub mod atomic;
pub mod decode;
mod grouped;
pub mod hash;
pub mod near_miss;
pub mod net;
pub mod packed;
mod progress;
pub mod sentences;
pub mod shingles;
pub mod text;
pub mod versioned;
pub mod words;

pub use grouped::Grouped;
pub use progress::{Cancelled, Progress};
