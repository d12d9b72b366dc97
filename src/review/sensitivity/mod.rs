//! Which items are sensitive, and what says so.

mod classes;
mod identifiers;
mod listing;
mod rules;
#[cfg(test)]
mod tests;

pub use classes::{Classes, Field, Mark, Remembered, Topical};
pub use listing::{Sensitive, SensitiveItem};
pub use rules::{RuleIx, Sensitivity};
