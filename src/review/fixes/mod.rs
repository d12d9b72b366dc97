//! The few changes that together remove the most exposure of sensitive items.
//!
//! Exposure is counted in cells: one person who can open one sensitive item in a way that an open
//! finding objects to. Every figure comes from making the edits and sweeping the result.

mod candidates;
mod plan;
mod scale;
mod search;
#[cfg(test)]
mod tests;

pub use plan::{Fix, Fixes};
