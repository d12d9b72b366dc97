//! The assistant over time: many people, many questions, and a knowledge base that changes.

use std::collections::HashMap;
use std::io;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use jiff::Timestamp;

use super::audit::{self, Audit, Event, KeptTrace, Traces};
use super::cache::{self, Cache, Key, Stats};
use super::gateway::Gateway;
use super::memory::{self, NotRemembered};
use super::retained::Dependencies;
use super::run::{ask, ask_model};
use super::{AskError, Asker, CacheUse, Kind, Release, Reply, Request, Retained, Shown, Standing};
use crate::model::Name;
use crate::support::Progress;
use crate::view::search::SearchError;

/// The most turns, and the most notes, that are kept for one person.
const MOST_KEPT: usize = 50;

/// Clones share their state. No lock is held while an answer is worked out.
#[derive(Clone, Default)]
pub struct Assistant(Arc<Mutex<State>>);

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

#[derive(Debug, thiserror::Error)]
pub enum ReleaseError {
    #[error("This draft has changed since you read it. Ask for it again.")]
    Changed,
    #[error("cannot write to the audit log: {0}")]
    Audit(#[from] io::Error),
}

impl Assistant {
    /// Answers from the cache if it can, and adds the answer to the asker's thread.
    pub fn ask(
        &self,
        asker: &Asker,
        request: &Request,
        gateway: Option<&Gateway>,
        progress: &Progress,
    ) -> Result<Reply, AskError> {
        self.record(audit::Entry::of(
            asker,
            Event::Question { question: request.question.clone() },
        ))?;
        let preferences = if gateway.is_some() { self.notes(asker) } else { Vec::new() };
        let request = &Request { preferences, ..request.clone() };
        let key = Key::new(asker, request, gateway);
        let cached = self.state().cache.get(&key, asker);
        let cache = if cached.is_some() { CacheUse::Hit } else { CacheUse::Miss };
        let entry = match cached {
            Some(entry) => entry,
            None => {
                let entry = self.work_out(asker, request, gateway, progress)?;
                self.state().cache.put(key, entry.clone());
                entry
            }
        };
        let mut reply = entry.reply.clone();
        (reply.trace.user, reply.trace.tenant) = (asker.user.clone(), asker.tenant.clone());
        reply.trace.cache = cache;
        self.audit_denials(asker, &reply, 0)?;
        let turn =
            Retained::with_dependencies(request, reply.answer.clone(), entry.dependencies.clone());
        let mut state = self.state();
        state.traces.keep(asker, &reply);
        push_bounded(&mut state.person(asker).thread, turn);
        Ok(reply)
    }

    /// Puts a scripted proposal to the gate, against the grant of the request that `reply` answers.
    pub fn propose(&self, asker: &Asker, reply: &mut Reply, proposal: &str) -> io::Result<()> {
        reply.trace.propose(&asker.view, proposal);
        self.audit_denials(asker, reply, reply.trace.proposals.len() - 1)
    }

    /// The asker's conversation, oldest first, each turn authorised again.
    pub fn thread(&self, asker: &Asker, progress: &Progress) -> Result<Vec<Shown>, SearchError> {
        let turns = self.state().person(asker).thread.clone();
        turns.iter().map(|turn| turn.show(asker, progress)).collect()
    }

    /// Adds a summary of the conversation to it.
    pub fn summarise(&self, asker: &Asker, progress: &Progress) -> Result<Shown, SearchError> {
        let turns = self.state().person(asker).thread.clone();
        let summary = Retained::summary(asker, &turns, progress)?;
        let shown = summary.show(asker, progress);
        push_bounded(&mut self.state().person(asker).thread, summary);
        shown
    }

    pub fn clear_thread(&self, asker: &Asker) {
        self.state().person(asker).thread.clear();
    }

    /// Simulates sharing or publishing a draft that the user has read and confirmed. Nothing that
    /// a model or a document says leads here.
    pub fn release(
        &self,
        asker: &Asker,
        confirmed: &Shown,
        how: Release,
    ) -> Result<(), ReleaseError> {
        let is_draft = confirmed.kind == Kind::Draft && confirmed.standing == Standing::AsWritten;
        if !is_draft
            || !self
                .thread(asker, &Progress::default())
                .is_ok_and(|thread| thread.contains(confirmed))
        {
            return Err(ReleaseError::Changed);
        }
        let sources = confirmed.answer.cited();
        Ok(self.record(audit::Entry::of(asker, Event::Released { how, sources }))?)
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
        self.state().cache.stats()
    }

    pub fn record(&self, entry: audit::Entry) -> io::Result<()> {
        self.state().audit.record(entry)
    }

    pub fn audit_to(&self, path: &Path) -> io::Result<()> {
        self.state().audit.write_to(path)
    }

    /// Oldest first.
    pub fn audit(&self) -> Vec<audit::Entry> {
        self.state().audit.entries().cloned().collect()
    }

    pub fn traces(&self, tenant: Option<&Name>, now: Timestamp) -> Vec<KeptTrace> {
        self.state().traces.of_tenant(tenant, now)
    }

    fn work_out(
        &self,
        asker: &Asker,
        request: &Request,
        gateway: Option<&Gateway>,
        progress: &Progress,
    ) -> Result<Arc<cache::Entry>, AskError> {
        if !self.state().cache.admit(asker.now) {
            return Err(AskError::Shed);
        }
        let reply = match gateway {
            Some(gateway) => ask_model(asker, request, gateway, progress)?,
            None => ask(asker, request, progress)?,
        };
        Ok(Arc::new(cache::Entry {
            dependencies: Dependencies::of(&asker.view, &reply.answer),
            reply,
        }))
    }

    fn audit_denials(&self, asker: &Asker, reply: &Reply, from: usize) -> io::Result<()> {
        let mut denied =
            reply.trace.proposals[from..].iter().filter(|made| !made.decision.is_accepted());
        denied.try_for_each(|made| {
            let event =
                Event::Denied { proposal: made.raw.clone(), reason: made.decision.to_string() };
            self.record(audit::Entry::of(asker, event))
        })
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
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
