//! One finding, a decision on it, and what a baseline keeps of it.

use jiff::Timestamp;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::Kind;
use crate::model::{Edit, Gap, Name, Origin, time};
use crate::review::Refusal;
use crate::sources::parse_expiry;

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
    /// The fix, where edits can express it.
    #[serde(skip)]
    pub edits: Vec<Edit>,
    /// A cell whose Why shows the cause, by user id and item id.
    #[serde(skip)]
    pub example: Option<(Name, Name)>,
    /// Sensitivity times reach.
    #[serde(skip)]
    pub(super) score: u64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Level {
    Low,
    Medium,
    High,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Open,
    /// Not in the baseline, or there without one of its items or with a lower severity.
    New,
    Accepted,
    /// Accepted once, but the decision has run out or the finding has grown.
    Reopened,
}

/// Someone's acceptance of a finding, as large as it was then.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Decision {
    pub finding: String,
    pub by: String,
    pub why: String,
    /// The last day on which it holds.
    pub until: String,
    people: u64,
    items: usize,
    severity: Level,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Earlier {
    pub id: String,
    pub kind: Kind,
    pub severity: Level,
    pub message: String,
    total_items: usize,
    /// Fewer than the total, if the review was cut by `--limit`.
    #[serde(skip_serializing)]
    items: FxHashSet<Name>,
}

impl Level {
    /// Most severe first.
    pub const ALL: [Self; 3] = [Self::High, Self::Medium, Self::Low];

    pub fn name(self) -> &'static str {
        match self {
            Self::Low => "low",
            Self::Medium => "medium",
            Self::High => "high",
        }
    }

    pub(super) fn lower(self) -> Self {
        if self == Self::High { Self::Medium } else { Self::Low }
    }

    /// How many ordinary items one of this sensitivity counts for.
    pub(super) fn weight(self) -> u64 {
        match self {
            Self::Low => 3,
            Self::Medium => 10,
            Self::High => 100,
        }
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

impl Decision {
    pub fn new(
        finding: &Finding,
        [by, why, until]: [&str; 3],
        now: Timestamp,
    ) -> Result<Self, Refusal> {
        let size = (finding.people, finding.total_items, finding.severity);
        Self::signed(&finding.id, size, [by, why, until], now)
    }

    pub fn of_gap(gap: &Gap, typed: [&str; 3], now: Timestamp) -> Result<Self, Refusal> {
        let (people, items) = gap.touches.size();
        Self::signed(&gap.id, (people as u64, items, Level::Low), typed, now)
    }

    pub(super) fn covers_gap(&self, gap: &Gap, now: Timestamp) -> bool {
        let (people, items) = gap.touches.size();
        self.check().is_ok_and(|end| now < end)
            && people as u64 <= self.people
            && items <= self.items
    }

    fn signed(
        id: &str,
        (people, items, severity): (u64, usize, Level),
        [by, why, until]: [&str; 3],
        now: Timestamp,
    ) -> Result<Self, Refusal> {
        let (by, why) = (by.trim().into(), why.trim().into());
        let mut decision =
            Self { finding: id.into(), by, why, until: until.into(), people, items, severity };
        let end = decision.check()?;
        if end <= now {
            return Err(Refusal::Passed { until: until.into(), now });
        }
        decision.until = time::show_expiry(end);
        Ok(decision)
    }

    /// Why it no longer covers `finding`, if it does not.
    pub(super) fn lapse(&self, finding: &Finding, now: Timestamp) -> Option<String> {
        if !self.check().is_ok_and(|end| now < end) {
            Some(format!("It was accepted until {}.", self.until))
        } else if finding.people > self.people {
            Some(format!("Its audience has grown from {} since it was accepted.", self.people))
        } else if finding.total_items > self.items || finding.severity > self.severity {
            Some("It covers more, or more sensitive, items than when it was accepted.".into())
        } else {
            None
        }
    }

    /// The first instant at which it no longer holds.
    pub(super) fn check(&self) -> Result<Timestamp, Refusal> {
        if self.by.trim().is_empty() || self.why.trim().is_empty() {
            return Err(Refusal::Unsigned);
        }
        Ok(parse_expiry(&self.until)?)
    }
}

impl Earlier {
    /// One item put in another's place is news too, except among all that one person sees.
    pub(super) fn covers(&self, finding: &Finding) -> bool {
        let is_listed = self.items.len() == self.total_items && self.kind != Kind::UnusualAccess;
        self.severity >= finding.severity
            && self.total_items >= finding.total_items
            && (!is_listed || finding.items.iter().all(|item| self.items.contains(item)))
    }
}
