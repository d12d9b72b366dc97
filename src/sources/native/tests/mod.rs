pub mod forms;
mod gaps;
mod mistakes;
mod twins;
mod writing;

use crate::model::{KnowledgeBase, Severity};
use crate::sources::{self, Files, ReadError};
use crate::support::Progress;

const USERS: (&str, &str) = ("users.jsonl", r#"{"id": "ana"}"#);
const DOCS: (&str, &str) = ("docs.jsonl", "");

fn try_read(files: &[(&str, impl AsRef<[u8]>)]) -> Result<KnowledgeBase, ReadError> {
    sources::read(&Files::in_memory(files), &Progress::default()).map(KnowledgeBase::new)
}

fn read(files: &[(&str, &str)]) -> KnowledgeBase {
    try_read(files).unwrap()
}

fn problems(kb: &KnowledgeBase, severity: Severity) -> Vec<String> {
    let wanted = kb.problems.iter().filter(|problem| problem.severity == severity);
    wanted.map(ToString::to_string).collect()
}
