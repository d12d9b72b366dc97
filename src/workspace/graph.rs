//! The graph and queries of what one viewer sees, and a pack's index.

use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use super::{Error, Request};
use crate::model::Severity;
use crate::model::facts::FactLog;
use crate::support::Progress;
use crate::view::facts::{Facts, Graph, QueryError, Table};
use crate::view::{Sight, Snapshot};

/// One viewer's facts, gathered once. That is slow, so only a worker may be the first to ask.
#[derive(Clone)]
pub struct LazyFacts(Sight, Arc<OnceLock<Facts>>);

#[derive(Clone, PartialEq)]
pub struct LayOut {
    pub facts: LazyFacts,
    pub limit: usize,
}

#[derive(Clone, PartialEq)]
pub struct RunQuery {
    pub facts: LazyFacts,
    pub pipeline: String,
    pub limit: usize,
}

pub struct Queried {
    pub table: Table,
    /// Why there may be nothing to list.
    pub slip: Option<String>,
}

/// Gives a pack's facts, unmasked, if they are sound enough to be written as its index.
#[derive(Clone, PartialEq)]
pub struct Compile(pub Snapshot);

impl LazyFacts {
    pub fn of(sight: Sight) -> Self {
        Self(sight, Arc::default())
    }
}

impl PartialEq for LazyFacts {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl Deref for LazyFacts {
    type Target = Facts;

    fn deref(&self) -> &Facts {
        self.1.get_or_init(|| self.0.facts())
    }
}

impl Request for LayOut {
    type Output = Graph;

    fn run(&self, progress: &Progress) -> Result<Graph, Error> {
        progress.begin("Laying out the graph", 0)?;
        Ok(self.facts.graph(self.limit))
    }
}

impl Request for RunQuery {
    /// A pipeline that does not parse is an answer too, with a column to point at.
    type Output = Result<Queried, QueryError>;

    fn run(&self, progress: &Progress) -> Result<Self::Output, Error> {
        progress.begin("Running the query", 0)?;
        Ok(self.facts.query_first(&self.pipeline, self.limit).map(|table| Queried {
            slip: table.columns().is_empty().then(|| self.facts.slip_in(&self.pipeline)).flatten(),
            table,
        }))
    }
}

impl Request for Compile {
    type Output = Arc<FactLog>;

    fn run(&self, _: &Progress) -> Result<Arc<FactLog>, Error> {
        let log = self.0.kb().fact_log.clone().ok_or(Error::NotAPack)?;
        // An index would drop the line in error, and with it the reason to keep things closed.
        let is_sound = self.0.problems().iter().all(|problem| problem.severity != Severity::Error);
        is_sound.then_some(log).ok_or(Error::PackHasErrors)
    }
}
