//! Places in the input, and what is wrong there.

use std::cell::RefCell;
use std::fmt;
use std::sync::Arc;

use serde::ser::SerializeStruct;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::Name;
use crate::support::versioned::FileError;

/// Where something was read.
///
/// The place is no part of a record's meaning, so all origins compare equal.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Origin {
    /// Relative to what was opened. `None` for something made in memory, such as an edit.
    #[serde(deserialize_with = "shared_name")]
    pub file: Option<Arc<str>>,
    /// Counted from 1. `None` when it concerns the whole file.
    pub line: Option<u32>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
}

/// Something to put right in the input. The message names the cause and the remedy.
#[derive(Debug, Clone, Deserialize, thiserror::Error)]
pub struct Problem {
    pub severity: Severity,
    pub message: String,
    pub origin: Origin,
}

/// Marks a record as in error: whatever rests on it is unresolved. Holds the first cause.
pub type Flaw = Option<Arc<Problem>>;

impl Origin {
    pub fn new(file: &Arc<str>, line: u32) -> Self {
        Self { file: Some(file.clone()), line: Some(line) }
    }

    pub fn whole(file: impl Into<Arc<str>>) -> Self {
        Self { file: Some(file.into()), line: None }
    }

    pub fn is_known(&self) -> bool {
        self.file.is_some()
    }

    /// This place if it is known, else `fallback`.
    pub fn or<'a>(&'a self, fallback: &'a Self) -> &'a Self {
        if self.is_known() { self } else { fallback }
    }

    /// For sorting and telling places apart.
    pub fn place(&self) -> (Option<&str>, Option<u32>) {
        (self.file.as_deref(), self.line)
    }

    pub fn error(&self, message: impl Into<String>) -> Problem {
        Problem { severity: Severity::Error, message: message.into(), origin: self.clone() }
    }

    pub fn warning(&self, message: impl Into<String>) -> Problem {
        Problem { severity: Severity::Warning, ..self.error(message) }
    }
}

impl PartialEq for Origin {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.place() {
            (Some(file), Some(line)) => write!(f, "{file}:{line}"),
            (Some(file), None) => f.write_str(file),
            (None, _) => Ok(()),
        }
    }
}

/// JSON has the place among the other fields. `flatten` would do that, but a store cannot hold it.
impl Serialize for Problem {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self { severity, message, origin: Origin { file, line } } = self;
        let mut fields = serializer.serialize_struct("Problem", 4)?;
        fields.serialize_field("severity", severity)?;
        fields.serialize_field("message", message)?;
        fields.serialize_field("file", file)?;
        fields.serialize_field("line", line)?;
        fields.end()
    }
}

/// A million records that are read in a row name the same file, and share one copy of its name.
fn shared_name<'de, D: Deserializer<'de>>(input: D) -> Result<Option<Arc<str>>, D::Error> {
    thread_local!(static LAST: RefCell<Arc<str>> = RefCell::default());
    let share = |name: Name| {
        LAST.with_borrow_mut(|last| {
            if **last != *name {
                *last = name.as_str().into();
            }
            last.clone()
        })
    };
    Ok(Option::<Name>::deserialize(input)?.map(share))
}

impl PartialEq for Problem {
    fn eq(&self, other: &Self) -> bool {
        self.severity == other.severity && self.message == other.message
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.origin.is_known() {
            write!(f, "{}: ", self.origin)?;
        }
        f.write_str(&self.message)
    }
}

impl From<FileError> for Problem {
    fn from(FileError { path, cause }: FileError) -> Self {
        Origin { line: cause.line(), ..Origin::whole(path.display().to_string()) }
            .error(cause.to_string())
    }
}

impl Severity {
    pub fn name(self) -> &'static str {
        match self {
            Self::Error => "error",
            Self::Warning => "warning",
        }
    }
}
