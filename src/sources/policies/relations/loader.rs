//! Gathers a store's tuples and assertions as its files are read.

use std::path::PathBuf;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::assertions::{Expectation, StoreAssertion};
use super::book::RelationBook;
use super::model::{Dialect, ModelDraft};
use super::store::{LineIx, Tuple, TupleError, TupleStore, TupleText};
use crate::model::rulebook::RequestContext;
use crate::model::{Assumption, Name, Origin, Problem};
use crate::sources::policies::shelf::PolicyRead;
use crate::support::text::count;

/// A stale export may hold a million tuples that the model no longer allows.
const MOST_TOLD: usize = 50;

pub struct StoreLoader {
    pub store: TupleStore,
    pub problems: Vec<Problem>,
    tuples: Vec<Tuple>,
    assertions: Vec<StoreAssertion>,
    /// How often each id of an assertion has been given.
    ids: FxHashMap<String, usize>,
    invalid: usize,
}

impl StoreLoader {
    pub fn new(draft: ModelDraft, dialect: Dialect) -> Result<Self, Problem> {
        let mut problems = Vec::new();
        let store = TupleStore::new(draft.finish(dialect, &mut problems)?);
        let (tuples, assertions, ids) = Default::default();
        Ok(Self { store, problems, tuples, assertions, ids, invalid: 0 })
    }

    /// A tuple that the model does not allow counts for nothing, as in the engines, and is a gap.
    pub fn add(&mut self, text: TupleText, place: LineIx) {
        let (object, relation, subject) = (text.object, text.relation, text.subject);
        match self.store.tuple(text, place) {
            Ok(tuple) => self.tuples.push(tuple),
            Err(error) => {
                if let TupleError::NotAllowed { doubted, .. } = &error {
                    self.tuples.extend(doubted);
                }
                self.invalid += 1;
                if self.invalid <= MOST_TOLD {
                    let message = format!("{object}#{relation}@{subject} is not valid: {error}");
                    self.problems.push(self.store.origin(place).error(message));
                }
            }
        }
    }

    pub fn assert(
        &mut self,
        (id, origin): (String, Origin),
        (tuples, context): (Arc<[Tuple]>, RequestContext),
        expectation: Result<Expectation, impl ToString>,
    ) {
        let times = self.ids.entry(id.clone()).and_modify(|it| *it += 1).or_insert(1);
        let id: Name = if *times == 1 { id.into() } else { format!("{id} ({times})").into() };
        let expectation = expectation.unwrap_or_else(|why| Expectation::Broken(why.to_string()));
        self.assertions.push(StoreAssertion { id, origin, tuples, context, expectation });
    }

    /// `assertions_file` is where a new assertion goes.
    pub fn finish(mut self, assertions_file: Option<PathBuf>) -> PolicyRead {
        if let untold @ 1.. = self.invalid.saturating_sub(MOST_TOLD) {
            let more = count(untold, &format!("more {}", self.store.model.dialect.tuple()));
            self.problems.push(Origin::default().error(format!("the model does not allow {more}")));
        }
        self.store.fill(self.tuples);
        let message =
            "The tuples of a test count for its own assertions, and are not in the matrix.";
        let scoped = self.assertions.iter().find(|it| !it.tuples.is_empty());
        let assumptions =
            scoped.map(|it| Assumption::new(&it.origin, message)).into_iter().collect();
        let rulebook = Arc::new(RelationBook::new(self.store, self.assertions, assertions_file));
        PolicyRead { rulebook, problems: self.problems, assumptions }
    }
}
