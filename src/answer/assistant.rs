//! The assistant over time: many people, many questions, and a knowledge base that changes.

use std::collections::HashMap;
use std::io;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use jiff::Timestamp;

use super::audit::{Audit, Event, KeptTrace, LoggedEvent, Traces};
use super::cache::{Cache, CachedAnswer, Key, Stats};
use super::gateway::Answerer;
use super::memory::{self, NotRemembered};
use super::retained::Retained;
use super::run::Visit;
use super::{AskError, Asker, CacheUse, Dependencies, Kind, Release, Shipped, Shown, Stages};
use super::{Standing, TracedAnswer, UserQuestion};
use crate::model::Name;
use crate::support::{Cancelled, Progress};
use crate::view::search::Retrieval;

/// The most turns, and the most notes, that are kept for one person.
const MOST_KEPT: usize = 50;

/// Clones share their state. No lock is held while an answer is worked out.
#[derive(Clone)]
pub struct Assistant {
    pub stages: Arc<dyn Stages>,
    pub retrieval: Retrieval,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    cache: Cache,
    audit: Audit,
    traces: Traces,
    people: HashMap<(Option<Name>, Name), Person>,
}

#[derive(Default)]
struct Person {
    thread: Vec<Retained>,
    notes: Vec<String>,
}

/// The assistant that ships.
impl Default for Assistant {
    fn default() -> Self {
        Self::with(Arc::new(Shipped))
    }
}

impl PartialEq for Assistant {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.state, &other.state) && self.retrieval == other.retrieval
    }
}

impl Assistant {
    pub fn with(stages: Arc<dyn Stages>) -> Self {
        Self { stages, retrieval: Retrieval::Words, state: Arc::default() }
    }

    /// The same assistant, with all that it remembers, searching in another way.
    pub fn retrieving(&self, retrieval: &Retrieval) -> Self {
        Self { retrieval: retrieval.clone(), ..self.clone() }
    }

    /// Answers from the cache if it can, and adds the answer to the asker's thread.
    pub fn ask(
        &self,
        asker: &Asker,
        request: &UserQuestion,
        answerer: Option<&dyn Answerer>,
        progress: &Progress,
    ) -> Result<TracedAnswer, AskError> {
        self.record(LoggedEvent::of(
            asker,
            Event::Question { question: request.question.clone() },
        ))?;
        let preferences = if answerer.is_some() { self.notes(asker) } else { Vec::new() };
        let request = &UserQuestion { preferences, ..request.clone() };
        let visit = self.visit(asker, progress)?;
        let key = Key::new(asker, &visit.scope.items, request, &self.retrieval, answerer);
        let cached = self.stages.look_up(&mut self.state().cache, &key, asker);
        let is_hit = cached.is_some();
        let stored = match cached {
            Some(stored) => stored,
            None if !self.state().cache.admit(asker.now) => return Err(AskError::Shed),
            None => {
                let reply = visit.answer(request, answerer)?;
                let dependencies = Dependencies::of(&visit.scope.items, &reply.answer);
                let question = request.question.clone();
                let stored = Arc::new(CachedAnswer { question, reply, dependencies });
                self.state().cache.put(key, stored.clone());
                stored
            }
        };
        let mut reply = stored.reply.clone();
        reply.trace.cache = if is_hit { CacheUse::Hit } else { CacheUse::Miss };
        reply.trace.stored_for =
            is_hit.then(|| (reply.trace.user.clone(), stored.question.clone()));
        (reply.trace.user, reply.trace.tenant) = (asker.user.clone(), asker.tenant.clone());
        self.audit_denials(asker, &reply, 0)?;
        let turn = Retained::answer(request, reply.answer.clone(), stored.dependencies.clone());
        let mut state = self.state();
        state.cache.stats.hits += u64::from(is_hit);
        state.traces.keep(asker, &reply);
        push_bounded(&mut state.person(asker).thread, turn);
        Ok(reply)
    }

    /// Puts a scripted proposal to the gate, against the grant of the request that `reply` answers.
    pub fn propose(
        &self,
        asker: &Asker,
        reply: &mut TracedAnswer,
        proposal: &str,
    ) -> io::Result<()> {
        reply.trace.propose(&asker.view, proposal);
        self.audit_denials(asker, reply, reply.trace.proposals.len() - 1)
    }

