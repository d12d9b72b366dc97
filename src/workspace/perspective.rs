//! Requests that choose what the matrix is about, and whose row is looked at.

use super::{Error, Request};
use crate::model::{StandIn, UserIx};
use crate::support::Progress;
use crate::view::World;

/// Gives the world in which "visible" means "may do this".
#[derive(Clone, PartialEq)]
pub struct ChooseAction {
    pub world: World,
    pub action: String,
}

/// Finds a user or, failing that, makes one up and gives the world that has them too.
#[derive(Clone, PartialEq)]
pub struct FindViewer {
    pub world: World,
    pub typed: String,
}

impl Request for ChooseAction {
    type Output = World;

    fn run(&self, progress: &Progress) -> Result<World, Error> {
        match self.action.as_str() {
            "read" => Ok(self.world.clone()),
            "write" => Ok(self.world.for_writing(progress)?),
            other => Err(Error::UnknownAction(other.into())),
        }
    }
}

impl Request for FindViewer {
    type Output = (World, UserIx);

    fn run(&self, progress: &Progress) -> Result<(World, UserIx), Error> {
        let World { snapshot, now, .. } = &self.world;
        let stand_in = match (snapshot.kb().find_user(&self.typed), StandIn::parse(&self.typed)) {
            (Err(_), Some(stand_in)) => stand_in,
            (user, _) => return Ok((self.world.clone(), user?)),
        };
        let snapshot = snapshot.with_rules_of(stand_in.added_to(snapshot.kb())?, progress)?;
        let user = snapshot.kb().find_user(&stand_in.id())?;
        Ok((World::new(snapshot, *now), user))
    }
}
