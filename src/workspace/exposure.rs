//! Requests about what is exposed, what is sensitive, and what would fix it.

use std::path::PathBuf;
use std::sync::Arc;

use super::perspective::FindViewer;
use super::review::RunReview;
use super::{Error, Request};
use crate::model::{DocIx, Edit, name};
use crate::review::exposure::{Account, Exposure, FolderReaders};
use crate::review::findings::today;
use crate::review::fixes::Fixes;
use crate::review::sensitivity::{Mark, Sensitive};
use crate::review::what_if::patch;
use crate::review::{Level, Refusal};
use crate::support::Progress;
use crate::view::World;

#[derive(Clone, PartialEq)]
pub struct FindExposure(pub RunReview);

#[derive(Clone, PartialEq)]
pub struct FindReach {
    pub review: RunReview,
    /// A user, or a made-up person.
    pub typed: String,
}

#[derive(Clone, PartialEq)]
pub struct ListSensitive {
    pub review: RunReview,
    pub limit: usize,
}

#[derive(Clone, PartialEq)]
pub struct SetMark {
    pub review: RunReview,
    /// The id of an item or a folder.
    pub item: String,
    pub marking: Marking,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Marking {
    Sensitive(Level),
    Ordinary,
    /// Lets the rules decide again.
    Clear,
}

#[derive(Clone, PartialEq)]
pub struct FindFixes {
    pub review: RunReview,
    pub most: usize,
}

/// Writes edits as a patch, in place of any file that the review does not read.
#[derive(Clone, PartialEq)]
pub struct SavePatch {
    pub review: RunReview,
    pub edits: Vec<Edit>,
    pub path: PathBuf,
}

#[derive(Clone, PartialEq)]
pub struct ListFolderReaders {
    pub world: World,
    pub folder: DocIx,
    pub limit: usize,
}

impl Request for FindExposure {
    type Output = Arc<Exposure>;

    fn run(&self, progress: &Progress) -> Result<Arc<Exposure>, Error> {
        let (world, criteria) = self.0.prepare(progress)?;
        Ok(Exposure::new(&criteria.survey(&world, progress)?).into())
    }
}

impl Request for FindReach {
    type Output = Account;

    fn run(&self, progress: &Progress) -> Result<Account, Error> {
        let (world, criteria) = self.review.prepare(progress)?;
        let (world, user) = FindViewer { world, typed: self.typed.clone() }.run(progress)?;
        Ok(Account::new(&criteria.survey(&world, progress)?, user))
    }
}

impl Request for ListSensitive {
    type Output = Arc<Sensitive>;

    fn run(&self, progress: &Progress) -> Result<Arc<Sensitive>, Error> {
        let (world, criteria) = (&self.review.world, self.review.criteria(progress)?);
        if world.kb().item_count() == 0 {
            return Err(Refusal::Empty { users: world.kb().users.len(), items: 0 }.into());
        }
        Ok(Sensitive::of(world.kb(), &criteria.classify(world, progress)?, self.limit).into())
    }
}

impl Request for SetMark {
    /// The file that keeps it.
    type Output = PathBuf;

    fn run(&self, _: &Progress) -> Result<PathBuf, Error> {
        let kb = self.review.world.kb();
        let item = match kb.find_folder(&self.item) {
            Some(folder) => kb.doc(folder).id.clone(),
            // What was marked may be gone.
            None if self.marking == Marking::Clear => name(&self.item),
            None => kb.item(kb.find_item(&self.item)?).id().clone(),
        };
        self.review.decide(|file| {
            let removed = file.marks.extract_if(.., |mark| mark.item == item).count();
            let level = match self.marking {
                Marking::Sensitive(level) => Some(level),
                Marking::Ordinary => None,
                Marking::Clear if removed == 0 => {
                    return Err(Refusal::Unmarked(self.item.clone()).into());
                }
                Marking::Clear => return Ok(()),
            };
            file.marks.push(Mark { item, level, on: today() });
            Ok(())
        })
    }
}

impl Request for FindFixes {
    type Output = Arc<Fixes>;

    fn run(&self, progress: &Progress) -> Result<Arc<Fixes>, Error> {
        let (world, criteria) = self.review.prepare(progress)?;
        Ok(Fixes::new(&criteria.survey(&world, progress)?, &criteria, self.most)?.into())
    }
}

impl Request for SavePatch {
    type Output = ();

    fn run(&self, _: &Progress) -> Result<(), Error> {
        self.review.inputs().guard(&self.path)?;
        Ok(patch::write(&self.path, &self.edits)?)
    }
}

impl Request for ListFolderReaders {
    type Output = FolderReaders;

    fn run(&self, progress: &Progress) -> Result<FolderReaders, Error> {
        Ok(FolderReaders::new(&self.world, self.folder, self.limit, progress)?)
    }
}
