//! The reviewer's workbench: where to look, what a change would do, and the evidence to leave with.
//!
//! Everything here works on rule sets and on 64 users a pass, never cell by cell.

pub mod by_meaning;
pub mod diff;
pub mod drift;
pub mod exposure;
pub mod findings;
pub mod fixes;
mod grants;
mod level;
mod need;
pub mod prying;
mod reach;
mod refusal;
pub mod report;
pub mod sensitivity;
mod survey;
pub mod what_if;

pub use level::Level;
pub use refusal::Refusal;
pub use survey::Survey;
