//! The reviewer's workbench: where to look, what a change would do, and the evidence to leave with.
//!
//! Everything here works on rule sets and on 64 users a pass, never cell by cell.

pub mod diff;
pub mod drift;
pub mod findings;
mod refusal;
pub mod report;
pub mod what_if;

pub use refusal::Refusal;
