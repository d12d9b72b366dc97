//! What an import recognised, skipped, assumed and still has to ask.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Serialize;

use super::{Gap, Name, User};
use crate::support::text::{count, some_of};

#[derive(Debug, Clone, Default, Serialize)]
pub struct ImportReport {
    pub people: usize,
    pub items: usize,
    pub sources: Vec<SourceReport>,
    pub skipped: Vec<Skipped>,
    pub questions: Vec<Question>,
    pub unmatched: Vec<Unmatched>,
    /// The choices in effect.
    #[serde(skip)]
    pub mapping: Mapping,
}

#[derive(Debug, Clone, Default, Serialize)]
pub struct SourceReport {
    pub id: Name,
    pub title: Name,
    /// How many files of each kind were read.
    pub recognised: BTreeMap<&'static str, usize>,
    pub accounts: usize,
    pub groups: usize,
    pub items: usize,
    /// Items whose readers rest, at least in part, on something that the export lacks.
    pub unknown_items: usize,
    #[serde(rename = "gaps")]
    pub omissions: Vec<Omission>,
    pub assumptions: Vec<String>,
}

/// Something that the export lacks, and the requests that would supply it.
#[derive(Debug, Clone, Serialize)]
pub struct Omission {
    pub missing: String,
    pub fetch: Vec<String>,
}

#[derive(Debug, Clone, Serialize)]
pub struct Skipped {
    pub file: Name,
    pub why: String,
    /// It could not be read, as opposed to being of no use.
    pub failed: bool,
}

/// A choice that a reader needs from the user.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct Question {
    /// Starts with the source's id: `qdrant.acl`.
    pub key: String,
    pub prompt: String,
    pub form: Form,
    /// Best first.
    pub suggestions: Vec<Suggestion>,
    /// Used, and shown, until the user answers. Without one an import waits for the answer.
    pub default: Option<String>,
    pub answer: Option<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Form {
    /// One of the suggestions.
    #[default]
    OneOf,
    /// Any one line.
    Line,
    /// Any text, such as a query.
    Text,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Suggestion {
    pub value: String,
    /// What it means, or why it is offered.
    pub note: String,
}

/// An account that may belong to someone who has another row.
#[derive(Debug, Clone, Serialize)]
pub struct Unmatched {
    /// `slack:U024`, as the mapping file names it.
    pub account: String,
    pub source: Name,
    pub name: Option<Name>,
    pub suggestions: Vec<Suggestion>,
}

/// The user's choices, which carry over to the next export.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Mapping {
    /// `source:account` to an address or another `source:account`. `None` keeps it apart.
    pub accounts: BTreeMap<String, Option<String>>,
    /// By [`Question::key`].
    pub choices: BTreeMap<String, String>,
}

/// Why an import is not carried out.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum ImportRefusal {
    #[error("give one database address at a time")]
    TwoServers,
    #[error("no source has the account {0:?}; write it as the report does, such as slack:U024")]
    UnknownAccount(String),
    #[error("nothing is written while a choice is open: {}", some_of(.0, 8))]
    OpenChoices(Vec<String>),
    #[error("there are no people and no items to import")]
    Empty,
    #[error(
        "nothing is replaced, because a file of permissions or people was not read: {0}; mend it, or accept the gap"
    )]
    UnreadAccessFile(String),
    #[error("{} is being imported, so it is not written over; choose another folder", .0.display())]
    OverSource(PathBuf),
}

impl ImportReport {
    pub fn open_questions(&self) -> impl Iterator<Item = &Question> {
        self.questions.iter().filter(|question| question.in_effect().is_none())
    }
}

impl SourceReport {
    /// "31% of Google Drive items have unknown permissions". Never rounds to 0% or 100%.
    /// Any of `gaps` may bear on an item that seems known.
    pub fn coverage(&self, gaps: &[Gap]) -> String {
        let title = &self.title;
        match (self.unknown_items, self.items) {
            (_, 0) => format!("{title} gives people and groups, and no items"),
            (0, _) if !gaps.is_empty() || !self.omissions.is_empty() => {
                format!("Each {title} item has permissions, but a gap could change them")
            }
            (0, _) => format!("Every {title} item has known permissions"),
            (unknown, all) if unknown == all => format!("No {title} item has known permissions"),
            (unknown, all) => {
                let percent = ((unknown * 100 + all / 2) / all).clamp(1, 99);
                format!("{percent}% of {title} items have unknown permissions")
            }
        }
    }

    /// "12 items, 9 accounts, 3 groups".
    pub fn contents(&self) -> String {
        [count(self.items, "item"), count(self.accounts, "account"), count(self.groups, "group")]
            .join(", ")
    }
}

impl Omission {
    /// What is missing, as a sentence starts.
    pub fn heading(&self) -> String {
        let mut letters = self.missing.chars();
        letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
    }
}

impl Question {
    pub fn new(key: impl Into<String>, prompt: impl Into<String>, form: Form) -> Self {
        Self { key: key.into(), prompt: prompt.into(), form, ..Self::default() }
    }

    pub fn suggest(mut self, value: impl Into<String>, note: impl Into<String>) -> Self {
        self.suggestions.push(Suggestion { value: value.into(), note: note.into() });
        self
    }

    pub fn or_default(self, value: impl Into<String>) -> Self {
        Self { default: Some(value.into()), ..self }
    }

    pub fn in_effect(&self) -> Option<&str> {
        self.answer.as_deref().or(self.default.as_deref())
    }
}

impl Mapping {
    /// How to name an imported person as the target of a join: by address, else `source:account`.
    pub fn name_for(user: &User) -> String {
        let account = || user.aliases.iter().find(|alias| alias.contains(':'));
        user.email.as_ref().or_else(account).unwrap_or(&user.id).to_string()
    }

    /// Adds the choices of `newer`, which win.
    pub fn overlay(&mut self, newer: Self) {
        self.accounts.extend(newer.accounts);
        self.choices.extend(newer.choices);
    }
}
