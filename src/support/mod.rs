//! Plumbing that knows nothing about knowledge bases.

pub mod atomic;
pub mod near_miss;
mod progress;
pub mod text;

pub use progress::{Cancelled, Progress};
