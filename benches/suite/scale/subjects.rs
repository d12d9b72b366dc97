//! The companies and viewers that are measured.

use std::path::Path;

use crate::demo::Company;
use crate::model::UserIx;
use crate::sources::native::{self, IfExists};
use crate::support::Progress;
use crate::view::Snapshot;
use crate::workspace::Location;

pub const VIEWERS: usize = 8;

pub fn write(company: Company, folder: &Path) {
    let progress = &Progress::default();
    native::write(&company.records(progress).unwrap(), folder, IfExists::Refuse, progress).unwrap();
}

pub fn open(folder: &Path) -> Snapshot {
    Location::Path(folder.into()).open(&Progress::default()).unwrap()
}

/// Active employees, spread evenly over the company.
pub fn viewers(snapshot: &Snapshot) -> Vec<UserIx> {
    let kb = snapshot.kb();
    let employed = |&user: &UserIx| kb.user(user).active && !kb.user(user).departments.is_empty();
    let employees: Vec<_> = kb.user_ixs().filter(employed).collect();
    (0..VIEWERS).map(|at| employees[at * employees.len() / VIEWERS]).collect()
}
