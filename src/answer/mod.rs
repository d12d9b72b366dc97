//! The assistant: it answers from a [`crate::view::Subset`], so no answerer is ever given what the
//! user cannot see.
//!
//! [`Run`] takes one question through the stages. [`Assistant`] adds what outlives a question: the
//! cache, threads, memory, traces and the audit log.

mod actions;
mod asker;
mod assistant;
pub mod audit;
pub mod cache;
mod conflicts;
mod evidence;
mod extract;
pub mod gate;
pub mod gateway;
pub mod http;
mod memory;
mod pack;
mod prompt;
mod result;
mod retained;
mod route;
mod run;
mod trace;
mod words;

#[cfg(test)]
mod tests;

pub use actions::{Proposal, Release};
pub use asker::Asker;
pub use assistant::Assistant;
pub use conflicts::Conflict;
pub use evidence::{Evidence, resolve_policy_ref};
pub use pack::{Packing, Slot};
pub use result::{Answer, Flag, REFUSAL};
pub use retained::{Kind, Retained, Shown, Standing};
pub use route::Route;
pub use run::{AskError, Reply, Request, Retrieved, Run, ask};
pub use trace::{CacheUse, Stage, StageReport, Trace};
