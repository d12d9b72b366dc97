//! Where a reviewer should look: findings, grouped by cause and ranked by sensitivity times reach.

mod decisions;
mod draft;
mod exposure;
mod finding;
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

use serde::Serialize;

pub use decisions::Decisions;
pub use finding::{Decision, Earlier, Finding, Level, Status};
pub use kind::Kind;
pub use sensitivity::Sensitivity;
pub use setup::{Setup, beside};

use crate::model::{Conclusion, Unknowns, time};
use crate::support::text::count;
use crate::support::{Cancelled, Progress};
use crate::view::World;
use draft::Draft;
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

impl Review {
    const FORMAT: u32 = 1;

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
            format: Self::FORMAT,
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

    /// Only what is at least this severe, and not already known, counts as found.
    pub fn conclusion(&self, least: Option<Level>) -> Conclusion {
        let is_known = |finding: &Finding| self.has_baseline && finding.status == Status::Open;
        let found =
            least.is_some_and(|least| self.open().any(|it| it.severity >= least && !is_known(it)));
        Conclusion::of(found, self.users.min(self.items), &Unknowns::default())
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
