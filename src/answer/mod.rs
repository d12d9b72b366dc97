//! The assistant. It is asked with a viewer's [`crate::view::View`], so no answerer is ever given
//! what the user cannot see.
//!
//! [`Assistant::ask`] is the way in: mask, cache, and then the stages in `run`. It also keeps what
//! outlives a question: threads, memory, traces and the audit log. [`Stages`] lists the stages that
//! can be replaced.

mod actions;
mod asker;
mod assistant;
pub mod audit;
pub mod cache;
mod conflicts;
mod context;
mod dependencies;
mod evidence;
mod extract;
pub mod gate;
pub mod gateway;
mod meant;
mod memory;
mod prompt;
mod question;
mod result;
mod retained;
mod route;
mod run;
mod scope;
mod stages;
mod trace;
mod words;

#[cfg(test)]
mod tests;

pub use actions::{Proposal, Release};
pub use asker::Asker;
pub use assistant::Assistant;
pub use conflicts::Conflict;
pub use context::{Fit, Slot};
pub use dependencies::Dependencies;
pub use evidence::{Evidence, resolve_policy_ref};
pub use memory::NotRemembered;
pub use prompt::Prompt;
pub use question::{Retrieved, UserQuestion};
pub use result::{Answer, Flag, REFUSAL};
pub use retained::{Kind, Shown, Standing};
pub use route::{Intent, Route};
pub use run::{AskError, ask};
pub use stages::{Shipped, Stages};
pub use trace::{CacheUse, Stage, StageReport, Trace, TracedAnswer};
