//! Trying changes before making them. Source files are never touched.

mod compose;
mod contrast;
mod flip;
pub mod patch;
#[cfg(test)]
mod tests;

pub use compose::{Slot, Verb};
pub use contrast::Contrast;
pub use flip::Flips;

use std::io::{self, Write};
use std::path::Path;

use crate::model::{Doc, Edit, KnowledgeBase, Origin, Principal};
use crate::sources::native::{self, IfExists};
use crate::support::text::markdown;
use crate::support::{Progress, atomic};

/// The ways to take edits away.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Export {
    #[default]
    ToDo,
    Patch,
    KnowledgeBase,
}

impl Export {
    /// `edited` has the edits applied. Nothing that exists is replaced, so no source file can be.
    pub fn write(
        self,
        path: &Path,
        edits: &[Edit],
        [original, edited]: [&KnowledgeBase; 2],
        progress: &Progress,
    ) -> io::Result<()> {
        match self {
            Self::KnowledgeBase => native::write(edited, path, IfExists::Refuse, progress),
            _ if path.exists() => {
                Err(io::Error::other(format!("{} exists; choose another name", path.display())))
            }
            Self::ToDo => atomic::write_file(path, |out| write_to_do(out, edits, original)),
            Self::Patch => patch::write(path, edits),
        }
    }
}

/// The edits as a Markdown checklist, each with the place in `kb`'s files where it is made.
fn write_to_do(out: &mut dyn Write, edits: &[Edit], kb: &KnowledgeBase) -> io::Result<()> {
    writeln!(out, "# Access changes for {}\n", markdown(kb.name.as_deref().unwrap_or("review")))?;
    for edit in edits {
        let origin = place_of(edit, kb).filter(|origin| origin.is_known());
        let place = origin.map(|origin| format!(" ({origin})")).unwrap_or_default();
        writeln!(out, "- [ ] {}", markdown(&(describe(edit, kb) + &place)))?;
    }
    Ok(())
}

fn place_of<'a>(edit: &Edit, kb: &'a KnowledgeBase) -> Option<&'a Origin> {
    let of_user = |user: &str| Some(&kb.user(kb.find_user(user).ok()?).origin);
    match edit {
        Edit::AddMember { group, member } | Edit::RemoveMember { group, member } => {
            let record = kb.groups.iter().find(|it| it.id == *group && !it.members.is_empty());
            match member {
                Principal::User(user) if record.is_none() || is_on_user(kb, user, group) => {
                    of_user(user)
                }
                _ => Some(&record?.origin),
            }
        }
        Edit::SetClearance { user, .. } | Edit::SetActive { user, .. } => of_user(user),
        _ => Some(&doc_of(edit, kb)?.origin),
    }
}

/// The edit in words, with its document's title, since an export's ids say nothing to a person.
pub fn describe(edit: &Edit, kb: &KnowledgeBase) -> String {
    match doc_of(edit, kb).filter(|doc| doc.label() != doc.id) {
        Some(doc) => format!("{edit}: “{}”", doc.label()),
        None => edit.to_string(),
    }
}

fn doc_of<'a>(edit: &Edit, kb: &'a KnowledgeBase) -> Option<&'a Doc> {
    match edit {
        Edit::Grant { doc, .. }
        | Edit::Revoke { doc, .. }
        | Edit::Restrict { doc, .. }
        | Edit::Deny { doc, .. }
        | Edit::LiftDeny { doc, .. }
        | Edit::SetConfidential { doc, .. }
        | Edit::SetEffective { doc, .. }
        | Edit::SetExpires { doc, .. }
        | Edit::SetText { doc, .. }
        | Edit::Delete { item: doc } => Some(kb.doc(kb.doc_by_id(doc)?)),
        _ => None,
    }
}

fn is_on_user(kb: &KnowledgeBase, user: &str, group: &str) -> bool {
    kb.find_user(user).is_ok_and(|user| kb.user(user).groups.iter().any(|own| own == group))
}
