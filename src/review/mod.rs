//! The reviewer's workbench: where to look, what a change would do, and the evidence to leave with.
//!
//! Everything here works on rule sets and on 64 users a pass, never cell by cell.

pub mod diff;
pub mod drift;
pub mod findings;
pub mod report;
pub mod settings_file;
pub mod what_if;
