//! Requests about who sees what.

use std::ops::Range;

use serde::Serialize;

use super::{Error, Request};
use crate::access::{Cause, Outcome, Verdict};
use crate::model::{
    Assumption, Conclusion, Gap, Harmless, ItemIx, Name, Problem, Severity, Unknowns, UserIx,
};
use crate::support::Progress;
use crate::view::{Snapshot, View, World};

#[derive(Clone, PartialEq)]
pub struct Check(pub Snapshot);

#[derive(Clone, PartialEq)]
pub struct ListVisible {
    pub viewer: Name,
    pub view: View,
    pub limit: usize,
}

#[derive(Clone, PartialEq)]
pub struct ListReaders {
    pub world: World,
    pub item: ItemIx,
    /// After the readers, also list those who have only a link, and those in doubt.
    pub with_others: bool,
    /// Which of the listed to name and explain, since an item may have 50,000.
    pub page: Range<usize>,
}

#[derive(Clone, PartialEq)]
pub struct Explain {
    pub world: World,
    pub user: UserIx,
    pub item: ItemIx,
}

#[derive(Serialize)]
pub struct Checked {
    pub users: usize,
    pub items: usize,
    pub problems: Vec<Problem>,
    pub gaps: Vec<Gap>,
    pub assumptions: Vec<Assumption>,
    pub harmless: Vec<Harmless>,
}

#[derive(Serialize)]
pub struct Visible {
    pub viewer: Name,
    pub items: Vec<Name>,
    #[serde(skip)]
    pub titles: Vec<String>,
    pub total: usize,
    pub truncated: bool,
}

#[derive(Serialize)]
pub struct Readers {
    pub item: Name,
    pub users: Vec<Name>,
    /// For each of `users`, how they got in.
    pub ways_in: Vec<String>,
    pub total: usize,
    pub truncated: bool,
    /// How many more can open it by link.
    pub link_only: usize,
    /// For how many nobody can tell.
    pub unknown: usize,
    #[serde(skip)]
    pub listed: Vec<(UserIx, Verdict)>,
}

#[derive(Serialize)]
pub struct Why {
    pub user: Name,
    pub item: Name,
    pub outcome: Outcome,
    pub reason: Option<&'static str>,
    pub because: Vec<Cause>,
    #[serde(skip)]
    pub verdict: Verdict,
}

impl Request for Check {
    type Output = Checked;

    fn run(&self, _: &Progress) -> Result<Checked, Error> {
        let (kb, problems) = (self.0.kb(), self.0.problems().to_vec());
        Ok(Checked {
            users: kb.users.len(),
            items: kb.item_count(),
            problems,
            gaps: self.0.policy().gaps().to_vec(),
            assumptions: kb.assumptions.clone(),
            harmless: kb.harmless.clone(),
        })
    }
}

impl Checked {
    /// A gap is what `check` looks for, so an open one is a finding here. Every error has one.
    pub fn conclusion(&self) -> Conclusion {
        Conclusion::of(
            self.gaps.iter().any(Gap::fails_check),
            self.users + self.items,
            &Unknowns::default(),
        )
    }

    pub fn count(&self, severity: Severity) -> usize {
        self.problems.iter().filter(|problem| problem.severity == severity).count()
    }
}

impl Request for ListVisible {
    type Output = Visible;

    fn run(&self, _: &Progress) -> Result<Visible, Error> {
        let listed = self.view.passages().take(self.limit);
        let (items, titles) = listed.map(|it| (it.id.clone(), it.title.to_owned())).unzip();
        let (viewer, total) = (self.viewer.clone(), self.view.mask().len());
        Ok(Visible { viewer, items, titles, total, truncated: total > self.limit })
    }
}

impl Request for ListReaders {
    type Output = Readers;

    fn run(&self, progress: &Progress) -> Result<Readers, Error> {
        let (kb, policy, now) = (self.world.kb(), self.world.snapshot.policy(), self.world.now);
        let column = policy.column(self.item, now);
        let with =
            |wanted| kb.user_ixs().zip(column.iter().copied()).filter(move |it| it.1 == wanted);
        let kinds = [Verdict::Visible, Verdict::LinkOnly, Verdict::Unresolved];
        let [total, link_only, unknown] = kinds.map(|kind| with(kind).count());
        let wanted = kinds.into_iter().filter(|&kind| self.with_others || kind == Verdict::Visible);
        let listed: Vec<_> = wanted.flat_map(with).collect();
        let (mut explainer, mut users, mut ways_in) =
            (policy.explainer(self.item, now), vec![], vec![]);
        for &(user, verdict) in listed.iter().take(self.page.end).skip(self.page.start) {
            progress.check()?;
            let explanation = explainer.explain(user);
            let blocker = explanation.because.first().filter(|_| verdict != Verdict::Visible);
            ways_in.push(blocker.map_or_else(|| explanation.way_in(), |cause| cause.text.clone()));
            users.push(kb.user(user).id.clone());
        }
        let (item, truncated) = (kb.item(self.item).id().clone(), users.len() < listed.len());
        Ok(Readers { item, users, ways_in, total, truncated, link_only, unknown, listed })
    }
}

impl Request for Explain {
    type Output = Why;

    fn run(&self, _: &Progress) -> Result<Why, Error> {
        let Self { world, user, item } = self;
        let explanation = world.snapshot.policy().explain(*user, *item, world.now);
        Ok(Why {
            user: world.kb().user(*user).id.clone(),
            item: world.kb().item(*item).id().clone(),
            outcome: explanation.verdict.outcome(),
            reason: explanation.verdict.reason(),
            because: explanation.because,
            verdict: explanation.verdict,
        })
    }
}
