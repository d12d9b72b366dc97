//! Places in the input, and what is wrong there.

use std::fmt;
use std::sync::Arc;

use serde::Serialize;

use crate::support::versioned::FileError;

/// Where something was read.
///
/// The place is no part of a record's meaning, so all origins compare equal.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Origin {
    /// Relative to what was opened. `None` for something made in memory, such as an edit.
    pub file: Option<Arc<str>>,
    /// Counted from 1. `None` when it concerns the whole file.
    pub line: Option<u32>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
}

/// Something to put right in the input. The message names the cause and the remedy.
#[derive(Debug, Clone, Serialize, thiserror::Error)]
pub struct Problem {
    pub severity: Severity,
    pub message: String,
    #[serde(flatten)]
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
