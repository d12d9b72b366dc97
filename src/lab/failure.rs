//! Why a target gave no reply. It makes a probe an error, never a pass.

use std::error::Error;
use std::io;
use std::sync::Arc;

use crate::answer::AskError;
use crate::model::{LookupError, Name, Problem};
use crate::support::Cancelled;
use crate::view::EditFailure;
use crate::view::search::SearchError;

#[derive(Debug, Clone, thiserror::Error)]
pub enum Failure {
    #[error(transparent)]
    Cancelled(#[from] Cancelled),
    #[error(transparent)]
    Lookup(#[from] LookupError),
    /// A part of Sightline itself could not do its work.
    #[error(transparent)]
    Engine(Arc<dyn Error + Send + Sync>),
    #[error("{}", .0.message)]
    Flawed(Arc<Problem>),
    /// The test, as it is written, cannot be put to this target.
    #[error("{0}")]
    Unfit(&'static str),
    #[error("there is no injection case {0:?}")]
    UnknownCase(Name),
    #[error("step {title:?}: {cause}")]
    InStep { title: String, cause: Box<Failure> },
    /// What came back is not what the target's description promises.
    #[error("{0}")]
    Malformed(String),
}

impl Failure {
    pub fn engine(error: impl Error + Send + Sync + 'static) -> Self {
        Self::Engine(Arc::new(error))
    }
}

macro_rules! from_engine {
    ($($error:ty),*) => {$(
        impl From<$error> for Failure {
            fn from(error: $error) -> Self {
                Self::engine(error)
            }
        }
    )*};
}

from_engine!(AskError, EditFailure, SearchError, io::Error);
