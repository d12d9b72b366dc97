//! Why a request has no output.

use std::io;
use std::path::PathBuf;

use crate::answer::AskError;
use crate::embedding::EmbedError;
use crate::lab::Failure;
use crate::lab::generate::GenerateError;
use crate::lab::lesson::CourseError;
use crate::lab::outside::{JournalError, SpecError};
use crate::lab::pin::PinError;
use crate::lab::probe::PlanError;
use crate::model::import::ImportRefusal;
use crate::model::{EditError, FocusError, LookupError, Problem};
use crate::sources::ReadError;
use crate::sources::fetch::FetchError;
use crate::support::Cancelled;
use crate::support::versioned::FileError;
use crate::view::EditFailure;
use crate::view::search::SearchError;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Cancelled(#[from] Cancelled),
    #[error(transparent)]
    Input(#[from] Problem),
    #[error(transparent)]
    Import(#[from] ImportRefusal),
    #[error(transparent)]
    Fetch(FetchError),
    #[error(transparent)]
    Lookup(#[from] LookupError),
    #[error(transparent)]
    Search(SearchError),
    #[error(
        "--mode chooses how the built-in pipeline searches, and your system has its own way; leave it out"
    )]
    ModeForOutside,
    #[error("this is not a Vyasa pack; give a folder that holds kg.schema or kg.nodes")]
    NotAPack,
    #[error("this knowledge base has no action {0:?}; give read or write")]
    UnknownAction(String),
    #[error("on this command, --action is for a policy in OpenFGA, SpiceDB or Cedar")]
    OnlyReading,
    #[error(transparent)]
    Focus(#[from] FocusError),
    #[error("the pack has errors, so no index is written")]
    PackHasErrors,
    #[error(transparent)]
    Edit(#[from] EditError),
    #[error(transparent)]
    Review(#[from] crate::review::Refusal),
    #[error("the matrix has {} cells; use --summary or --format pairs, or add --force", crate::support::text::thousands(*.0))]
    TooManyCells(u64),
    #[error("{} is among the files being read, so it is not written over; choose another name or folder", .0.display())]
    OverInput(PathBuf),
    #[error(transparent)]
    Store(#[from] crate::support::packed::StoreError),
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error(transparent)]
    Ask(#[from] AskError),
    #[error(transparent)]
    Plan(#[from] PlanError),
    #[error(transparent)]
    Probes(#[from] GenerateError),
    #[error(transparent)]
    Target(#[from] SpecError),
    #[error(transparent)]
    Journal(#[from] JournalError),
    #[error(transparent)]
    Pin(#[from] PinError),
    #[error(transparent)]
    Course(#[from] CourseError),
    #[error(transparent)]
    Experiment(Failure),
}

impl From<ReadError> for Error {
    fn from(error: ReadError) -> Self {
        match error {
            ReadError::Unreadable(problem) => problem.into(),
            ReadError::Cancelled(cancelled) => cancelled.into(),
        }
    }
}

impl From<FetchError> for Error {
    fn from(error: FetchError) -> Self {
        match error {
            FetchError::Cancelled(cancelled) => cancelled.into(),
            error => Self::Fetch(error),
        }
    }
}

impl From<SearchError> for Error {
    fn from(error: SearchError) -> Self {
        match error {
            SearchError::Cancelled(cancelled) => cancelled.into(),
            error => Self::Search(error),
        }
    }
}

impl From<EmbedError> for Error {
    fn from(error: EmbedError) -> Self {
        SearchError::from(error).into()
    }
}

impl From<EditFailure> for Error {
    fn from(failure: EditFailure) -> Self {
        match failure {
            EditFailure::Refused(refusal) => refusal.into(),
            EditFailure::Cancelled(cancelled) => cancelled.into(),
        }
    }
}

impl From<FileError> for Error {
    fn from(error: FileError) -> Self {
        Self::Input(error.into())
    }
}
