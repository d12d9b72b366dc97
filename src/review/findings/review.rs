//! Every finding, what has changed since last time, and how the review ends.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use serde::Serialize;

use super::baseline::{Earlier, Standing, Unconfirmed};
use super::memory::Memory;
use super::writers::{self, Writing};
use super::{
    Criteria, Finding, Status, acceptance, copies, hygiene, oversharing, passages, peers, policy,
    sharing,
};
use crate::access::Asked;
use crate::model::{Assumption, Conclusion, Origin, Unknowns, time};
use crate::review::sensitivity::Mark;
use crate::review::{Level, Survey};
use crate::support::Cancelled;
use crate::support::text::count;

#[derive(Debug, Clone, Serialize)]
pub struct Review {
    format: u32,
    pub as_of: String,
    pub users: usize,
    pub items: usize,
    pub sensitive_items: usize,
    /// Most urgent first.
    pub findings: Vec<Finding>,
    /// The baseline's findings that are known to be gone.
    pub fixed: Vec<Earlier>,
    pub unconfirmed: Vec<Unconfirmed>,
    pub total_findings: usize,
    pub truncated: bool,
    #[serde(flatten)]
    pub unknowns: Unknowns,
    pub assumptions: Vec<Assumption>,
    pub writing: Writing,
    /// Oldest first, and ending with this review.
    pub trend: Vec<Standing>,
    pub marks: Vec<Mark>,
    memory: Option<Memory>,
    /// What is worth knowing about the files that steered it.
    #[serde(skip)]
    pub notes: Vec<String>,
    #[serde(skip)]
    pub has_baseline: bool,
}

/// The findings about who reads sensitive items that nobody has accepted.
pub fn open_oversharing(survey: &Survey, criteria: &Criteria) -> Result<Vec<Finding>, Cancelled> {
    let mut findings = oversharing::of_sensitive_items(survey)?.0;
    acceptance::apply(&criteria.decisions, &mut findings, survey.world, survey.progress)?;
    findings.retain(|finding| finding.status != Status::Accepted);
    Ok(findings)
}

impl Review {
    const FORMAT: u32 = 1;

    pub fn new(survey: &Survey, criteria: &Criteria) -> Result<Self, Cancelled> {
        let (kb, baseline) = (survey.kb, criteria.baseline.as_ref());
        // The checks of rules mostly keep to one core, so the text is read meanwhile.
        let of_rules = || {
            let (mut findings, writing) = writers::find(survey)?;
            findings.extend(oversharing::find(survey)?);
            // In a policy, the finding about a wildcard says it in the policy's own words.
            findings
                .extend(sharing::public_links(survey).into_iter().filter(|_| kb.policy.is_none()));
            findings.extend(sharing::wide_guests(survey));
            findings.extend(peers::find(survey));
            findings.extend(hygiene::find(survey)?);
            findings.extend(policy::find(survey)?);
            Ok::<_, Cancelled>((findings, writing))
        };
        let (of_rules, of_text) = rayon::join(of_rules, || passages::find(survey));
        let (mut findings, writing) = of_rules?;
        findings.extend(of_text?);
        let model = criteria.rewordings.as_ref().map(|(model, _)| model.as_str());
        if let Some((_, rewordings)) = &criteria.rewordings {
            let found = copies::reworded(survey, rewordings, &findings)?.into_iter();
            findings.extend(found.map(|it| Finding { model: model.map(String::from), ..it }));
        }
        let mut assumptions = kb.assumptions.clone();
        if let Some(baseline) = baseline {
            baseline.mark_new(&mut findings);
            match &baseline.memory {
                Some(then) => findings.extend(sharing::opened_wider(survey, then, &findings)?),
                None => assumptions.push(Assumption::new(
                    &Origin::default(),
                    "The baseline does not record how many people could open each item, so items that were opened wider are not found.",
                )),
            }
        }
        acceptance::apply(&criteria.decisions, &mut findings, survey.world, survey.progress)?;
        findings.sort_by_cached_key(|it| {
            (it.status == Status::Accepted, Reverse((it.severity, it.score)), it.id.clone())
        });
        let (fixed, unconfirmed) =
            baseline.map(|it| it.outcomes(&findings, model, survey)).unwrap_or_default();

        let exposed = findings.iter().filter(|it| it.kind.exposes_items()).flat_map(|it| &it.items);
        let pending = unconfirmed.iter().filter(|it| it.because.is_pending());
        let pending: Vec<_> = pending.flat_map(|it| it.was.items()).collect();
        let watched = exposed.chain(pending.iter().copied());
        let watched = BTreeSet::from_iter(watched.filter_map(|id| kb.item_by_id(id)));
        let mut memory = Memory::of(survey, watched);
        if let Some(then) = baseline.and_then(|it| it.memory.as_ref()) {
            memory.carry(then, &pending, survey);
        }
        let as_of = time::show_now(survey.now);
        let mut trend = baseline.map(|it| it.trend()).unwrap_or_default();
        let standing = findings.iter().map(|it| (it.severity, it.status == Status::Accepted));
        trend.push(Standing::of(&as_of, standing));
        Ok(Self {
            format: Self::FORMAT,
            as_of,
            users: kb.users.len(),
            items: kb.item_count(),
            sensitive_items: kb.item_ixs().filter(|&item| survey.level(item).is_some()).count(),
            total_findings: findings.len(),
            truncated: false,
            findings,
            fixed,
            unconfirmed,
            unknowns: survey.policy.unknowns(Asked::Everything, survey.now),
            assumptions,
            writing,
            trend,
            marks: criteria.decisions.marks.clone(),
            memory: Some(memory),
            notes: criteria.notes.clone(),
            has_baseline: baseline.is_some(),
        })
    }

