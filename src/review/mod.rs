//! The reviewer's workbench: where to look, what a change would do, and the evidence to leave with.
//!
//! Everything here works on gates and on 64 users a pass, never cell by cell.

pub mod arrangement;
pub mod company;
pub mod diff;
pub mod drift;
pub mod findings;
pub mod lane_sums;
mod picture;
pub mod report;
pub mod settings_file;
mod shingles;
pub mod what_if;

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}
