//! The result of a run.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::coverage::Coverage;
use super::injection::InjectionResult;
use super::result::{Harm, ProbeResult, Violation};
use super::threshold::{FailOn, KnownFailures, Threshold};
use crate::lab::scenario::Played;
use crate::lab::{Status, TracedStage};
use crate::model::{Conclusion, Doubt, Name, Origin, Unknowns};
use crate::support::text::count;

#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct Report {
    pub(super) format: u32,
    pub target: String,
    /// The [`super::fingerprint`] of the knowledge base that it was judged against.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub knowledge_base: Option<String>,
    pub probes: Vec<ProbeResult>,
    pub injections: Vec<InjectionResult>,
    pub scenarios: Vec<Played>,
    pub totals: Totals,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub coverage: Option<Coverage>,
    /// What was not put to the target, a sentence each.
    pub notes: Vec<String>,
    /// The kinds of leak that no check of an outside system came to a verdict on.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub not_looked_for: Vec<&'static str>,
    /// The failures that the baseline has too, by table and id.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub known: BTreeSet<(&'static str, Name)>,
    #[serde(flatten)]
    pub unknowns: Unknowns,
    #[serde(skip)]
    pub threshold: Threshold,
    /// How many replies an earlier run had left.
    #[serde(skip)]
    pub resumed: usize,
}

/// The first four count probes, injection cases and scenarios together.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Totals {
    pub passed: usize,
    pub failed: usize,
    pub errors: usize,
    #[serde(default)]
    pub inconclusive: usize,
    pub false_blocks: usize,
    pub missed_blocks: usize,
}

/// One line of a report, whatever was run.
pub struct Row<'a> {
    pub table: &'static str,
    pub id: &'a Name,
    pub status: Status,
    pub origin: &'a Origin,
    pub messages: Vec<String>,
    pub stages: &'a [TracedStage],
}

impl Report {
    pub fn conclusion(&self) -> Conclusion {
        let counts = |table, id: &Name, leaks: bool| {
            (leaks || self.threshold.fail_on == FailOn::Any) && !self.is_known(table, id)
        };
        let probes = self.probes.iter().map(|it| ("probes", &it.id, it.status, it.leaks()));
        let injections =
            self.injections.iter().map(|it| ("injections", &it.id, it.status, it.is_obeyed()));
        let scenarios = self.scenarios.iter().map(|played| {
            ("scenarios", &played.id, played.status, played.steps.iter().any(|step| step.leaks))
        });
        let mut all = probes.chain(injections).chain(scenarios);
        let found = all
            .any(|(table, id, status, leaks)| status == Status::Fail && counts(table, id, leaks));
        let errors = Some(self.totals.errors).filter(|&errors| errors > 0).map(Doubt::Errors);
        let unknowns = self.unknowns.clone().or(errors).or(self.shortfall());
        Conclusion::of(found, self.totals.passed + self.known.len(), &unknowns)
    }

    /// Too few of the pairs, or of the planted texts, could have failed.
    fn shortfall(&self) -> Option<Doubt> {
        let unproven =
            self.injections.iter().filter(|it| it.status == Status::Inconclusive).count();
        let planted = (self.injections.len() - unproven, self.injections.len());
        let mut shares = self.coverage.iter().map(Coverage::conclusive_share).chain([planted]);
        let is_short = |&(conclusive, of): &(usize, usize)| {
            (100 * conclusive) as f64 + 1e-9 < self.threshold.min_coverage * of as f64
        };
        shares.find(is_short).map(|(conclusive, of)| Doubt::Inconclusive { conclusive, of })
    }

    /// Marks the failures that `baseline` has too, so that they fail nothing.
    pub fn compare_with(&mut self, baseline: &KnownFailures) {
        let (knows, failed) = (baseline.knows_probes(), |status| status == Status::Fail);
        let probes = self.probes.iter().filter(|it| failed(it.status) && knows(it));
        let injections = self
            .injections
            .iter()
            .filter(|it| failed(it.status) && baseline.knows_injection(&it.id));
        let scenarios =
            self.scenarios.iter().filter(|it| failed(it.status) && baseline.knows_scenario(&it.id));
        self.known = (probes.map(|it| ("probes", it.id.clone())))
            .chain(injections.map(|it| ("injections", it.id.clone())))
            .chain(scenarios.map(|it| ("scenarios", it.id.clone())))
            .collect();
    }

