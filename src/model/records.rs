//! The tables of a knowledge base, as a reader fills them.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use jiff::Timestamp;
use rayon::prelude::*;

use super::assistant::Guidance;
use super::checks::Checks;
use super::facts::FactLog;
use super::import::ImportReport;
use super::scenario::Scenario;
use super::{
    Assumption, Chunk, ChunkChecks, Doc, Flaw, Gap, Group, Harmless, Name, NamedRule, Origin,
    Problem, User,
};

/// Records may come in any order and may repeat: [`super::KnowledgeBase::new`] settles them.
///
/// Items are shared, so that a copy made for an edit is cheap.
#[derive(Debug, Default)]
pub struct Records {
    pub name: Option<Name>,
    pub today: Option<Timestamp>,
    /// The files and folders that were opened, which no output may replace.
    pub read_from: Vec<PathBuf>,
    pub users: Vec<User>,
    pub groups: Vec<Group>,
    /// Set when a record of the groups table could not be read at all, not even its id.
    pub lost_group: Flaw,
    pub rules: Vec<NamedRule>,
    pub docs: Vec<Arc<Doc>>,
    /// Without a docs table, a chunk answers to its own checks alone.
    pub no_docs_table: bool,
    pub chunks: Vec<Arc<Chunk>>,
    /// Document id to its published revision.
    pub published: Arc<BTreeMap<Name, Name>>,
    pub chunk_checks: ChunkChecks,
    pub checks: Arc<Checks>,
    pub scenarios: Arc<Vec<Scenario>>,
    pub guidance: Arc<Guidance>,
    /// Facts that the source states, besides those that follow from each item.
    pub fact_log: Option<Arc<FactLog>>,
    /// Words for how to let a person see an item, if the source has a way of its own.
    pub how_to_grant: Option<fn(item: &str, person: &str) -> String>,
    pub import: Option<Arc<ImportReport>>,
    pub problems: Vec<Problem>,
    /// Those that the readers recorded. `Policy::gaps` has these and the rest.
    pub gaps: Vec<Gap>,
    pub assumptions: Vec<Assumption>,
    /// What was left unread because it cannot bear on access.
    pub harmless: Vec<Harmless>,
}

impl Clone for Records {
    fn clone(&self) -> Self {
        Self {
            name: self.name.clone(),
            read_from: self.read_from.clone(),
            users: self.users.par_iter().with_min_len(LEAST_FOR_A_THREAD).cloned().collect(),
            groups: self.groups.clone(),
            lost_group: self.lost_group.clone(),
            rules: self.rules.clone(),
            docs: shared_again(&self.docs),
            chunks: shared_again(&self.chunks),
            published: self.published.clone(),
            checks: self.checks.clone(),
            scenarios: self.scenarios.clone(),
            guidance: self.guidance.clone(),
            fact_log: self.fact_log.clone(),
            import: self.import.clone(),
            problems: self.problems.clone(),
            gaps: self.gaps.clone(),
            assumptions: self.assumptions.clone(),
            harmless: self.harmless.clone(),
            ..*self
        }
    }
}

const LEAST_FOR_A_THREAD: usize = 1 << 13;

/// Raising a count waits for its cache line alone, while plain reads overlap. Reading a few counts
/// first therefore makes the copy of a million items, and so every edit, much faster.
fn shared_again<T: Send + Sync>(items: &[Arc<T>]) -> Vec<Arc<T>> {
    const READ_AHEAD: usize = 64;
    let share = |(at, item): (usize, &Arc<T>)| {
        if at.is_multiple_of(READ_AHEAD) {
            std::hint::black_box(
                items[at..].iter().take(READ_AHEAD).map(Arc::strong_count).sum::<usize>(),
            );
        }
        item.clone()
    };
    items.par_iter().enumerate().with_min_len(LEAST_FOR_A_THREAD).map(share).collect()
}

impl Records {
    /// Sorts every table by id and leaves one record an id. Records that disagree are flawed.
    pub(super) fn settle(&mut self) {
        settle_table(&mut self.users, &mut self.problems);
        settle_table(&mut self.groups, &mut self.problems);
        settle_table(&mut self.rules, &mut self.problems);
        settle_table(&mut self.docs, &mut self.problems);
        settle_table(&mut self.chunks, &mut self.problems);
        self.chunks.retain(|chunk| {
            let Ok(at) = self.docs.binary_search_by(|doc| doc.id.cmp(&chunk.id)) else {
                return true;
            };
            let problem = chunk.origin.error(format!(
                "chunk {:?} has the id of a doc; give every item its own id",
                chunk.id
            ));
            self.docs[at].mark_flawed(&problem);
            self.problems.push(problem);
            false
        });
        if let Some(log) = &mut self.fact_log {
            let position = |id: &Name| self.docs.binary_search_by(|doc| doc.id.cmp(id)).ok();
            FactLog::forget(log, |id| position(id).is_none_or(|at| self.docs[at].container));
        }
    }
}

trait Record: PartialEq + Send {
    const KIND: &str;
    fn id(&self) -> &Name;
    fn origin(&self) -> &Origin;
    fn flaw_mut(&mut self) -> &mut Flaw;

    fn mark_flawed(&mut self, problem: &Problem) {
        self.flaw_mut().get_or_insert_with(|| Arc::new(problem.clone()));
    }
}

fn settle_table<R: Record>(table: &mut Vec<R>, problems: &mut Vec<Problem>) {
    table.par_sort_by(|a, b| a.id().cmp(b.id()));
    table.dedup_by(|later, first| {
        if later.id() != first.id() {
            return false;
        }
        let repeat = format!("{} {:?} is also given at {}", R::KIND, first.id(), first.origin());
        if later == first {
            problems.push(later.origin().warning(format!("{repeat}; remove one")));
        } else {
            let problem =
                later.origin().error(format!("{repeat}, with different values; keep one"));
            first.mark_flawed(&problem);
            problems.push(problem);
        }
        true
    });
}

macro_rules! record {
    ($type:ty, $kind:literal, $unshare:expr) => {
        impl Record for $type {
            const KIND: &str = $kind;
            fn id(&self) -> &Name {
                &self.id
            }
            fn origin(&self) -> &Origin {
                &self.origin
            }
            fn flaw_mut(&mut self) -> &mut Flaw {
                &mut $unshare(self).flaw
            }
        }
    };
}

record!(User, "user", std::convert::identity);
record!(Group, "group", std::convert::identity);
record!(NamedRule, "rule", std::convert::identity);
record!(Arc<Doc>, "doc", Arc::make_mut);
record!(Arc<Chunk>, "chunk", Arc::make_mut);
