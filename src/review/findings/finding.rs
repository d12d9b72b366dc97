//! One finding.

use serde::Serialize;

use super::{Decision, Kind};
use crate::model::{Edit, ItemIx, KnowledgeBase, Name, Origin};
use crate::review::Level;
use crate::review::reach::Who;

#[derive(Debug, Clone, Serialize)]
pub struct Finding {
    /// Made from the kind and the cause, so it outlasts changes of reach, wording and line.
    pub id: String,
    pub kind: Kind,
    pub severity: Level,
    pub status: Status,
    pub message: String,
    pub fix: String,
    pub items: Vec<Name>,
    pub total_items: usize,
    /// The users whom it is about, if it is about particular ones.
    pub users: Vec<Name>,
    /// How many people it reaches.
    pub people: u64,
    /// Where the cause is written.
    #[serde(flatten)]
    pub origin: Origin,
    pub decision: Option<Decision>,
    /// The fingerprint of the model whose judgement it is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) model: Option<String>,
    /// The fix, where edits can express it.
    #[serde(skip)]
    pub edits: Vec<Edit>,
    /// A cell whose Why shows the cause, by user id and item id.
    #[serde(skip)]
    pub example: Option<(Name, Name)>,
    /// Sensitivity times reach.
    #[serde(skip)]
    pub(super) score: u64,
    /// Which users of its items it is about.
    #[serde(skip)]
    pub(in crate::review) who: Option<Who>,
    /// The id under which a file of format 1 knows it, together with others of its kind.
    #[serde(skip)]
    pub(super) former_id: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Open,
    /// Not in the baseline, or there without one of its items or with a lower severity.
    New,
    Accepted,
    /// Accepted once, but the decision has run out or does not cover all its people and items.
    Reopened,
}

impl Finding {
    pub fn item_ixs(&self, kb: &KnowledgeBase) -> Vec<ItemIx> {
        self.items.iter().filter_map(|id| kb.item_by_id(id)).collect()
    }

    pub(super) fn once_without_cause(self) -> Self {
        Self { former_id: Some(self.kind.id_for("")), ..self }
    }
}

impl Status {
    pub fn name(self) -> &'static str {
        match self {
            Self::Open => "open",
            Self::New => "new",
            Self::Accepted => "accepted",
            Self::Reopened => "reopened",
        }
    }
}
