//! The tables of a knowledge base, as a reader fills them.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use jiff::Timestamp;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::assistant::Guidance;
use super::checks::Checks;
use super::facts::FactLog;
use super::import::ImportReport;
use super::rulebook::FocusedRulebook;
use super::scenario::Scenario;
use super::{
    Assumption, Chunk, ChunkChecks, Doc, Flaw, Gap, Group, Harmless, ItemTable, Name, NamedRule,
    Origin, Problem, SharedList, User,
};
use crate::support::packed::as_json;

pub type Focused = FocusedRulebook<Records>;

/// Records may come in any order and may repeat: [`super::KnowledgeBase::new`] settles them.
///
/// Tables are shared, so that a copy made for an edit is cheap.
///
/// A store holds every field. Those that are skipped here are seen to in `view::store`.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Records {
    pub name: Option<Name>,
    pub today: Option<Timestamp>,
    /// The files and folders that were opened, which no output may replace.
    #[serde(skip)]
    pub read_from: Vec<PathBuf>,
    pub users: SharedList<User>,
    pub groups: SharedList<Group>,
    /// Set when a record of the groups table could not be read at all, not even its id.
    pub lost_group: Flaw,
    pub rules: Vec<NamedRule>,
    #[serde(skip)]
    pub docs: ItemTable<Doc>,
    /// Without a docs table, a chunk answers to its own checks alone.
    pub no_docs_table: bool,
    #[serde(skip)]
    pub chunks: ItemTable<Chunk>,
    /// Document id to its published revision.
    pub published: Arc<BTreeMap<Name, Name>>,
    pub chunk_checks: ChunkChecks,
    pub checks: Arc<Checks>,
    pub scenarios: Arc<Vec<Scenario>>,
    pub guidance: Arc<Guidance>,
    /// Facts that the source states, besides those that follow from each item.
    #[serde(skip)]
    pub fact_log: Option<Arc<FactLog>>,
    /// Words for how to let a person see an item, if the source has a way of its own.
    #[serde(skip)]
    pub how_to_grant: Option<fn(item: &str, person: &str) -> String>,
    #[serde(skip)]
    pub import: Option<Arc<ImportReport>>,
    /// Set where the rules come from a policy.
    #[serde(skip)]
    pub policy: Option<Focused>,
    pub problems: Vec<Problem>,
    /// Those that the readers recorded. `Policy::gaps` has these and the rest.
    #[serde(with = "as_json")]
    pub gaps: Vec<Gap>,
    #[serde(with = "as_json")]
    pub assumptions: Vec<Assumption>,
    /// What was left unread because it cannot bear on access.
    pub harmless: Vec<Harmless>,
}

impl Records {
    /// Sorts every table by id and leaves one record an id. Records that disagree are flawed.
    pub(super) fn settle(&mut self) {
        settle_table(&mut self.users, &mut self.problems);
        settle_table(&mut self.groups, &mut self.problems);
        settle_table(&mut self.rules, &mut self.problems);
        settle_table(self.docs.to_mut(), &mut self.problems);
        settle_table(self.chunks.to_mut(), &mut self.problems);
        self.chunks.retain(|chunk| {
            let Some(at) = self.docs.position_of(&chunk.id, |doc| &doc.id) else {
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
            let position = |id: &Name| self.docs.position_of(id, |doc| &doc.id);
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
