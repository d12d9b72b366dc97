//! Tests a pipeline against the knowledge base: probes, deliberate faults, outside systems, lessons.
//!
//! Faults live here and reuse the safe stages, so the safe path holds no `if fault`.

pub mod compare;
pub mod document;
pub mod eval;
mod fault;
pub mod generate;
pub mod grid;
pub mod lesson;
pub mod outside;
pub mod pin;
mod pipeline;
pub mod probe;
pub mod scenario;
mod target;

#[cfg(test)]
mod tests;

pub use fault::{Account, Fault, Faults};
pub use pipeline::Pipeline;
pub use probe::Status;
pub use target::{Abilities, Failure, Reply, Request, Stage, Step, Target, Traced, Want};
