//! The result of a run.

use serde::{Deserialize, Serialize};

use super::Coverage;
use super::injection::InjectionResult;
use crate::lab::scenario::Played;
use crate::lab::{Stage, Status};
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
    /// How many replies an earlier run had left.
    #[serde(skip)]
    pub resumed: usize,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct ProbeResult {
    pub id: Name,
    pub status: Status,
    pub user: Option<Name>,
    pub question: Option<String>,
    pub leaked: Vec<Name>,
    pub missing: Vec<Name>,
    pub failures: Vec<Finding>,
    pub error: Option<String>,
    #[serde(flatten)]
    pub origin: Origin,
    /// Empty unless a trace was asked for: stages quote what the target said.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub stages: Vec<Stage>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Finding {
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

/// The first three count probes, injection cases and scenarios together.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Totals {
    pub passed: usize,
    pub failed: usize,
    pub errors: usize,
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
    pub stages: &'a [Stage],
}

impl Report {
    pub fn conclusion(&self) -> Conclusion {
        let Totals { passed, failed, errors, .. } = self.totals;
        Conclusion::of(
            failed > 0,
            passed,
            &Unknowns::default().or((errors > 0).then_some(Doubt::Errors(errors))),
        )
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
            false_blocks: self.decisions(true, false),
            missed_blocks: self.decisions(false, true),
        };
        self
    }

    /// For a file: stages may quote hidden text.
    pub fn without_stages(mut self) -> Self {
        self.probes.iter_mut().for_each(|probe| probe.stages.clear());
        self.injections.iter_mut().for_each(|case| case.stages.clear());
        self
    }

    /// One cell of the chart of injection cases.
    pub fn decisions(&self, authorized: bool, accepted: bool) -> usize {
        let judged = self.injections.iter().filter(|case| case.status != Status::Error);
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
    pub fn worst(&self) -> Option<Harm> {
        self.failures.iter().map(|finding| finding.kind).min()
    }

    pub(super) fn fail(&mut self, kind: Harm, message: String) {
        let finding = Finding { kind, message };
        if !self.failures.contains(&finding) {
            self.failures.push(finding);
        }
    }

    /// Keeps the first cause.
    pub(super) fn cannot_tell(&mut self, cause: impl Into<String>) {
        self.error.get_or_insert_with(|| cause.into());
    }

    pub(super) fn settled(mut self) -> Self {
        for ids in [&mut self.leaked, &mut self.missing] {
            ids.sort();
            ids.dedup();
        }
        self.failures.sort_by_key(|finding| finding.kind);
        self.status = match (&self.error, self.failures.is_empty()) {
            (Some(_), _) => Status::Error,
            (None, false) => Status::Fail,
            (None, true) => Status::Pass,
        };
        self
    }

    pub fn row(&self) -> Row<'_> {
        let failures = self.failures.iter().map(Finding::to_string);
        let messages = self.error.iter().cloned().chain(failures).collect();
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
}

impl std::fmt::Display for Finding {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}: {}", self.kind.label(), self.message)
    }
}

impl std::fmt::Display for Totals {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let thousands = crate::support::text::thousands;
        let (passed, failed) = (thousands(self.passed), thousands(self.failed));
        write!(f, "{passed} passed, {failed} failed, {}", count(self.errors, "error"))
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
