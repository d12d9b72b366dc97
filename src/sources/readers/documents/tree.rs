//! The documents and folders, and what is said about them.

use std::sync::Arc;

use indexmap::IndexMap;

use crate::model::{Doc, Name, Problem};
use crate::sources::native;
use crate::sources::table::Record;

/// Files and folders by path.
pub type Tree = IndexMap<Name, Doc>;

/// What front matter or a row of the table says, in the fields of the native format.
pub fn described(record: &Record) -> Doc {
    let mut doc = Doc { origin: record.origin(), access: native::access(record), ..Doc::default() };
    doc.content.title = record.label("title");
    doc.content.owner = record.name("owner");
    native::further_access(record, &mut doc.access);
    doc.flaw = record.finish(&[
        "allow",
        "deny",
        "rule",
        "inherit",
        "confidential",
        "effective",
        "expires",
    ]);
    doc
}

pub fn mark_folder_flawed(folder: &str, problem: &Problem, tree: &mut Tree) {
    let flaw = Arc::new(problem.clone());
    for doc in tree.values_mut().filter(|doc| doc.id.starts_with(folder)) {
        doc.flaw.get_or_insert_with(|| flaw.clone());
    }
}

/// The folder, with its closing `/`, and the file's own name.
pub fn split(path: &str) -> (&str, &str) {
    path.split_at(path.rfind('/').map_or(0, |at| at + 1))
}
