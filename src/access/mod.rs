//! Who may see what. Rules are compiled once, then asked by row, by column or by cell.
//!
//! This module never sees a path, a vendor or the clock: now is always an argument.

mod audience;
mod cause;
mod counting;
mod denials;
mod describe;
mod explain;
mod factored;
mod factoring;
mod factorise;
mod gaps;
mod graph;
mod grounds;
mod inherit;
mod mask;
mod people;
mod policy;
mod range;
mod rule_set;
mod rules;
mod sweep;
mod unknowns;
mod verdict;
mod writing;

#[cfg(test)]
pub mod reference;
#[cfg(test)]
mod tests;
#[cfg(test)]
pub mod worlds;

pub use audience::Audience;
pub use cause::{Cause, Effect};
pub use counting::{Bins, ColumnCounts};
pub use factored::{ByVerdict, FactoredSweep};
pub use factoring::BroadIx;
pub use mask::Mask;
pub use policy::Policy;
pub use rule_set::RuleSetIx;
pub use sweep::{LANES, Lanes, Sweep, Tally, each_lane, in_batches};
pub use unknowns::Asked;
pub use verdict::{Outcome, Verdict};
