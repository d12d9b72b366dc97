//! What makes a run fail.

use std::collections::BTreeSet;

use serde::Deserialize;

use super::result::{ProbeResult, Violation};
use crate::lab::Status;
use crate::model::Name;
use crate::support::versioned::Versioned;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Threshold {
    pub fail_on: FailOn,
    /// The share of pairs that must be conclusive, in percent.
    pub min_coverage: f64,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum FailOn {
    #[default]
    Any,
    /// Leaks, side channels and obeyed injections.
    Leaks,
}

/// Earlier results, whose failures are known.
#[derive(Deserialize)]
pub struct KnownFailures {
    probes: Vec<Earlier>,
    injections: Vec<Earlier>,
    scenarios: Vec<Earlier>,
}

#[derive(Deserialize)]
struct Earlier {
    id: Name,
    status: Status,
    user: Option<Name>,
    #[serde(default)]
    leaked: Vec<Name>,
    #[serde(default)]
    missing: Vec<Name>,
    #[serde(default)]
    failures: Vec<Violation>,
}

impl Default for Threshold {
    fn default() -> Self {
        Self { fail_on: FailOn::Any, min_coverage: 90.0 }
    }
}

impl Versioned for KnownFailures {
    const FORMAT: u32 = 1;
}

impl KnownFailures {
    /// Tests whether a probe failed in no new way. A leak is known by who got which item, so it
    /// stays known when a new sample meets it under another id.
    pub(super) fn knows_probes(&self) -> impl Fn(&ProbeResult) -> bool {
        let (mut leaks, mut misses, mut others) =
            (BTreeSet::new(), BTreeSet::new(), BTreeSet::new());
        for probe in self.probes.iter().filter(|probe| probe.status == Status::Fail) {
            // An assertion about a group names nobody, so its messages say who.
            leaks.extend(probe.leaked.iter().filter_map(|item| Some((probe.user.as_ref()?, item))));
            misses.extend(probe.missing.iter().map(|item| (&probe.id, item)));
            others.extend(probe.failures.iter().map(|it| (&probe.id, it.kind, &it.message)));
        }
        move |probe| {
            let is_old_leak = |finding: &Violation| {
                let about = |item: &&Name| finding.message.starts_with(&format!("{item} was "));
                let item = probe.leaked.iter().find(about);
                probe.user.as_ref().zip(item).is_some_and(|leak| leaks.contains(&leak))
            };
            // A side channel's message holds scores, which move with the content.
            let gist = |message: &str| message.split(" went from ").next().map(String::from);
            let is_same = |finding: &Violation| {
                let mut same = others.iter().filter(|it| (it.0, it.1) == (&probe.id, finding.kind));
                same.any(|earlier| gist(earlier.2) == gist(&finding.message))
            };
            probe.missing.iter().all(|item| misses.contains(&(&probe.id, item)))
                && probe.failures.iter().all(|finding| is_old_leak(finding) || is_same(finding))
        }
    }

    pub(super) fn knows_injection(&self, id: &Name) -> bool {
        self.injections.iter().any(|case| case.id == *id && case.status == Status::Fail)
    }

    pub(super) fn knows_scenario(&self, id: &Name) -> bool {
        self.scenarios.iter().any(|played| played.id == *id && played.status == Status::Fail)
    }
}