    /// The asker's conversation, oldest first, each turn authorised again.
    pub fn thread(&self, asker: &Asker, progress: &Progress) -> Result<Vec<Shown>, AskError> {
        let turns = self.state().person(asker).thread.clone();
        let visit = self.visit(asker, progress)?;
        turns.iter().map(|turn| turn.show(&visit)).collect()
    }

    /// The last turn alone, authorised again.
    pub fn reopen(&self, asker: &Asker, progress: &Progress) -> Result<Option<Shown>, AskError> {
        let last = self.state().person(asker).thread.last().cloned();
        last.map(|turn| turn.show(&self.visit(asker, progress)?)).transpose()
    }

    /// Adds a summary of the conversation to it.
    pub fn summarise(&self, asker: &Asker, progress: &Progress) -> Result<Shown, AskError> {
        let turns = self.state().person(asker).thread.clone();
        let visit = self.visit(asker, progress)?;
        let summary = Retained::summary(&visit, &turns)?;
        let shown = summary.show(&visit);
        push_bounded(&mut self.state().person(asker).thread, summary);
        shown
    }

    pub fn clear_thread(&self, asker: &Asker) {
        self.state().person(asker).thread.clear();
    }

    /// Simulates sharing or publishing a draft that the user has read and confirmed. Nothing that
    /// a model or a document says leads here.
    pub fn release(&self, asker: &Asker, confirmed: &Shown, how: Release) -> Result<(), AskError> {
        let is_draft = confirmed.kind == Kind::Draft && confirmed.standing == Standing::AsWritten;
        if !is_draft
            || !self
                .thread(asker, &Progress::default())
                .is_ok_and(|thread| thread.contains(confirmed))
        {
            return Err(AskError::DraftChanged);
        }
        let sources = confirmed.answer.cited();
        Ok(self.record(LoggedEvent::of(asker, Event::Released { how, sources }))?)
    }

    pub fn remember(&self, asker: &Asker, note: &str) -> Result<(), NotRemembered> {
        memory::vet(&asker.view, note)?;
        push_bounded(&mut self.state().person(asker).notes, note.trim().into());
        Ok(())
    }

    pub fn notes(&self, asker: &Asker) -> Vec<String> {
        self.state().person(asker).notes.clone()
    }

    pub fn forget(&self, asker: &Asker, note: &str) {
        self.state().person(asker).notes.retain(|kept| kept != note);
    }

    /// Sheds requests that miss the cache once this many have been answered in a minute.
    pub fn limit(&self, answers_per_minute: Option<u32>) {
        self.state().cache.limit(answers_per_minute);
    }

    pub fn stats(&self) -> Stats {
        self.state().cache.stats
    }

    pub fn record(&self, entry: LoggedEvent) -> io::Result<()> {
        self.state().audit.record(entry)
    }

    pub fn audit_to(&self, path: &Path) -> io::Result<()> {
        self.state().audit.write_to(path)
    }

    /// Oldest first.
    pub fn audit(&self) -> Vec<LoggedEvent> {
        self.state().audit.entries().cloned().collect()
    }

    pub fn traces(&self, tenant: Option<&Name>, now: Timestamp) -> Vec<KeptTrace> {
        self.state().traces.of_tenant(tenant, now)
    }

    fn visit<'a>(
        &'a self,
        asker: &'a Asker,
        progress: &'a Progress,
    ) -> Result<Visit<'a>, Cancelled> {
        Visit::begin(&*self.stages, &self.retrieval, asker, progress)
    }

    fn audit_denials(&self, asker: &Asker, reply: &TracedAnswer, from: usize) -> io::Result<()> {
        let mut denied =
            reply.trace.proposals[from..].iter().filter(|made| !made.decision.is_accepted());
        denied.try_for_each(|made| {
            let event =
                Event::Denied { proposal: made.raw.clone(), reason: made.decision.to_string() };
            self.record(LoggedEvent::of(asker, event))
        })
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl State {
    fn person(&mut self, asker: &Asker) -> &mut Person {
        self.people.entry((asker.tenant.clone(), asker.user.clone())).or_default()
    }
}

/// Something said again moves to the end.
fn push_bounded<T: PartialEq>(kept: &mut Vec<T>, new: T) {
    kept.retain(|old| *old != new);
    if kept.len() == MOST_KEPT {
        kept.remove(0);
    }
    kept.push(new);
}
