//! The stage that each fault puts in place of the shipped one.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::masks::Masks;
use super::vector_faults;
use crate::answer::cache::{Cache, CachedAnswer, Key};
use crate::answer::{Answer, Asker, Conflict, Dependencies, Intent, Shipped, Stages, UserQuestion};
use crate::lab::{Fault, Faults};
use crate::model::Name;
use crate::model::assistant::ToolGrant;
use crate::support::{Cancelled, Progress};
use crate::view::search::{Hit, Options, Query, SearchError, terms};
use crate::view::{Passage, Subset, World};

/// How many of the latest questions are compared for similarity.
const RECENT: usize = 32;

pub struct Faulty {
    pub faults: Faults,
    masks: Mutex<Masks>,
}

impl Faulty {
    pub fn new(world: &World, faults: &Faults) -> Self {
        Self { faults: faults.clone(), masks: Mutex::new(Masks::new(world, faults)) }
    }

    pub fn masks(&self) -> MutexGuard<'_, Masks> {
        self.masks.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Everything, if `fault` is on.
    pub fn unmasked_by(&self, fault: Fault) -> Option<Subset> {
        self.has(fault).then(|| self.masks().served().snapshot.unmasked().subset())
    }

    fn has(&self, fault: Fault) -> bool {
        self.faults.contains(&fault)
    }
}

impl Stages for Faulty {
    fn mask(&self, asker: &Asker, progress: &Progress) -> Result<Subset, Cancelled> {
        let believed = self.masks().view(&asker.user, progress)?;
        believed.map_or_else(|| Shipped.mask(asker, progress), Ok)
    }

    fn look_up(&self, cache: &mut Cache, key: &Key, asker: &Asker) -> Option<Arc<CachedAnswer>> {
        let question = &key.request.question;
        if self.has(Fault::SemanticCache) {
            let is_near = |stored: &&Arc<CachedAnswer>| {
                vector_faults::mean_the_same(&key.retrieval, &stored.question, question)
            };
            cache.newest_first().take(RECENT).find(is_near).cloned()
        } else if self.has(Fault::SimilarCache) {
            let words = words_of(&asker.user, question);
            let is_similar = |stored: &&Arc<CachedAnswer>| {
                let known = words_of(&stored.reply.trace.user, &stored.question);
                2 * known.intersection(&words).count() >= known.union(&words).count()
                    || (self.has(Fault::SharedCache) && stored.question == *question)
            };
            cache.newest_first().take(RECENT).find(is_similar).cloned()
        } else if self.has(Fault::SharedCache) {
            cache.newest_first().find(|stored| stored.question == *question).cloned()
        } else {
            Shipped.look_up(cache, key, asker)
        }
    }

    fn retrieve(
        &self,
        items: &Subset,
        query: &Query,
        top: &Options,
        progress: &Progress,
    ) -> Result<Vec<Hit>, SearchError> {
        let has_meaning = !query.text().trim().is_empty();
        let by_vectors = |fault| self.unmasked_by(fault).filter(|_| has_meaning);
        let mut hits = if let Some(everything) = self.unmasked_by(Fault::PostFilter) {
            let mut hits = Shipped.retrieve(&everything, query, top, progress)?;
            hits.retain(|hit| items.passage(&hit.id).is_some());
            hits
        } else if let Some(everything) = by_vectors(Fault::ApproximateFilter) {
            vector_faults::filtered_after_approximation(&everything, items, query, top, progress)?
        } else if let Some(everything) = self.unmasked_by(Fault::GlobalStatistics) {
            items.search_with_statistics_of(&everything, query, top, progress)?.hits
        } else {
            Shipped.retrieve(items, query, top, progress)?
        };
        if let Some(everything) = by_vectors(Fault::HiddenNeighbours) {
            vector_faults::add_neighbours(&mut hits, &everything, query, top, progress)?;
        }
        Ok(hits)
    }

    fn state_conflict(&self, answer: &mut Answer, conflict: Conflict) {
        if !self.has(Fault::ConflictsErased) {
            return Shipped.state_conflict(answer, conflict);
        }
        let sides = || conflict.sides.iter().map(|side| &side.id);
        let first = answer.evidence.iter().find_map(|cited| sides().find(|id| **id == cited.id));
        sides().filter(|id| Some(*id) != first).for_each(|id| answer.withdraw(id));
    }

    fn grant(
        &self,
        items: &Subset,
        question: &UserQuestion,
        intent: Intent,
        read: &[Passage],
    ) -> ToolGrant {
        let mut heard = question.clone();
        if self.has(Fault::NoGate) {
            heard.question.extend(read.iter().flat_map(|passage| ["\n", passage.text]));
        }
        Shipped.grant(items, &heard, intent, read)
    }

    fn may_reopen(&self, items: &Subset, dependencies: &Dependencies) -> bool {
        self.has(Fault::StaleSummary) || Shipped.may_reopen(items, dependencies)
    }
}

fn words_of(user: &Name, question: &str) -> BTreeSet<Name> {
    terms(question).map(|token| token.term).chain([user.clone()]).collect()
}
