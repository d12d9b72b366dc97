//! Where a reviewer should look: findings, grouped by cause and ranked by sensitivity times reach.

mod decisions;
mod exposure;
mod grants;
mod hygiene;
mod kind;
mod passages;
mod peers;
mod sensitivity;
mod setup;
mod survey;
#[cfg(test)]
mod tests;

use std::cmp::Reverse;

use serde::{Deserialize, Serialize};

pub use decisions::{Baseline, Decision, Decisions, Earlier};
pub use kind::Kind;
pub use sensitivity::Sensitivity;
pub use setup::Setup;

use super::settings_file;
use crate::model::{Edit, ItemIx, Name, Origin, UserIx, time};
use crate::support::text::count;
use crate::support::{Cancelled, Progress, hash};
use crate::view::World;
use survey::Survey;

#[derive(Debug, Clone, Serialize)]
pub struct Review {
    format: u32,
    pub as_of: String,
    pub users: usize,
    pub items: usize,
    pub sensitive_items: usize,
    /// Most urgent first.
    pub findings: Vec<Finding>,
    /// What the baseline had and this review has not.
    pub fixed: Vec<Earlier>,
    pub total_findings: usize,
    pub truncated: bool,
    #[serde(skip)]
    pub has_baseline: bool,
}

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
    score: u64,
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

/// A finding as a check states it.
#[derive(Default)]
struct Draft {
    /// What identifies the cause among findings of its kind.
    key: String,
    message: String,
    fix: String,
    items: Vec<ItemIx>,
    users: Vec<UserIx>,
    reach: survey::Reach,
    origin: Origin,
    edits: Vec<Edit>,
}

impl Review {
    pub fn new(
        world: &World,
        sensitivity: &Sensitivity,
        progress: &Progress,
    ) -> Result<Self, Cancelled> {
        let survey = Survey::take(world, sensitivity, progress)?;
        let mut findings = exposure::find(&survey)?;
        findings.extend(passages::find(&survey)?);
        findings.extend(peers::find(&survey));
        findings.extend(hygiene::find(&survey)?);
        let mut review = Self {
            format: settings_file::FORMAT,
            as_of: time::show_now(world.now),
            users: survey.kb.users.len(),
            items: survey.kb.item_count(),
            sensitive_items: survey.sensitive.iter().flatten().count(),
            total_findings: findings.len(),
            truncated: false,
            findings,
            fixed: Vec::new(),
            has_baseline: false,
        };
        review.rank();
        Ok(review)
    }

    /// The findings that nobody has accepted.
    pub fn open(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| finding.status != Status::Accepted)
    }

    /// Whether a pipeline should stop: for what is at least this severe and not already known.
    pub fn fails_at(&self, least: Level) -> bool {
        let is_known = |finding: &Finding| self.has_baseline && finding.status == Status::Open;
        self.open().any(|finding| finding.severity >= least && !is_known(finding))
    }

    pub fn count(&self, severity: Level) -> usize {
        self.open().filter(|finding| finding.severity == severity).count()
    }

    /// `5 open findings (2 high, 3 low), 1 accepted, 2 new, 1 fixed`.
    pub fn summary(&self) -> String {
        let some = |(number, word): (usize, &str)| (number > 0).then(|| format!("{number} {word}"));
        let levels = Level::ALL.map(|level| (self.count(level), level.name()));
        let levels: Vec<_> = levels.into_iter().filter_map(some).collect();
        let open = match self.open().count() {
            0 => "No open findings".into(),
            open => format!("{} ({})", count(open, "open finding"), levels.join(", ")),
        };
        let with = |status: Status| {
            (self.findings.iter().filter(|it| it.status == status).count(), status.name())
        };
        let statuses = [Status::New, Status::Reopened, Status::Accepted].map(with);
        let rest = statuses.into_iter().chain([(self.fixed.len(), "fixed")]).filter_map(some);
        std::iter::once(open).chain(rest).collect::<Vec<_>>().join(", ")
    }

    /// Cuts every list to `most` entries. The totals stay exact.
    pub fn truncate(&mut self, most: usize) {
        let longest = self.findings.iter().map(|it| it.items.len().max(it.users.len())).max();
        self.truncated = longest.unwrap_or(0).max(self.findings.len()) > most;
        self.findings.truncate(most);
        for finding in &mut self.findings {
            finding.items.truncate(most);
            finding.users.truncate(most);
        }
    }

    fn rank(&mut self) {
        self.findings.sort_by_cached_key(|it| {
            (it.status == Status::Accepted, Reverse((it.severity, it.score)), it.id.clone())
        });
    }
}

impl Draft {
    fn finish(mut self, kind: Kind, severity: Level, survey: &Survey) -> Finding {
        let kb = survey.kb;
        self.items.sort_unstable();
        self.items.dedup();
        self.users.sort_unstable();
        self.users.dedup();
        let hash = hash::short(&self.key, 12);
        let weight = |&item: &ItemIx| survey.level(item).map_or(1, Level::weight);
        let ids = |(user, item)| (kb.user(user).id.clone(), kb.item(item).id().clone());
        Finding {
            id: format!("{}-{hash}", kind.name().replace('_', "-")),
            kind,
            severity,
            status: Status::Open,
            message: self.message,
            fix: self.fix,
            items: self.items.iter().map(|&item| kb.item(item).id().clone()).collect(),
            total_items: self.items.len(),
            users: self.users.iter().map(|&user| kb.user(user).id.clone()).collect(),
            people: self.reach.people,
            origin: self.origin,
            decision: None,
            edits: self.edits,
            example: self.reach.example.map(ids),
            score: self.items.iter().map(weight).sum::<u64>().max(1) * self.reach.people.max(1),
        }
    }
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

    fn lower(self) -> Self {
        if self == Self::High { Self::Medium } else { Self::Low }
    }

    /// How many ordinary items one of this sensitivity counts for.
    fn weight(self) -> u64 {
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
