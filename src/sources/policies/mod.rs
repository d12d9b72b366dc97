//! Policies in OpenFGA, SpiceDB and Cedar. `docs/policies.md` is their manual.

mod append;
#[cfg(feature = "cedar")]
mod cedar;
#[cfg(not(feature = "cedar"))]
mod cedar_absent;
mod datum;
mod detect;
mod documents;
mod openfga;
mod read;
mod relations;
mod shelf;
mod spicedb;
mod syntax;
#[cfg(test)]
mod tests;
mod text;

#[cfg(not(feature = "cedar"))]
use cedar_absent as cedar;
#[cfg(any(test, fuzzing))]
pub use read::parsers;
pub use read::{read, recognises};
