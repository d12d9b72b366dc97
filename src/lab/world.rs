//! The ground truth: one snapshot at one instant.

use std::sync::{Arc, Mutex, PoisonError};

use jiff::Timestamp;
use rustc_hash::FxHashMap;

use crate::access::Verdict;
use crate::model::{Edit, ItemIx, KnowledgeBase, UserIx};
use crate::support::Progress;
use crate::view::{EditFailure, Snapshot, View};

/// How much memory the remembered masks may take.
const MASK_BITS: usize = 1 << 31;

/// Cheap to clone. Clones share the views that they have worked out.
#[derive(Clone)]
pub struct World {
    pub snapshot: Snapshot,
    pub now: Timestamp,
    views: Arc<Mutex<FxHashMap<UserIx, View>>>,
}

impl World {
    pub fn new(snapshot: Snapshot, now: Timestamp) -> Self {
        Self { snapshot, now, views: Arc::default() }
    }

    pub fn kb(&self) -> &KnowledgeBase {
        self.snapshot.kb()
    }

    pub fn view(&self, user: UserIx) -> View {
        let mut views = self.views.lock().unwrap_or_else(PoisonError::into_inner);
        if views.len() * self.kb().item_count() > MASK_BITS {
            views.clear();
        }
        views.entry(user).or_insert_with(|| self.snapshot.view_as(user, self.now)).clone()
    }

    pub fn verdict(&self, user: UserIx, item: ItemIx) -> Verdict {
        self.snapshot.policy().verdict(user, item, self.now)
    }

    pub fn edited(&self, edits: &[Edit], progress: &Progress) -> Result<Self, EditFailure> {
        Ok(Self::new(self.snapshot.edited(edits, progress)?, self.now))
    }
}
