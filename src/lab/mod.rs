//! Tests a pipeline against the knowledge base: probes, deliberate faults, outside systems, lessons.
//!
//! The safe target is the assistant that ships. A fault, defined here, replaces one of its stages.

pub mod canary;
pub mod chat;
pub mod compare;
pub mod eval;
mod failure;
mod fault;
mod faulty_view;
pub mod generate;
pub mod grid;
pub mod lesson;
mod names;
pub mod outside;
pub mod pin;
mod pipeline;
pub mod probe;
pub mod scenario;
mod status;
mod target;
pub mod tells;

#[cfg(test)]
mod tests;

pub use failure::{Failure, Rejection};
pub use fault::{Account, Fault, Faults};
pub use faulty_view::{FaultyAnswer, FaultyView};
pub use pipeline::{OpenedCells, Pipeline};
pub use status::Status;
pub use target::{
    Abilities, Reply, Step, Target, TargetQuestion, ToolUse, Traced, TracedStage, Want,
};
