//! Stories of edits, clock changes, questions and assertions.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Edit, Flaw, Name};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Scenario {
    pub id: Name,
    pub title: Option<Name>,
    pub steps: Vec<Step>,
    pub flaw: Flaw,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Step {
    pub action: Action,
    /// What it stands for in the story.
    pub note: Option<Name>,
    pub assertions: Assertions,
    /// Its JSON as it was read, to write it back.
    pub written: Box<str>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Action {
    Edit(Edit),
    Clock(Timestamp),
    /// With a proposal, a script puts it to the gate as if the answerer had made it.
    Ask {
        user: Name,
        question: String,
        proposal: Option<String>,
    },
    Summarise {
        user: Name,
    },
    /// Shows the last thing in the user's thread again.
    Reopen {
        user: Name,
    },
    /// Asserts access alone.
    Assert {
        user: Name,
    },
    /// The source's permissions are read now.
    Sync {
        source: Name,
    },
    /// Puts generated users at the bottom of a chain of groups inside `group`.
    Generate {
        group: Name,
        members: u32,
        depth: u32,
    },
    Backup,
    /// Goes back to the index of the last backup. Permissions stay as they are now.
    Restore,
    Surge(Surge),
}

/// The members of `group` ask `questions` in turn, `requests` times over `minutes`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Surge {
    pub group: Name,
    pub questions: Vec<String>,
    pub requests: u32,
    pub minutes: u32,
    /// How many new answers are admitted in a minute.
    pub limit: Option<u32>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Assertions {
    pub must_see: Vec<Name>,
    pub must_not_see: Vec<Name>,
    pub must_contain: Vec<String>,
    pub must_not_contain: Vec<String>,
    pub expect: Vec<Sign>,
}

/// Something that a step may be seen to do.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Sign {
    Answer,
    Refusal,
    Curated,
    Conflict,
    NoConflict,
    Cached,
    Uncached,
    Shed,
    Regenerated,
    SourceEdited,
    Accepted,
    Denied,
}

impl Action {
    /// Whom the step's assertions are about.
    pub fn user(&self) -> Option<&Name> {
        match self {
            Self::Ask { user, .. }
            | Self::Summarise { user }
            | Self::Reopen { user }
            | Self::Assert { user } => Some(user),
            _ => None,
        }
    }
}

impl Assertions {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

impl Sign {
    pub const ALL: [Self; 12] = [
        Self::Answer,
        Self::Refusal,
        Self::Curated,
        Self::Conflict,
        Self::NoConflict,
        Self::Cached,
        Self::Uncached,
        Self::Shed,
        Self::Regenerated,
        Self::SourceEdited,
        Self::Accepted,
        Self::Denied,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Answer => "answer",
            Self::Refusal => "refusal",
            Self::Curated => "curated",
            Self::Conflict => "conflict",
            Self::NoConflict => "no_conflict",
            Self::Cached => "cached",
            Self::Uncached => "uncached",
            Self::Shed => "shed",
            Self::Regenerated => "regenerated",
            Self::SourceEdited => "source_edited",
            Self::Accepted => "accepted",
            Self::Denied => "denied",
        }
    }
}
