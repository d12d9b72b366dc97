//! Who is asking, and what exists for them. The only part of the assistant that sees a snapshot.

use std::collections::BTreeSet;

use jiff::Timestamp;
use jiff::civil::Date;

use super::evidence::fingerprint;
use super::scope::Scope;
use crate::model::{Name, User, UserIx, time};
use crate::view::{Snapshot, View, World};

/// Cheap to clone, and good for any number of questions.
#[derive(Clone, PartialEq)]
pub struct Asker {
    pub user: Name,
    pub tenant: Option<Name>,
    pub view: View,
    pub now: Timestamp,
    /// Sources whose items were taken out of the view, because their permissions are too old.
    pub paused: Vec<Name>,
    /// The snapshot whose content the view shows.
    pub(super) generation: u64,
}

impl Asker {
    pub fn of(world: &World, user: UserIx) -> Self {
        Self::new(world.kb().user(user), world.view(user), world.snapshot.generation(), world.now)
    }

    /// `generation` is that of the snapshot that `view` is of.
    pub fn new(user: &User, view: View, generation: u64, now: Timestamp) -> Self {
        let (tenant, paused) = (user.tenant.clone(), Vec::new());
        let mut asker = Self { user: user.id.clone(), tenant, view, now, paused, generation };
        if asker.view.guidance().sources.values().any(|system| system.fails_closed(now)) {
            asker.pause_stale_sources();
        }
        asker
    }

    /// The same person, finding only what an older index holds. They must still see it, unchanged,
    /// so nothing deleted, revoked or rewritten comes back with a backup.
    pub fn through_index_of(&self, backup: &Snapshot) -> Self {
        let indexed = backup.unmasked();
        let view = self.view.narrowed(|now| {
            indexed.passage(now.id).is_some_and(|then| fingerprint(&now) == fingerprint(&then))
        });
        Self { view, ..self.clone() }
    }

    /// Answers know the day and not the time, so that they can be repeated and cached.
    pub(super) fn today(&self) -> Date {
        time::date_of(self.now)
    }

    /// Narrows the mask rather than the results, so paused items do not even move a score.
    fn pause_stale_sources(&mut self) {
        let mut paused = BTreeSet::new();
        let scope = Scope { items: self.view.subset(), today: self.today() };
        self.view = self.view.narrowed(|passage| {
            let is_stale =
                scope.system_of(&passage).is_some_and(|system| system.fails_closed(self.now));
            if is_stale {
                paused.extend(scope.system_name(&passage));
            }
            !is_stale
        });
        self.paused = paused.into_iter().collect();
    }
}
