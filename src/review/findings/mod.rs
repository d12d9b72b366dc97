//! Where a reviewer should look: findings, grouped by cause and ranked by sensitivity times reach.

mod acceptance;
mod baseline;
mod copies;
mod decision;
mod decisions;
mod draft;
mod finding;
mod homes;
mod hygiene;
mod keys;
mod kind;
mod memory;
#[cfg(test)]
mod month_tests;
mod oversharing;
mod passages;
mod peers;
mod policy;
mod review;
mod setup;
mod sharing;
#[cfg(test)]
mod tests;
mod writers;

pub use acceptance::Coverage;
pub use baseline::Earlier;
pub use decision::{Decision, today};
pub use decisions::{Decisions, beside};
use draft::Draft;
pub use finding::{Finding, Status};
pub use kind::Kind;
pub use review::{Review, open_oversharing};
pub use setup::{Criteria, Setup};
