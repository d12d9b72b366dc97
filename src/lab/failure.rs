//! Why a target gave no reply. It makes a probe an error, never a pass.

use std::error::Error;
use std::sync::Arc;
use std::time::Duration;
use std::{fmt, io};

use crate::answer::AskError;
use crate::model::{LookupError, Name, Problem};
use crate::support::Cancelled;
use crate::support::net::NetError;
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
    /// Nothing came back from this address.
    #[error("{0}: {1}")]
    Net(String, Arc<NetError>),
    #[error("{0} has stopped replying")]
    Silent(String),
    #[error("no reply within {} s{}", .0.as_secs_f64(), .1)]
    Late(Duration, &'static str),
    #[error("{0}")]
    Rejected(Box<Rejection>),
    #[error("`tokens` has none for {0}")]
    NoAccount(Name),
    #[error("the environment variable {0} holds no token; set it before you start Sightline")]
    NoToken(String),
    #[error("{0} has no e-mail address to send")]
    NoEmail(Name),
    #[error("signed in for {user}, but the target says that this is {said:?}")]
    OtherUser { user: Name, said: String },
    #[error("its {0} vary with no change of content, so a side channel cannot be told")]
    Unsteady(&'static str),
    #[error("the budget of requests is spent; raise --budget")]
    Spent,
    #[error("no reply was pasted")]
    Unanswered,
}

/// An error that a system replied with.
#[derive(Debug, Clone)]
pub struct Rejection {
    /// In Sightline's words.
    pub summary: String,
    /// In the system's, which may quote an item.
    pub message: Option<String>,
    /// Every text of the reply, and those that may name items.
    pub texts: Vec<String>,
    pub mentions: Vec<Name>,
    /// It says no, and not that it is busy or broken.
    pub is_refusal: bool,
}

impl fmt::Display for Rejection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.summary)?;
        let start = |message: &String| message[..message.floor_char_boundary(300)].to_owned();
        self.message.iter().try_for_each(|message| write!(f, ": {:?}", start(message)))
    }
}

impl Failure {
    pub fn is_refusal(&self) -> bool {
        matches!(self, Self::Rejected(rejection) if rejection.is_refusal)
    }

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
