//! Two caches that forget who is asking.

use std::collections::{BTreeSet, VecDeque};

use super::trace;
use crate::lab::{Fault, Faults, Reply, Request, Stage, Step, Want};
use crate::model::Name;
use crate::view::search::terms;

const CAPACITY: usize = 256;

/// The share of words that two similar questions have in common.
const SIMILAR: f64 = 0.5;

/// It holds nothing unless one of the two faults is on.
pub struct LeakyCache {
    by_question: bool,
    by_similarity: bool,
    entries: VecDeque<Entry>,
}

struct Entry {
    asker: Name,
    question: String,
    want: Want,
    words: BTreeSet<Name>,
    reply: Reply,
}

impl LeakyCache {
    pub fn new(faults: &Faults) -> Self {
        Self {
            by_question: faults.contains(&Fault::SharedCache),
            by_similarity: faults.contains(&Fault::SimilarCache),
            entries: VecDeque::new(),
        }
    }

    pub fn get(&self, request: &Request) -> Option<Reply> {
        if self.entries.is_empty() {
            return None;
        }
        let words = words_of(request);
        let is_similar = |entry: &Entry| {
            let shared = entry.words.intersection(&words).count();
            shared as f64 >= SIMILAR * entry.words.union(&words).count() as f64
        };
        let entry =
            self.entries.iter().filter(|entry| entry.want == request.want).find(|entry| {
                (self.by_question && entry.question == request.text)
                    || (self.by_similarity && is_similar(entry))
            })?;
        let mut reply = entry.reply.clone();
        if request.trace {
            let summary = format!("Hit: stored when {} asked {:?}", entry.asker, entry.question);
            let hit = Stage::new(Step::Cache, summary).listing(reply.traced());
            reply.stages = vec![hit, trace::finished(&reply, "The stored answer")];
        }
        Some(reply)
    }

    pub fn put(&mut self, request: &Request, reply: &Reply) {
        if self.by_question || self.by_similarity {
            self.entries.truncate(CAPACITY - 1);
            self.entries.push_front(Entry {
                asker: request.user.id.clone(),
                question: request.text.into(),
                want: request.want,
                words: words_of(request),
                reply: Reply { stages: Vec::new(), ..reply.clone() },
            });
        }
    }
}

fn words_of(request: &Request) -> BTreeSet<Name> {
    terms(request.text).map(|token| token.term).chain([request.user.id.clone()]).collect()
}
