//! Requests about who sees what.

use jiff::Timestamp;
use serde::Serialize;

use crate::access::{Cause, Outcome, Verdict};
use crate::model::{ItemIx, Name, Problem, Severity, UserIx};
use crate::support::{Cancelled, Progress};
use crate::view::Snapshot;

#[derive(Serialize)]
pub struct Check<'a> {
    pub users: usize,
    pub items: usize,
    pub problems: &'a [Problem],
}

#[derive(Serialize)]
pub struct MatrixSummary {
    pub users: usize,
    pub items: usize,
    pub visible_pairs: u64,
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
}

#[derive(Serialize)]
pub struct Why {
    pub user: Name,
    pub item: Name,
    pub outcome: Outcome,
    pub reason: Option<&'static str>,
    pub because: Vec<Cause>,
}

impl<'a> Check<'a> {
    pub fn of(snapshot: &'a Snapshot) -> Self {
        Self {
            users: snapshot.kb().users.len(),
            items: snapshot.kb().item_count(),
            problems: snapshot.problems(),
        }
    }

    pub fn count(&self, severity: Severity) -> usize {
        self.problems.iter().filter(|problem| problem.severity == severity).count()
    }
}

impl MatrixSummary {
    pub fn of(snapshot: &Snapshot, now: Timestamp, progress: &Progress) -> Result<Self, Cancelled> {
        let visible_pairs = snapshot.policy().visible_pairs(now, progress)?;
        Ok(Self {
            users: snapshot.kb().users.len(),
            items: snapshot.kb().item_count(),
            visible_pairs,
        })
    }
}

impl Visible {
    pub fn of(snapshot: &Snapshot, user: UserIx, now: Timestamp, limit: usize) -> Self {
        let view = snapshot.view_as(user, now);
        let (items, titles) = view
            .passages()
            .take(limit)
            .map(|passage| (passage.id.clone(), passage.title.to_owned()))
            .unzip();
        let total = view.mask().len();
        Self {
            viewer: snapshot.kb().user(user).id.clone(),
            items,
            titles,
            total,
            truncated: total > limit,
        }
    }
}

impl Readers {
    pub fn of(snapshot: &Snapshot, item: ItemIx, now: Timestamp, limit: usize) -> Self {
        let (kb, column) = (snapshot.kb(), snapshot.policy().column(item, now));
        let with = |wanted| {
            kb.user_ixs()
                .zip(&column)
                .filter(move |&(_, &verdict)| verdict == wanted)
                .map(|(user, _)| user)
        };
        let mut explainer = snapshot.policy().explainer(item, now);
        let listed = with(Verdict::Visible).take(limit);
        let (users, ways_in) =
            listed.map(|user| (kb.user(user).id.clone(), explainer.explain(user).way_in())).unzip();
        let total = with(Verdict::Visible).count();
        Self {
            item: kb.item(item).id().clone(),
            users,
            ways_in,
            total,
            truncated: total > limit,
            link_only: with(Verdict::LinkOnly).count(),
            unknown: with(Verdict::Unresolved).count(),
        }
    }
}

impl Why {
    pub fn of(snapshot: &Snapshot, user: UserIx, item: ItemIx, now: Timestamp) -> Self {
        let explanation = snapshot.policy().explain(user, item, now);
        Self {
            user: snapshot.kb().user(user).id.clone(),
            item: snapshot.kb().item(item).id().clone(),
            outcome: explanation.verdict.outcome(),
            reason: explanation.verdict.reason(),
            because: explanation.because,
        }
    }
}
