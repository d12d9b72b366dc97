//! Requests that choose what the matrix is about, and whose row is looked at.

use super::policy::refocused;
use super::{Error, Request};
use crate::model::rulebook::Focus;
use crate::model::{LookupError, StandIn, UserIx};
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
        if let Some(policy) = &self.world.kb().policy {
            let focus = Focus { action: Some(self.action.as_str().into()), ..policy.focus.clone() };
            return Ok(World::new(
                refocused(&self.world.snapshot, focus, progress)?,
                self.world.now,
            ));
        }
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
            (Err(unknown), None) => return self.in_policy(unknown, progress),
            (user, _) => return Ok((self.world.clone(), user?)),
        };
        let snapshot = snapshot.with_rules_of(stand_in.added_to(snapshot.kb())?, progress)?;
        let user = snapshot.kb().find_user(&stand_in.id())?;
        Ok((World::new(snapshot, *now), user))
    }
}

impl FindViewer {
    /// A policy also speaks of usersets and objects, and through a wildcard of people whom it never
    /// names. A name that is one slip from a known one is still taken for a slip.
    fn in_policy(
        &self,
        unknown: LookupError,
        progress: &Progress,
    ) -> Result<(World, UserIx), Error> {
        let (World { snapshot, now, .. }, typed) = (&self.world, self.typed.trim());
        let is_new = matches!(&unknown, LookupError::User { hint, .. } if hint.is_empty());
        let policy = snapshot.kb().policy.as_ref().filter(|policy| {
            let book = &policy.rulebook;
            let mut wildcards = book.wildcards().into_iter();
            book.knows(typed)
                || (is_new && wildcards.any(|it| book.type_of(&it) == book.type_of(typed)))
        });
        let mut focus = policy.ok_or(unknown)?.focus.clone();
        focus.subjects.push(typed.into());
        let snapshot = refocused(snapshot, focus, progress)?;
        let user = snapshot.kb().find_user(typed)?;
        Ok((World::new(snapshot, *now), user))
    }
}
