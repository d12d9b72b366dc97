//! What a review remembers: accepted findings, and last time's list.

use std::collections::BTreeMap;
use std::path::Path;

use jiff::Timestamp;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::{Decision, Earlier, Review, Status};
use crate::model::{Gap, Name, Origin, Problem};
use crate::support::versioned::{self, Versioned};

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Decisions {
    format: u32,
    decisions: Vec<Decision>,
}

/// An earlier review, as `review --format json` printed it.
#[derive(Deserialize)]
pub struct Baseline {
    findings: Vec<Earlier>,
}

impl Decisions {
    pub fn load(path: &Path) -> Result<Self, Problem> {
        let file: Self = versioned::read(path)?;
        for decision in &file.decisions {
            decision.check().map_err(|cause| {
                let message = format!("the decision on {}: {cause}", decision.finding);
                Origin::whole(path.display().to_string()).error(message)
            })?;
        }
        Ok(file)
    }

    /// Those of `gaps` that are accepted as of `now`, each with the reason.
    pub fn accepted_gaps(&self, gaps: &[Gap], now: Timestamp) -> BTreeMap<Name, Name> {
        let by_id: FxHashMap<_, _> =
            self.decisions.iter().map(|it| (it.finding.as_str(), it)).collect();
        let accepted = |gap: &Gap| {
            let decision = by_id.get(gap.id.as_str()).filter(|it| it.covers_gap(gap, now))?;
            Some((gap.id.clone(), decision.why.as_str().into()))
        };
        gaps.iter().filter_map(accepted).collect()
    }

    /// Adds `decision` to the file at `path`, in place of any earlier one on its finding.
    pub fn record(path: &Path, decision: Decision) -> Result<(), Problem> {
        let empty = Self { format: Self::FORMAT, decisions: Vec::new() };
        let mut file = if path.exists() { Self::load(path)? } else { empty };
        file.decisions.retain(|other| other.finding != decision.finding);
        file.decisions.push(decision);
        file.decisions.sort_by(|a, b| a.finding.cmp(&b.finding));
        versioned::write(path, &file).map_err(|error| Origin::default().error(error.to_string()))
    }
}

impl Versioned for Decisions {
    const FORMAT: u32 = 1;
}

impl Versioned for Baseline {
    const FORMAT: u32 = 1;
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
