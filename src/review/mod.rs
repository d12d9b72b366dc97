//! The reviewer's workbench: where to look, what a change would do, and the evidence to leave with.
//!
//! Everything here works on gates and on 64 users a pass, never cell by cell.

pub mod arrangement;
pub mod company;
pub mod diff;
mod lane_sums;
pub mod picture;
