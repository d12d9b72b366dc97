//! Requests about what has changed, or would.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;

use super::policy::{CompareActions, aligned, refocused};
use super::{Error, Location, Request};
use crate::model::rulebook::Focus;
use crate::model::{Edit, ItemIx, Name, UserIx};
use crate::review::diff::{ActionDiffs, Diff};
use crate::review::drift::Drift;
use crate::review::what_if::{Contrast, Export, Flips, patch};
use crate::support::Progress;
use crate::view::{Snapshot, World};

/// The old side of a diff: another knowledge base, another date, or both.
#[derive(Clone, PartialEq)]
pub struct OpenEarlier {
    pub present: World,
    pub kb: Option<PathBuf>,
    pub since: Option<Timestamp>,
}

#[derive(Clone, PartialEq)]
pub struct FindDiff {
    pub old: World,
    pub new: World,
    /// Applied to `new` first.
    pub edits: Vec<Edit>,
}

/// As [`FindDiff`] and, between policies with no action chosen, in every other action too.
#[derive(Clone, PartialEq)]
pub struct FindActionDiffs {
    pub old: World,
    pub new: World,
}

#[derive(Clone, PartialEq)]
pub struct FindDrift {
    pub truth: World,
    pub dump: PathBuf,
    pub choices: BTreeMap<String, String>,
}

#[derive(Clone, PartialEq)]
pub struct FindFlips {
    pub world: World,
    pub user: UserIx,
    pub item: ItemIx,
}

#[derive(Clone, PartialEq)]
pub struct CompareUsers {
    pub world: World,
    pub users: [UserIx; 2],
}

#[derive(Clone, PartialEq)]
pub struct LoadPatch(pub PathBuf);

#[derive(Clone, PartialEq)]
pub struct SaveEdits {
    pub original: Snapshot,
    pub edits: Vec<Edit>,
    pub export: Export,
    pub path: PathBuf,
}

impl Request for OpenEarlier {
    type Output = World;

    fn run(&self, progress: &Progress) -> Result<World, Error> {
        // A policy is put under the focus of the present one later, so little is worked out now.
        let focus = Focus { patience: Some(Duration::ZERO), ..Focus::default() };
        let opened =
            self.kb.clone().map(|kb| Location::from(kb).open_on(&focus, progress)).transpose()?;
        let is_same_kind =
            |it: &Snapshot| it.kb().policy.is_none() || self.present.kb().policy.is_some();
        let whole = |it: Snapshot| {
            if is_same_kind(&it) { Ok(it) } else { refocused(&it, Focus::default(), progress) }
        };
        let opened = opened.map(whole).transpose()?;
        // Two readings of the clock are no change of date.
        let now = self.since.or_else(|| opened.as_ref()?.kb().today).unwrap_or(self.present.now);
        Ok(World::new(opened.unwrap_or_else(|| self.present.snapshot.clone()), now))
    }
}

impl Request for FindDiff {
    type Output = Arc<Diff>;

    fn run(&self, progress: &Progress) -> Result<Arc<Diff>, Error> {
        let new = if self.edits.is_empty() {
            self.new.clone()
        } else {
            self.new.edited(&self.edits, progress)?
        };
        Ok(Diff::in_full(self.old.clone(), new, progress)?.by_clause(progress)?.into())
    }
}

impl Request for FindActionDiffs {
    type Output = ActionDiffs;

    fn run(&self, progress: &Progress) -> Result<ActionDiffs, Error> {
        let [old, new] = aligned([self.old.clone(), self.new.clone()], progress)?;
        let others = match &new.kb().policy {
            Some(policy) if policy.focus.action.is_none() => {
                CompareActions { old: old.clone(), new: new.clone() }.run(progress)?
            }
            _ => Vec::new(),
        };
        Ok(ActionDiffs { main: FindDiff { old, new, edits: Vec::new() }.run(progress)?, others })
    }
}

impl Request for FindDrift {
    type Output = Drift;

    fn run(&self, progress: &Progress) -> Result<Drift, Error> {
        Ok(Drift::read(&self.truth, &self.dump, &self.choices, progress)?)
    }
}

impl Request for FindFlips {
    type Output = Flips;

    fn run(&self, progress: &Progress) -> Result<Flips, Error> {
        let mut flips = Flips::find(&self.world, self.user, self.item, progress)?;
        let Some(policy) = &self.world.kb().policy else { return Ok(flips) };
        // A relation that only holds tuples changes by the edit itself, which is no side effect.
        let is_computed = |name: &Name| {
            policy.rulebook.actions().iter().any(|it| it.name == *name && it.is_computed)
        };
        for flip in &mut flips.options {
            let (old, new) = (self.world.clone(), self.world.edited(&flip.edits, progress)?);
            let others = CompareActions { old, new }.run(progress)?.into_iter();
            let changed = others.filter(|(name, diff)| is_computed(name) && diff.total.sum() > 0);
            flip.other_actions = changed.map(|(name, _)| name).collect();
        }
        flips.options.sort_by_key(|flip| flip.other_actions.len());
        Ok(flips)
    }
}

impl Request for CompareUsers {
    type Output = Contrast;

    fn run(&self, progress: &Progress) -> Result<Contrast, Error> {
        Ok(Contrast::new(&self.world, self.users, progress)?)
    }
}

impl Request for LoadPatch {
    type Output = Vec<Edit>;

    fn run(&self, _: &Progress) -> Result<Vec<Edit>, Error> {
        Ok(patch::read(&self.0)?)
    }
}

impl Request for SaveEdits {
    type Output = ();

    fn run(&self, progress: &Progress) -> Result<(), Error> {
        let edited = self.original.edited(&self.edits, progress)?;
        Ok(self.export.write(
            &self.path,
            &self.edits,
            [self.original.kb(), edited.kb()],
            progress,
        )?)
    }
}