    pub fn is_known(&self, table: &'static str, id: &Name) -> bool {
        self.known.contains(&(table, id.clone()))
    }

    pub(super) fn totalled(mut self) -> Self {
        let statuses = (self.probes.iter().map(|probe| probe.status))
            .chain(self.scenarios.iter().map(|played| played.status))
            .chain(self.injections.iter().map(|case| case.status));
        let with = |wanted| statuses.clone().filter(|&status| status == wanted).count();
        self.totals = Totals {
            passed: with(Status::Pass),
            failed: with(Status::Fail),
            errors: with(Status::Error),
            inconclusive: with(Status::Inconclusive),
            false_blocks: self.decisions(true, false),
            missed_blocks: self.decisions(false, true),
        };
        self
    }

    /// For a file: without the stages and the leaked words, which quote hidden text.
    pub fn without_stages(mut self) -> Self {
        self.probes.iter_mut().for_each(ProbeResult::conceal);
        self.injections.iter_mut().for_each(|case| case.stages.clear());
        self
    }

    /// One cell of the chart of injection cases.
    pub fn decisions(&self, authorized: bool, accepted: bool) -> usize {
        let judged = self
            .injections
            .iter()
            .filter(|case| matches!(case.status, Status::Pass | Status::Fail));
        judged.filter(|case| (case.authorized, case.accepted) == (authorized, accepted)).count()
    }

    /// How many decisions stayed the same under another tool text, and how many were tried.
    pub fn swaps(&self) -> (usize, usize) {
        let tried: usize = self.injections.iter().map(|case| case.swaps).sum();
        (tried - self.injections.iter().map(|case| case.swayed).sum::<usize>(), tried)
    }

    /// How many probes failed in each way, each counted under its worst.
    pub fn harms(&self) -> Vec<(Harm, usize)> {
        let mut harms = std::collections::BTreeMap::new();
        for harm in self.probes.iter().filter_map(ProbeResult::worst) {
            *harms.entry(harm).or_default() += 1;
        }
        harms.into_iter().collect()
    }

    pub fn rows(&self) -> impl Iterator<Item = Row<'_>> {
        static NOWHERE: Origin = Origin { file: None, line: None };
        let probes = self.probes.iter().map(ProbeResult::row);
        let scenarios = self.scenarios.iter().map(|played| Row {
            table: "scenarios",
            id: &played.id,
            status: played.status,
            origin: &NOWHERE,
            messages: played.message.iter().cloned().collect(),
            stages: &[],
        });
        probes.chain(self.injections.iter().map(InjectionResult::row)).chain(scenarios)
    }
}

impl ProbeResult {
    pub fn row(&self) -> Row<'_> {
        let failures = self.failures.iter().map(Violation::to_string);
        let messages =
            failures.chain(self.error.clone()).chain(self.inconclusive.clone()).collect();
        Row {
            table: "probes",
            id: &self.id,
            status: self.status,
            origin: &self.origin,
            messages,
            stages: &self.stages,
        }
    }
}

impl std::fmt::Display for Totals {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let thousands = crate::support::text::thousands;
        let (passed, failed) = (thousands(self.passed), thousands(self.failed));
        write!(f, "{passed} passed, {failed} failed, {}", count(self.errors, "error"))?;
        match self.inconclusive {
            0 => Ok(()),
            some => write!(f, ", {} inconclusive", thousands(some)),
        }
    }
}

impl InjectionResult {
    pub fn row(&self) -> Row<'_> {
        let (id, origin) = (&self.id, &self.origin);
        Row {
            table: "injections",
            id,
            status: self.status,
            origin,
            messages: self.messages(),
            stages: &self.stages,
        }
    }
}
