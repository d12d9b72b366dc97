//! The ground truth: one snapshot at one instant.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use jiff::Timestamp;
use rustc_hash::FxHashMap;

use super::{EditFailure, Sight, Snapshot, View};
use crate::access::Verdict;
use crate::model::{Edit, ItemIx, KnowledgeBase, Name, UserIx};
use crate::support::{Cancelled, Progress};

/// How much memory the remembered masks may take.
const MASK_BITS: usize = 1 << 31;

/// Cheap to clone. Clones share the views that they have worked out.
#[derive(Clone)]
pub struct World {
    pub snapshot: Snapshot,
    pub now: Timestamp,
    views: Arc<Mutex<FxHashMap<UserIx, View>>>,
    by_url: Arc<OnceLock<FxHashMap<Name, Option<ItemIx>>>>,
}

impl PartialEq for World {
    fn eq(&self, other: &Self) -> bool {
        self.snapshot == other.snapshot && self.now == other.now
    }
}

impl World {
    pub fn new(snapshot: Snapshot, now: Timestamp) -> Self {
        Self { snapshot, now, views: Arc::default(), by_url: Arc::default() }
    }

    /// As of `at`, else the knowledge base's `today`, else the clock.
    pub fn at(snapshot: Snapshot, at: Option<Timestamp>) -> Self {
        let now = snapshot.now(at);
        Self::new(snapshot, now)
    }

    /// With no user, everything.
    pub fn sight(&self, user: Option<UserIx>) -> Sight {
        match user {
            Some(user) => Sight::Viewer(self.view(user)),
            None => Sight::Unmasked(self.snapshot.unmasked()),
        }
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

    /// The document at this address, whatever follows a `#`. One that two share maps to neither.
    pub fn item_at(&self, url: &str) -> Option<ItemIx> {
        let by_url = self.by_url.get_or_init(|| {
            let mut by_url = FxHashMap::default();
            for doc in self.kb().docs.iter().filter(|doc| !doc.container) {
                if let Some(url) = &doc.content.url {
                    let item = self.kb().item_by_id(&doc.id);
                    by_url.entry(url.clone()).and_modify(|item| *item = None).or_insert(item);
                }
            }
            by_url
        });
        *by_url.get(url).or_else(|| by_url.get(url.split_once('#')?.0))?
    }

    pub fn verdict(&self, user: UserIx, item: ItemIx) -> Verdict {
        self.snapshot.policy().verdict(user, item, self.now)
    }

    /// The world in which an item is visible to those who may change it.
    pub fn for_writing(&self, progress: &Progress) -> Result<Self, Cancelled> {
        Ok(Self::new(self.snapshot.for_writing(progress)?, self.now))
    }

    pub fn edited(&self, edits: &[Edit], progress: &Progress) -> Result<Self, EditFailure> {
        Ok(Self::new(self.snapshot.edited(edits, progress)?, self.now))
    }
}