    /// The findings that nobody has accepted.
    pub fn open(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| finding.status != Status::Accepted)
    }

    /// Whether anything is open, old or new.
    pub fn conclusion(&self) -> Conclusion {
        self.conclude(self.open().next().is_some())
    }

    /// For a pipeline: only what is at least this severe, and not already known, counts as found.
    pub fn conclusion_from(&self, least: Level) -> Conclusion {
        let is_known = |finding: &Finding| self.has_baseline && finding.status == Status::Open;
        self.conclude(self.open().any(|it| it.severity >= least && !is_known(it)))
    }

    fn conclude(&self, found: bool) -> Conclusion {
        Conclusion::of(found, self.users.min(self.items), &self.unknowns)
    }

    pub fn count(&self, severity: Level) -> usize {
        self.open().filter(|finding| finding.severity == severity).count()
    }

    pub fn count_with(&self, status: Status) -> usize {
        self.findings.iter().filter(|finding| finding.status == status).count()
    }

    /// `5 open findings (2 high, 3 low), 2 new, 1 accepted, 1 fixed, 1 open gap`.
    pub fn summary(&self) -> String {
        let some = |(number, word): (usize, &str)| (number > 0).then(|| format!("{number} {word}"));
        let levels = Level::ALL.map(|level| (self.count(level), level.name()));
        let levels: Vec<_> = levels.into_iter().filter_map(some).collect();
        let (conclusion, gaps) = (self.conclusion(), self.unknowns.open_gaps().count());
        let open = match conclusion {
            Conclusion::Clear(_) => "No open findings".into(),
            Conclusion::CouldNotTell(doubt) => {
                format!("Could not tell: nothing was found, but {doubt}")
            }
            Conclusion::Found => {
                format!("{} ({})", count(self.open().count(), "open finding"), levels.join(", "))
            }
        };
        let statuses = [Status::New, Status::Reopened, Status::Accepted];
        let statuses = statuses.map(|status| (self.count_with(status), status.name()));
        let gone = [(self.fixed.len(), "fixed"), (self.unconfirmed.len(), "not known to be fixed")];
        let gaps = [
            (if conclusion == Conclusion::Found { gaps } else { 0 }, "open gap"),
            (self.unknowns.gaps.len() - gaps, "accepted gap"),
        ];
        let gaps = gaps.into_iter().filter(|it| it.0 > 0).map(|(number, noun)| count(number, noun));
        let rest = statuses.into_iter().chain(gone).filter_map(some).chain(gaps);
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
        self.memory.take_if(|_| self.items > most);
    }
}
