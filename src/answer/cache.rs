//! Shares an answer between two requests only when it would be the same, and limits new work.

use std::sync::Arc;

use indexmap::IndexMap;
use jiff::Timestamp;
use jiff::civil::Date;
use rustc_hash::FxBuildHasher;
use serde::Serialize;

use super::gateway::Answerer;
use super::{Asker, Dependencies, TracedAnswer, UserQuestion};
use crate::access::Mask;
use crate::model::Name;
use crate::view::Subset;
use crate::view::search::Retrieval;

const MOST_ENTRIES: usize = 1024;

/// Holds answers from one snapshot: any edit or permission event makes a new one, and empties it.
#[derive(Default)]
pub struct Cache {
    generation: u64,
    /// Least recently used first.
    entries: IndexMap<Key, Arc<CachedAnswer>, FxBuildHasher>,
    admission: Admission,
    pub(super) stats: Stats,
}

/// Everything that an answer depends on. The user is not among it: an audience is a mask.
#[derive(PartialEq, Eq, Hash)]
pub struct Key {
    generation: u64,
    mask: Mask,
    paused: Vec<Name>,
    day: Date,
    pub request: UserQuestion,
    pub retrieval: Retrieval,
    answerer: Option<String>,
}

pub struct CachedAnswer {
    pub question: String,
    pub reply: TracedAnswer,
    pub dependencies: Dependencies,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
pub struct Stats {
    /// Each is an answerer call saved.
    pub hits: u64,
    /// Each is an answerer call made.
    pub misses: u64,
    /// Requests turned away by admission control.
    pub shed: u64,
    /// Entries found whose sources had changed. They are not served, and a sound key has none.
    pub stale: u64,
    /// Entries dropped by an edit or a permission event.
    pub invalidated: u64,
}

/// Counts new answers in each minute of the clock. Cached answers are always served.
#[derive(Default)]
struct Admission {
    per_minute: Option<u32>,
    minute: i64,
    admitted: u32,
}

impl Key {
    pub(super) fn new(
        asker: &Asker,
        items: &Subset,
        request: &UserQuestion,
        retrieval: &Retrieval,
        answerer: Option<&dyn Answerer>,
    ) -> Self {
        Self {
            generation: asker.generation,
            mask: items.mask().clone(),
            paused: asker.paused.clone(),
            day: asker.today(),
            request: request.clone(),
            retrieval: retrieval.clone(),
            answerer: answerer.map(Answerer::identity),
        }
    }
}

impl Cache {
    pub fn limit(&mut self, answers_per_minute: Option<u32>) {
        self.admission.per_minute = answers_per_minute;
    }

    pub fn newest_first(&self) -> impl Iterator<Item = &Arc<CachedAnswer>> {
        self.entries.values().rev()
    }

    pub fn get(&mut self, key: &Key, asker: &Asker) -> Option<Arc<CachedAnswer>> {
        if key.generation != self.generation {
            self.stats.invalidated += self.entries.len() as u64;
            self.entries.clear();
            self.generation = key.generation;
        }
        let (at, _, entry) = self.entries.get_full(key)?;
        if !entry.dependencies.are_unchanged(&asker.view) {
            self.stats.stale += 1;
            return None;
        }
        let entry = entry.clone();
        self.entries.move_index(at, self.entries.len() - 1);
        Some(entry)
    }

    /// Whether a miss may be worked out now.
    pub fn admit(&mut self, now: Timestamp) -> bool {
        let Admission { per_minute, minute, admitted } = &mut self.admission;
        let this_minute = now.as_second().div_euclid(60);
        if *minute != this_minute {
            (*minute, *admitted) = (this_minute, 0);
        }
        if per_minute.is_some_and(|limit| *admitted >= limit) {
            self.stats.shed += 1;
            return false;
        }
        *admitted = admitted.saturating_add(1);
        self.stats.misses += 1;
        true
    }

    pub fn put(&mut self, key: Key, entry: Arc<CachedAnswer>) {
        self.entries.insert(key, entry);
        if self.entries.len() > MOST_ENTRIES {
            self.entries.shift_remove_index(0);
        }
    }
}

impl Stats {
    /// The share of answers that came from the cache.
    pub fn hit_rate(&self) -> f64 {
        self.hits as f64 / (self.hits + self.misses).max(1) as f64
    }

    /// The share of the entries found that were out of date.
    pub fn stale_rate(&self) -> f64 {
        self.stale as f64 / (self.hits + self.stale).max(1) as f64
    }
}
