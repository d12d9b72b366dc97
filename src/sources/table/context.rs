//! What the records of a table share while they are read.

use std::cell::RefCell;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::JsonFile;
use crate::model::{Name, Origin, Problem};

/// What was wrong in the records, and what was left unread.
#[derive(Default)]
pub struct Ledger {
    pub problems: Vec<Problem>,
    /// Fields that nothing read, each with the first place where it stands.
    pub ignored: FxHashMap<Name, Origin>,
}

/// What the records of one batch share.
pub struct Context<'a> {
    pub file: Arc<str>,
    pub whole_names: &'a FxHashSet<Name>,
    /// Set when a record may span lines.
    pub lines: Option<&'a JsonFile>,
    /// The id of the record being read, for messages.
    pub subject: RefCell<Option<Name>>,
    /// Unknown fields already found to be no slip for a list of guarded ones.
    pub harmless: RefCell<FxHashSet<(Name, &'static [&'static str])>>,
    pub ledger: RefCell<Ledger>,
}

impl Ledger {
    pub fn absorb(&mut self, later: Self) {
        self.problems.extend(later.problems);
        for (field, origin) in later.ignored {
            self.ignored.entry(field).or_insert(origin);
        }
    }
}

impl<'a> Context<'a> {
    /// Each batch has its own copy of the file's name, so that threads share no reference count.
    pub fn new(file: &str, whole_names: &'a FxHashSet<Name>, lines: Option<&'a JsonFile>) -> Self {
        let (subject, harmless, ledger) = Default::default();
        Self { file: file.into(), whole_names, lines, subject, harmless, ledger }
    }

    pub fn report(&self, problem: Problem) {
        self.ledger.borrow_mut().problems.push(problem);
    }

    /// `"deny" of "d04"`.
    pub fn describe(&self, field: &str) -> String {
        match &*self.subject.borrow() {
            Some(id) => format!("{field:?} of {id:?}"),
            None => format!("{field:?}"),
        }
    }
}
