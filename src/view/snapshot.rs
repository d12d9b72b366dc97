//! One unchanging state of a knowledge base: a corpus and a policy.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use jiff::Timestamp;

use super::subset::IndexedCorpus;
use super::{Subset, Unmasked, View};
use crate::access::{Mask, Policy};
use crate::model::{Edit, EditError, KnowledgeBase, Name, Problem, Records, Touched, UserIx};
use crate::support::{Cancelled, Progress};

/// The inspector's side: it knows everything. Cheap to clone.
#[derive(Clone)]
pub struct Snapshot {
    generation: u64,
    policy: Arc<Policy>,
    pub(super) corpus: Arc<IndexedCorpus>,
}

#[derive(Debug, thiserror::Error)]
pub enum EditFailure {
    #[error(transparent)]
    Refused(#[from] EditError),
    #[error(transparent)]
    Cancelled(#[from] Cancelled),
}

impl PartialEq for Snapshot {
    fn eq(&self, other: &Self) -> bool {
        self.generation == other.generation
    }
}

impl Snapshot {
    /// Compiles the rules. The search index is built when it is first needed.
    pub fn new(records: Records, progress: &Progress) -> Result<Self, Cancelled> {
        let kb = Arc::new(KnowledgeBase::new(records));
        Ok(Self::of(Policy::compile(kb.clone(), progress)?, IndexedCorpus::new(kb)))
    }

    /// A new snapshot with `edits` applied in order. Permission edits share this one's index.
    pub fn edited(&self, edits: &[Edit], progress: &Progress) -> Result<Self, EditFailure> {
        let (mut kb, policy) = rayon::join(|| self.kb().clone(), || self.policy().clone());
        let touched = edits.iter().map(|edit| kb.apply(edit)).collect::<Result<Vec<_>, _>>()?;
        let kb = Arc::new(kb);
        let corpus = if touched.contains(&Touched::Content) {
            IndexedCorpus::new(kb.clone())
        } else {
            self.corpus.clone()
        };
        Ok(Self::of(policy.after(kb, &touched, progress)?, corpus))
    }

    /// The same snapshot, in which these gaps alone are accepted, each for its reason.
    pub fn accepting(&self, accepted: BTreeMap<Name, Name>) -> Self {
        if self.policy.gaps().iter().all(|gap| gap.accepted.as_ref() == accepted.get(&gap.id)) {
            return self.clone();
        }
        Self::of(self.policy.accepting(accepted), self.corpus.clone())
    }

    /// The snapshot in which an item is visible to those who may change it.
    pub fn for_writing(&self, progress: &Progress) -> Result<Self, Cancelled> {
        self.with_rules_of(self.policy.records_for_writing(), progress)
    }

    /// The same items under other users and rules, with the same search index.
    pub fn with_rules_of(&self, records: Records, progress: &Progress) -> Result<Self, Cancelled> {
        let policy = Policy::compile(Arc::new(KnowledgeBase::new(records)), progress)?;
        let accepted =
            self.policy.gaps().iter().filter_map(|it| Some((it.id.clone(), it.accepted.clone()?)));
        Ok(Self::of(policy, self.corpus.clone()).accepting(accepted.collect()))
    }

    /// Differs between any two snapshots; whatever is derived from one is keyed by it.
    pub fn generation(&self) -> u64 {
        self.generation
    }

    /// Whether a user's or an item's number means the same in both, as after a permission edit.
    pub fn is_numbered_like(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.corpus, &other.corpus)
    }

    pub fn kb(&self) -> &KnowledgeBase {
        self.policy.kb()
    }

    pub fn policy(&self) -> &Policy {
        &self.policy
    }

    pub fn problems(&self) -> &[Problem] {
        self.policy.problems()
    }

    /// The instant to judge at: `at`, else the knowledge base's `today`, else the clock.
    pub fn now(&self, at: Option<Timestamp>) -> Timestamp {
        at.or(self.kb().today).unwrap_or_else(Timestamp::now)
    }

    pub fn view_as(&self, user: UserIx, now: Timestamp) -> View {
        View(self.subset(self.policy.mask(user, now)))
    }

    pub fn unmasked(&self) -> Unmasked {
        Unmasked(self.subset(self.policy.everything()))
    }

    pub fn subset(&self, mask: Mask) -> Subset {
        Subset::new(self.corpus.clone(), mask)
    }

    pub(super) fn of(policy: Policy, corpus: Arc<IndexedCorpus>) -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(1);
        Self { generation: NEXT.fetch_add(1, Ordering::Relaxed), policy: Arc::new(policy), corpus }
    }
}
