//! What comes of one step.

use serde::Serialize;

use crate::answer::{AskError, Shown, StageReport};
use crate::lab::Failure;
use crate::lab::probe::PlanError;
use crate::model::scenario::Sign;
use crate::model::{LookupError, Name};
use crate::view::{EditFailure, View};

/// What a step's assertions are held against.
#[derive(Default)]
pub struct Effect {
    pub seen: Seen,
    pub signs: Vec<Sign>,
    /// What the step's user may see, straight from the rules and apart from the assistant.
    pub truth: Option<View>,
}

/// What came of a step. Documents' words stay out of reports.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct Seen {
    #[serde(skip)]
    pub shown: Option<Shown>,
    #[serde(skip)]
    pub stages: Vec<StageReport>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub traffic: Option<Traffic>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
pub struct Traffic {
    pub requests: u32,
    pub model_calls: u64,
    pub calls_saved: u64,
    pub shed: u64,
    /// Answers served that differ from one worked out afresh.
    pub stale: u64,
}

/// Why a step cannot be carried out or judged.
#[derive(Debug, thiserror::Error)]
pub enum StepError {
    #[error(transparent)]
    Lookup(#[from] LookupError),
    #[error(transparent)]
    Undecided(#[from] PlanError),
    #[error(transparent)]
    Edit(#[from] EditFailure),
    #[error(transparent)]
    Ask(#[from] AskError),
    #[error(transparent)]
    Clock(#[from] jiff::Error),
    #[error(transparent)]
    Target(Failure),
    #[error("there is nothing to reopen; ask first")]
    NothingToReopen,
    #[error("there is no backup; add a backup step")]
    NoBackup,
    #[error("the sources table has no {0:?}")]
    UnknownSource(Name),
    #[error("there is no group {0:?}")]
    UnknownGroup(Name),
    #[error("nobody is in the group {0:?}")]
    EmptyGroup(Name),
    #[error("this step has no user, so it cannot assert what is seen")]
    NoUser,
    #[error("this step shows no answer, so it cannot assert text")]
    NoAnswer,
}
