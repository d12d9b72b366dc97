//! Plumbing that knows nothing about knowledge bases.

pub mod atomic;
pub mod decode;
pub mod hash;
pub mod near_miss;
pub mod net;
mod progress;
pub mod shingles;
pub mod text;
pub mod versioned;
pub mod words;

pub use progress::{Cancelled, Progress};
