//! Applies the acceptances of gaps.

use std::path::{Path, PathBuf};

use super::{Error, Request};
use crate::review::findings::Decisions;
use crate::support::Progress;
use crate::view::World;

/// Marks the gaps that a decisions file accepts as of the world's date, and no others.
#[derive(Clone, PartialEq)]
pub struct ApplyDecisions {
    pub world: World,
    /// `None` is the file beside the knowledge base, if there is one.
    pub file: Option<PathBuf>,
}

impl Request for ApplyDecisions {
    type Output = World;

    fn run(&self, _: &Progress) -> Result<World, Error> {
        match &self.file {
            Some(file) if file.exists() => Ok(decided(&self.world, &Decisions::load(file)?)),
            Some(_) => Ok(self.world.clone()),
            None => {
                Ok(decided_beside(&self.world, self.world.kb().read_from.first().map(|it| &**it)))
            }
        }
    }
}

/// A file that cannot be read accepts nothing. `review` and `accept` say what is wrong with it.
pub(super) fn decided_beside(world: &World, kb: Option<&Path>) -> World {
    let file = kb
        .filter(|_| !world.snapshot.policy().gaps().is_empty())
        .and_then(|kb| Decisions::find(kb, world.kb()));
    let decisions = file.and_then(|file| Decisions::load(&file).ok());
    decisions.map_or_else(|| world.clone(), |decisions| decided(world, &decisions))
}

fn decided(world: &World, decisions: &Decisions) -> World {
    let accepted = decisions.accepted_gaps(world.snapshot.policy().gaps(), world.now);
    World::new(world.snapshot.accepting(accepted), world.now)
}
