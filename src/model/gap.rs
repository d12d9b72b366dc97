//! What a knowledge base leaves unread, missing or assumed.
//!
//! A reader pushes a [`Gap`] onto `Records::gaps` and an [`Assumption`] onto
//! `Records::assumptions`. It need not record one for a record in error, a `Rule::Unknown` or an
//! incomplete group: compiling the rules makes a gap of each of those.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Name, Origin, Problem};
use crate::support::hash;
use crate::support::text::some_of;

/// Something unread or missing that could change a cell or hide an item.
///
/// ```text
/// records.gaps.push(
///     Gap::new(&origin, "page 2", "the list stops after page 1", "Save the next page.")
///         .touching(Touches::Items(ids)),
/// );
/// ```
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Gap {
    /// `gap-3fa1c09b27de`: the same for as long as the cause is, wherever its line moves.
    pub id: Name,
    /// Reads after its place, like a problem: "the sheet "Denied" was not read".
    pub message: String,
    /// A sentence that says what closes it.
    pub remedy: String,
    #[serde(flatten)]
    pub origin: Origin,
    pub touches: Touches,
    pub kind: GapKind,
    /// The reason that someone gave to `accept`. An accepted gap changes no cell and fails nothing.
    pub accepted: Option<Name>,
}

/// Which questions a gap leaves in doubt. It changes no cell by itself: where certain cells could
/// change, the reader also makes them unresolved, with a flaw, an unknown rule or an incomplete group.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Touches {
    #[default]
    Anything,
    /// These items or containers, and whatever lies in them, by their ids in the finished records.
    Items(Vec<Name>),
    /// These users, by their ids in the finished records.
    Users(Vec<Name>),
    /// Only cells that are unresolved.
    UnresolvedCells,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum GapKind {
    #[default]
    Missing,
    /// A whole file of permissions or people could not be read, so `import --force` replaces nothing.
    UnreadAccessFile,
    /// Items may be absent. It changes no cell of those that are here.
    UnlistedItems,
    /// The user wrote that it is not known. `check` lists it and does not fail on it.
    Declared,
}

/// Something taken to be so, which the input does not say. It is shown, and fails nothing.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Assumption {
    pub id: Name,
    pub message: String,
    #[serde(flatten)]
    pub origin: Origin,
}

/// A file, sheet or column that was not read, and why that is safe.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Harmless {
    /// `README.md`, or `docs.csv#author` for a part of a file.
    pub what: Name,
    pub reason: Name,
}

const ID_DIGITS: usize = 12;

impl Gap {
    pub const ID_PREFIX: &str = "gap-";

    /// A gap that could touch anything. Its id comes from the file's name and from `subject`, which
    /// tells it from the file's other gaps and holds no count or line: `column status`.
    /// Gaps with the same id are listed once.
    pub fn new(
        origin: &Origin,
        subject: &str,
        message: impl Into<String>,
        remedy: impl Into<String>,
    ) -> Self {
        Self {
            id: stable_id(Self::ID_PREFIX, origin, subject),
            message: message.into(),
            remedy: remedy.into(),
            origin: origin.clone(),
            touches: Touches::Anything,
            kind: GapKind::Missing,
            accepted: None,
        }
    }

    /// The gap that an error leaves. Recording it, changed or not, stands in for the one that
    /// compiling would make of the same error.
    pub fn of_error(problem: &Problem) -> Self {
        let remedy = "Correct it as the message says, and open the files again.";
        Self::new(&problem.origin, &problem.message, &problem.message, remedy)
    }

    pub fn touching(self, touches: Touches) -> Self {
        Self { touches, ..self }
    }

    pub fn of_kind(self, kind: GapKind) -> Self {
        Self { kind, ..self }
    }

    /// Nobody has accepted it.
    pub fn is_open(&self) -> bool {
        self.accepted.is_none()
    }

    pub fn fails_check(&self) -> bool {
        self.is_open() && self.kind != GapKind::Declared
    }
}

/// Its place, and its message.
impl fmt::Display for Gap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.origin.error(&self.message).fmt(f)
    }
}

impl Touches {
    /// "anything", "the items d1, d2 and 40 more".
    pub fn describe(&self) -> String {
        let named = |noun: &str, ids: &[Name]| {
            format!("the {noun}{} {}", if ids.len() == 1 { "" } else { "s" }, some_of(ids, 4))
        };
        match self {
            Self::Anything => "anything".into(),
            Self::Items(ids) => named("item", ids),
            Self::Users(ids) => named("user", ids),
            Self::UnresolvedCells => "the cells that it leaves unresolved".into(),
        }
    }

    /// How many users and how many items it names.
    pub fn size(&self) -> (usize, usize) {
        match self {
            Self::Users(ids) => (ids.len(), 0),
            Self::Items(ids) => (0, ids.len()),
            Self::Anything | Self::UnresolvedCells => (0, 0),
        }
    }

    /// Widens this to what either touches.
    pub fn absorb(&mut self, other: Self) {
        match (&mut *self, other) {
            (Self::Items(ids), Self::Items(more)) | (Self::Users(ids), Self::Users(more)) => {
                ids.extend(more);
            }
            (Self::UnresolvedCells, Self::UnresolvedCells) => {}
            _ => *self = Self::Anything,
        }
    }
}

impl Assumption {
    /// `origin` may be `Origin::default()`.
    pub fn new(origin: &Origin, message: impl Into<String>) -> Self {
        let message = message.into();
        Self { id: stable_id("assumption-", origin, &message), message, origin: origin.clone() }
    }
}

fn stable_id(prefix: &str, origin: &Origin, subject: &str) -> Name {
    let file = origin.file.as_deref().unwrap_or_default();
    format!("{prefix}{}", hash::short(format!("{file}\0{subject}"), ID_DIGITS)).into()
}
