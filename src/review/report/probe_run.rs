//! What the report tells of a run of probes: its own, or one that `probe --format json` saved.

use std::path::Path;

use serde::Deserialize;

use crate::lab::Status;
use crate::lab::generate::Coverage;
use crate::lab::probe::{self, Totals, Violation};
use crate::model::{KnowledgeBase, Name, Origin, Problem};
use crate::support::text::some_of;
use crate::support::versioned::{self, Versioned};

const LISTED_ITEMS: usize = 5;

#[derive(Deserialize)]
pub struct ProbeRun {
    pub target: String,
    knowledge_base: Option<String>,
    pub totals: Totals,
    coverage: Option<Coverage>,
    notes: Vec<String>,
    probes: Vec<SavedProbe>,
    injections: Vec<SavedProbe>,
    scenarios: Vec<SavedProbe>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct SavedProbe {
    pub id: Name,
    pub status: Status,
    user: Option<Name>,
    leaked: Vec<Name>,
    missing: Vec<Name>,
    failures: Vec<Violation>,
    error: Option<String>,
    inconclusive: Option<String>,
}

impl Versioned for ProbeRun {
    const FORMAT: u32 = 1;
}

impl ProbeRun {
    pub fn of(report: &probe::Report) -> Result<Self, Problem> {
        let run = serde_json::to_value(report).and_then(serde_json::from_value);
        run.map_err(|error| Origin::default().error(error.to_string()))
    }

    /// Refuses results that were judged against another knowledge base.
    pub fn load(path: &Path, kb: &KnowledgeBase) -> Result<Self, Problem> {
        let mut run: Self = versioned::read(path)?;
        let knows = |probe: &SavedProbe| {
            probe.user.iter().all(|user| kb.find_user(user).is_ok())
                && probe.missing.iter().all(|item| kb.item_by_id(item).is_some())
        };
        let is_of_kb = match &run.knowledge_base {
            Some(fingerprint) => *fingerprint == probe::fingerprint(kb),
            None => run.probes.iter().filter(|it| it.error.is_none()).all(knows),
        };
        if !is_of_kb {
            return Err(Origin::whole(path.display().to_string()).error(
                "these results are from another knowledge base, or from this one before it changed; run the probes again",
            ));
        }
        if run.knowledge_base.is_none() {
            run.notes.push(
                "These results do not record which knowledge base they were judged against.".into(),
            );
        }
        Ok(run)
    }

    pub fn has_failed(&self) -> bool {
        self.probes
            .iter()
            .chain(&self.injections)
            .chain(&self.scenarios)
            .any(|it| it.status == Status::Fail)
    }

    pub fn is_empty(&self) -> bool {
        self.totals == Totals::default()
    }

    /// How far it reached, and what it left out.
    pub fn scope(&self) -> Vec<String> {
        self.coverage.iter().flat_map(Coverage::sentences).chain(self.notes.clone()).collect()
    }

    /// Failures, worst first, then errors, and then what was inconclusive.
    pub fn not_passed(&self) -> Vec<&SavedProbe> {
        let all = self.probes.iter().chain(&self.injections).chain(&self.scenarios);
        let mut probes: Vec<_> = all.filter(|it| it.status != Status::Pass).collect();
        probes.sort_by_key(|it| {
            (
                it.status != Status::Fail,
                it.status != Status::Error,
                it.failures.first().map(|it| it.kind),
            )
        });
        probes
    }
}

impl SavedProbe {
    /// A failure's own message may quote what leaked, so without text only kinds and ids are told.
    pub fn detail(&self, with_text: bool) -> String {
        let mut parts = Vec::from_iter(self.error.clone().or(self.inconclusive.clone()));
        if with_text {
            parts.extend(self.failures.iter().map(Violation::to_string));
        } else {
            parts.extend(self.failures.first().map(|worst| worst.kind.label().into()));
            for (what, ids) in [("got", &self.leaked), ("did not get", &self.missing)] {
                parts.extend(
                    (!ids.is_empty()).then(|| format!("{what} {}", some_of(ids, LISTED_ITEMS))),
                );
            }
        }
        parts.join("; ")
    }
}
