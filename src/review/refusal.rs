//! Why a review, a decision or a report is not made.

use std::path::PathBuf;

use jiff::Timestamp;

use crate::model::{Name, time};
use crate::sources::DateError;
use crate::support::text::count;

#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error("there is nothing to review: {} and {}", count(*users, "user"), count(*items, "item"))]
    Empty { users: usize, items: usize },
    #[error("no finding has the id {typed:?}{hint}")]
    UnknownFinding { typed: String, hint: String },
    #[error("no gap has the id {typed:?}{hint}")]
    UnknownGap { typed: String, hint: String },
    #[error("no source or folder is called {0:?}; `exposure` lists them")]
    UnknownPlace(String),
    #[error("{0:?} has no mark to remove")]
    Unmarked(String),
    #[error("a demo has no folder to keep this beside; name a {0} file (--{0} FILE)")]
    NoFolder(&'static str),
    #[error("there are no questions to ask; write one a line")]
    NoQuestions,
    #[error(
        "the sensitivity rule {0:?} has a topic, which takes a model; switch Search to Meaning or Hybrid"
    )]
    TopicWithoutModel(Name),
    #[error("say who accepts it, and why")]
    Unsigned,
    #[error(transparent)]
    Date(#[from] DateError),
    #[error("{until} has passed: now is {}", time::show_now(*now))]
    Passed { until: String, now: Timestamp },
    #[error("end the name {} in .html, .png or .svg", .0.display())]
    UnknownForm(PathBuf),
}
