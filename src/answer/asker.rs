//! Who is asking, and what exists for them. The only part of the assistant that sees a snapshot.

use std::collections::BTreeSet;

use jiff::Timestamp;
use jiff::civil::Date;

use super::evidence::fingerprint;
use crate::model::assistant::SourceSystem;
use crate::model::{Name, User, UserIx, time};
use crate::view::{Passage, Snapshot, Subset};

/// Cheap to clone, and good for any number of questions.
#[derive(Clone)]
pub struct Asker {
    pub user: Name,
    pub tenant: Option<Name>,
    pub view: Subset,
    pub now: Timestamp,
    /// Sources whose items were taken out of the view, because their permissions are too old.
    pub paused: Vec<Name>,
    /// The snapshot whose content the view shows.
    pub(super) generation: u64,
}

impl Asker {
    pub fn of(snapshot: &Snapshot, user: UserIx, now: Timestamp) -> Self {
        Self::with_view(snapshot, user, snapshot.view_as(user, now).subset(), now)
    }

    /// `view` must be of `snapshot`.
    pub fn with_view(snapshot: &Snapshot, user: UserIx, view: Subset, now: Timestamp) -> Self {
        Self::new(snapshot.kb().user(user), view, snapshot.generation(), now)
    }

    /// `generation` is that of the snapshot that `view` is of.
    pub fn new(user: &User, view: Subset, generation: u64, now: Timestamp) -> Self {
        let (tenant, paused) = (user.tenant.clone(), Vec::new());
        let mut asker = Self { user: user.id.clone(), tenant, view, now, paused, generation };
        if asker.view.guidance().sources.values().any(|system| system.fails_closed(now)) {
            asker.pause_stale_sources();
        }
        asker
    }

    /// The same person, searching an older index. An item is in it only if they see it now,
    /// unchanged, so nothing deleted, revoked or rewritten comes back with a backup.
    pub fn through_index_of(&self, backup: &Snapshot) -> Self {
        let view = backup.unmasked().narrowed(|then| {
            self.view.passage(then.id).is_some_and(|now| fingerprint(&now) == fingerprint(&then))
        });
        Self { view, generation: backup.generation(), ..self.clone() }
    }

    /// Answers know the day and not the time, so that they can be repeated and cached.
    pub(super) fn today(&self) -> Date {
        time::date_of(self.now)
    }

    pub(super) fn system_of(&self, passage: &Passage) -> Option<&SourceSystem> {
        self.view.guidance().sources.get(passage.source?)
    }

    /// What to call the system that holds `passage`.
    pub(super) fn system_name(&self, passage: &Passage) -> Option<Name> {
        self.system_of(passage).and_then(|system| system.name.as_ref()).or(passage.source).cloned()
    }

    /// Narrows the mask rather than the results, so paused items do not even move a score.
    fn pause_stale_sources(&mut self) {
        let mut paused = BTreeSet::new();
        self.view = self.view.narrowed(|passage| {
            let is_stale =
                self.system_of(&passage).is_some_and(|system| system.fails_closed(self.now));
            if is_stale {
                paused.extend(self.system_name(&passage));
            }
            !is_stale
        });
        self.paused = paused.into_iter().collect();
    }
}
