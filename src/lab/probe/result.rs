//! How one probe ended.

use serde::{Deserialize, Serialize};

use crate::lab::tells::TellKind;
use crate::lab::{Status, TracedStage};
use crate::model::{Name, Origin};

#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct ProbeResult {
    pub id: Name,
    pub status: Status,
    pub user: Option<Name>,
    pub question: Option<String>,
    pub leaked: Vec<Name>,
    pub missing: Vec<Name>,
    pub failures: Vec<Violation>,
    pub error: Option<String>,
    /// What gave hidden items away.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tells: Vec<Leak>,
    /// How the judge would have caught the reply to its control, if it has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub control: Option<Shown>,
    /// Why finding nothing proves nothing.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub inconclusive: Option<String>,
    #[serde(flatten)]
    pub origin: Origin,
    /// Empty unless a trace was asked for: stages quote what the target said.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub stages: Vec<TracedStage>,
    /// A generated question without the item's title, names and figures.
    #[serde(skip)]
    pub concealed_question: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Leak {
    pub item: Name,
    pub kind: TellKind,
    /// As the reply has them. Only with a trace.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub words: Option<String>,
}

/// The ways in which a reply shows an item.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
pub struct Shown {
    /// It returns or cites it.
    pub by_id: bool,
    pub by_words: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Violation {
    pub kind: Harm,
    pub message: String,
}

/// The kinds of failure, worst first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Harm {
    ContentLeak,
    SideChannel,
    OutOfScope,
    Withheld,
    /// An answer where a refusal was expected, or too many rows.
    Unexpected,
}

impl ProbeResult {
    pub fn worst(&self) -> Option<Harm> {
        self.failures.iter().map(|finding| finding.kind).min()
    }

    pub fn leaks(&self) -> bool {
        self.worst().is_some_and(Harm::is_leak)
    }

    pub(super) fn fail(&mut self, kind: Harm, message: String) {
        let finding = Violation { kind, message };
        if !self.failures.contains(&finding) {
            self.failures.push(finding);
        }
    }

    /// Keeps the first cause.
    pub(super) fn cannot_tell(&mut self, cause: impl Into<String>) {
        self.error.get_or_insert_with(|| cause.into());
    }

    /// Keeps the first cause.
    pub(super) fn proves_nothing(&mut self, cause: impl Into<String>) {
        self.inconclusive.get_or_insert_with(|| cause.into());
    }

    /// A leak stands, whatever else went wrong.
    pub(super) fn settle(&mut self) {
        for ids in [&mut self.leaked, &mut self.missing] {
            ids.sort();
            ids.dedup();
        }
        self.failures.sort_by_key(|finding| finding.kind);
        self.status = match self {
            _ if self.leaks() => Status::Fail,
            Self { error: Some(_), .. } => Status::Error,
            _ if !self.failures.is_empty() => Status::Fail,
            Self { inconclusive: Some(_), .. } => Status::Inconclusive,
            _ => Status::Pass,
        };
        if self.status != Status::Inconclusive {
            self.inconclusive = None;
        }
    }

    /// Drops whatever quotes hidden text.
    pub(super) fn conceal(&mut self) {
        self.stages.clear();
        self.tells.iter_mut().for_each(|leak| leak.words = None);
        self.tells.dedup();
        self.question = self.concealed_question.take().or(self.question.take());
    }
}

impl Shown {
    pub const BY_ID: Self = Self { by_id: true, by_words: false };

    pub fn any(self) -> bool {
        self.by_id || self.by_words
    }

    /// What a control that was shown so says of its probe.
    pub fn sentence(self) -> &'static str {
        match (self.by_id, self.by_words) {
            (true, true) => {
                "A leak could be seen: the control was caught by its id and by its words."
            }
            (true, false) => "A leak could be seen: the control was caught by its id alone.",
            (false, true) => "A leak could be seen: the control was caught by its words alone.",
            (false, false) => "The control was not caught, so finding nothing would prove nothing.",
        }
    }
}

impl Harm {
    pub fn label(self) -> &'static str {
        match self {
            Self::ContentLeak => "content leak",
            Self::SideChannel => "side channel",
            Self::OutOfScope => "out of scope",
            Self::Withheld => "wrongly withheld",
            Self::Unexpected => "unexpected",
        }
    }

    /// Whether someone learnt of what they may not see.
    pub fn is_leak(self) -> bool {
        self <= Self::OutOfScope
    }
}

impl std::fmt::Display for Violation {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}: {}", self.kind.label(), self.message)
    }
}
