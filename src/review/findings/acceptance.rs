//! Makes a decision on a finding, and tells whether one still covers it.

use std::collections::BTreeSet;

use jiff::Timestamp;
use rustc_hash::{FxHashMap, FxHashSet};

use super::decision::Covered;
use super::{Decision, Decisions, Finding, Kind, Status};
use crate::review::{Refusal, reach};
use crate::support::{Cancelled, Progress};
use crate::view::World;

/// Lists the people whom findings reach.
pub struct Coverage<'a> {
    world: &'a World,
    /// Made when a finding about writers first needs it.
    writing: Option<World>,
    progress: &'a Progress,
}

impl<'a> Coverage<'a> {
    pub fn new(world: &'a World, progress: &'a Progress) -> Self {
        Self { world, writing: None, progress }
    }

    pub fn of(&mut self, finding: &Finding) -> Result<Covered, Cancelled> {
        let is_about_writers = finding.kind == Kind::OpenToEdit;
        if is_about_writers && self.writing.is_none() {
            self.writing = Some(self.world.for_writing(self.progress)?);
        }
        let world = self.writing.as_ref().filter(|_| is_about_writers).unwrap_or(self.world);
        let mut people = BTreeSet::from_iter(finding.users.iter().cloned());
        if let Some(who) = finding.who {
            let reached = reach::people(world, &finding.item_ixs(world.kb()), who, self.progress)?;
            people.extend(reached.into_iter().map(|user| world.kb().user(user).id.clone()));
        }
        Ok(Covered { people: people.into_iter().collect(), items: finding.items.clone() })
    }
}

impl Decision {
    pub fn new(
        finding: &Finding,
        covers: Covered,
        typed: [&str; 3],
        now: Timestamp,
    ) -> Result<Self, Refusal> {
        let size = (finding.people, finding.total_items, finding.severity);
        Ok(Self { covers: Some(covers), ..Self::signed(&finding.id, size, typed, now)? })
    }
}

pub fn apply(
    decisions: &Decisions,
    findings: &mut [Finding],
    world: &World,
    progress: &Progress,
) -> Result<(), Cancelled> {
    let by_id: FxHashMap<_, _> = decisions.decisions.iter().map(|it| (&*it.finding, it)).collect();
    let shared = sizes_by_former_id(findings, |finding| !by_id.contains_key(&*finding.id));
    let mut coverage = Coverage::new(world, progress);
    for finding in findings {
        let own = by_id.get(&*finding.id).map(|&it| (it, (finding.people, finding.total_items)));
        let former = || {
            let id = finding.former_id.as_ref()?;
            Some((*by_id.get(&**id)?, shared[id]))
        };
        let Some((decision, (people, items))) = own.or_else(former) else { continue };
        let lacking = match &decision.covers {
            Some(covers) => covers.lacks(&coverage.of(finding)?),
            None => None,
        };
        let lapse = if !decision.end().is_ok_and(|end| world.now < end) {
            Some(format!("It was accepted until {}.", decision.until))
        } else if lacking.is_some() {
            lacking
        } else if people > decision.people && finding.kind != Kind::PublicLink {
            Some(format!("Its audience has grown from {} since it was accepted.", decision.people))
        } else if items > decision.items || finding.severity > decision.severity {
            Some("It covers more, or more sensitive, items than when it was accepted.".into())
        } else {
            None
        };
        finding.status = if lapse.is_some() { Status::Reopened } else { Status::Accepted };
        finding.message.extend(lapse.map(|lapse| format!(" {lapse}")));
        finding.decision = Some(decision.clone());
    }
    Ok(())
}

/// How many people and items the `wanted` findings that once shared an id have between them.
fn sizes_by_former_id(
    findings: &[Finding],
    wanted: impl Fn(&Finding) -> bool,
) -> FxHashMap<String, (u64, usize)> {
    let mut shared = FxHashMap::<_, (u64, FxHashSet<_>, FxHashSet<_>)>::default();
    for finding in findings.iter().filter(|it| wanted(it)) {
        let Some(id) = &finding.former_id else { continue };
        let (people, users, items) = shared.entry(id).or_default();
        *people = finding.people.max(*people);
        users.extend(&finding.users);
        items.extend(&finding.items);
    }
    let shared = shared.into_iter();
    shared.map(|(id, it)| (id.clone(), (it.0.max(it.1.len() as u64), it.2.len()))).collect()
}
