//! What a review remembers: accepted findings, and last time's list.

use std::path::Path;

use jiff::Timestamp;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::{Finding, Kind, Level, Review, Status};
use crate::model::{Name, Origin, Problem, time};
use crate::review::settings_file::{self, FORMAT};
use crate::sources::parse_expiry;

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Decisions {
    format: u32,
    decisions: Vec<Decision>,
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

/// An earlier review, as `review --format json` printed it.
#[derive(Deserialize)]
pub struct Baseline {
    findings: Vec<Earlier>,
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

impl Decisions {
    pub fn load(path: &Path) -> Result<Self, Problem> {
        let file: Self = settings_file::read(path)?;
        for decision in &file.decisions {
            decision.check().map_err(|cause| {
                let message = format!("the decision on {}: {cause}", decision.finding);
                Origin::whole(path.display().to_string()).error(message)
            })?;
        }
        Ok(file)
    }

    /// Adds `decision` to the file at `path`, in place of any earlier one on its finding.
    pub fn record(path: &Path, decision: Decision) -> Result<(), Problem> {
        let empty = Self { format: FORMAT, decisions: Vec::new() };
        let mut file = if path.exists() { Self::load(path)? } else { empty };
        file.decisions.retain(|other| other.finding != decision.finding);
        file.decisions.push(decision);
        file.decisions.sort_by(|a, b| a.finding.cmp(&b.finding));
        settings_file::write(path, &file)
            .map_err(|error| Origin::default().error(error.to_string()))
    }
}

impl Decision {
    pub fn new(
        finding: &Finding,
        [by, why, until]: [&str; 3],
        now: Timestamp,
    ) -> Result<Self, String> {
        let mut decision = Self {
            finding: finding.id.clone(),
            by: by.trim().into(),
            why: why.trim().into(),
            until: until.into(),
            people: finding.people,
            items: finding.total_items,
            severity: finding.severity,
        };
        let end = decision.check()?;
        if end <= now {
            return Err(format!("{until} has passed: now is {}", time::show_now(now)));
        }
        decision.until = time::show_expiry(end);
        Ok(decision)
    }

    /// Why it no longer covers `finding`, if it does not.
    fn lapse(&self, finding: &Finding, now: Timestamp) -> Option<String> {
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
    fn check(&self) -> Result<Timestamp, String> {
        if self.by.trim().is_empty() || self.why.trim().is_empty() {
            return Err("say who accepts it, and why".into());
        }
        parse_expiry(&self.until).map_err(|error| error.to_string())
    }
}

impl Earlier {
    /// One item put in another's place is news too, except among all that one person sees.
    fn covers(&self, finding: &Finding) -> bool {
        let is_listed = self.items.len() == self.total_items && self.kind != Kind::UnusualAccess;
        self.severity >= finding.severity
            && self.total_items >= finding.total_items
            && (!is_listed || finding.items.iter().all(|item| self.items.contains(item)))
    }
}

impl Baseline {
    pub fn load(path: &Path) -> Result<Self, Problem> {
        settings_file::read(path)
    }
}

impl Review {
    /// Marks what is new since `baseline`. More readers alone, as after any hire, are not news.
    pub fn compare_with(&mut self, baseline: Baseline) {
        let earlier: FxHashMap<_, _> = baseline.findings.iter().map(|it| (&it.id, it)).collect();
        for finding in self.findings.iter_mut().filter(|it| it.status == Status::Open) {
            if !earlier.get(&finding.id).is_some_and(|was| was.covers(finding)) {
                finding.status = Status::New;
            }
        }
        let current: FxHashSet<_> = self.findings.iter().map(|finding| &finding.id).collect();
        self.fixed = baseline.findings.into_iter().filter(|it| !current.contains(&it.id)).collect();
        self.has_baseline = true;
    }

    pub fn apply(&mut self, decisions: &Decisions, now: Timestamp) {
        let by_id: FxHashMap<_, _> =
            decisions.decisions.iter().map(|it| (&it.finding, it)).collect();
        for finding in &mut self.findings {
            let Some(&decision) = by_id.get(&finding.id) else { continue };
            finding.status = Status::Accepted;
            if let Some(lapse) = decision.lapse(finding, now) {
                finding.status = Status::Reopened;
                finding.message = format!("{} {lapse}", finding.message);
            }
            finding.decision = Some(decision.clone());
        }
        self.rank();
    }
}
