//! Requests about what has changed, or would.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use jiff::Timestamp;

use super::{Error, Location, Request};
use crate::model::{Edit, ItemIx, UserIx};
use crate::review::diff::Diff;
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
        let opened = self.kb.clone().map(|kb| Location::from(kb).open(progress)).transpose()?;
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
        Ok(Diff::in_full(self.old.clone(), new, progress)?.into())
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
        Ok(Flips::find(&self.world, self.user, self.item, progress)?)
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
