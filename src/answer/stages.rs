//! The stages that can be replaced. Each method's own body is the stage that ships.

use std::sync::Arc;

use super::cache::{Cache, CachedAnswer, Key};
use super::{Answer, Asker, Conflict, Dependencies, Intent, UserQuestion, actions};
use crate::model::assistant::ToolGrant;
use crate::support::{Cancelled, Progress};
use crate::view::search::{Hit, Options, Query, SearchError};
use crate::view::{Passage, Subset};

/// In the order in which they run. The answerer is chosen with each question.
pub trait Stages: Send + Sync {
    /// All that the later stages can reach. Replacing it is the only way past the asker's view.
    fn mask(&self, asker: &Asker, _: &Progress) -> Result<Subset, Cancelled> {
        Ok(asker.view.subset())
    }

    fn look_up(&self, cache: &mut Cache, key: &Key, asker: &Asker) -> Option<Arc<CachedAnswer>> {
        cache.get(key, asker)
    }

    fn retrieve(
        &self,
        items: &Subset,
        query: &Query,
        top: &Options,
        progress: &Progress,
    ) -> Result<Vec<Hit>, SearchError> {
        Ok(items.search(query, top, progress)?.hits)
    }

    fn state_conflict(&self, answer: &mut Answer, conflict: Conflict) {
        answer.add_conflict(conflict);
    }

    /// What the gate will let through. The passages that the answerer read have no say.
    fn grant(
        &self,
        items: &Subset,
        question: &UserQuestion,
        intent: Intent,
        _read: &[Passage],
    ) -> ToolGrant {
        actions::grant_for(items, question, intent)
    }

    /// Whether an earlier answer may be shown as it was written.
    fn may_reopen(&self, items: &Subset, dependencies: &Dependencies) -> bool {
        dependencies.are_visible(items)
    }
}

/// No stage is replaced.
pub struct Shipped;

impl Stages for Shipped {}
