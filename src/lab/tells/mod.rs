//! Finds what a reply gives away, however it is worded.
//!
//! A *tell* is something that a hidden item holds and that neither the question nor anything the
//! asker sees holds. Every text is cut into particulars. A particular of the reply that nobody gave the
//! asker is a clue, worth more the less likely it is to be there by chance, and an item is given
//! away once its clues are worth enough together.

mod addresses;
mod clues;
mod common;
mod cut_text;
mod dates;
mod figures;
mod finder;
mod index;
mod item_text;
mod particular;
mod particulars;
mod plain;
mod runs;
mod stance;

#[cfg(test)]
mod tests;

pub use addresses::canonical;
pub use common::{is_common, is_grammar};
pub use cut_text::{Audience, CutText, Told};
pub use finder::Finder;
pub use index::Index;
pub use particular::{Capital, Class, Particular, Tell, TellKind};
pub use stance::{admission, is_failure_notice, sentences};
