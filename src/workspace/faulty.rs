//! The viewer's side with a fault switched on.
//!
//! Run [`ViewWithFault`] when the world, the viewer or the fault changes, and keep its
//! [`FaultyView`]. Then:
//!
//! | To show | Use |
//! |---|---|
//! | search results | [`SearchWithFault`], in place of `Search` |
//! | a chat answer | [`AskWithFault`]; [`FindExample`] offers a question that shows the fault |
//! | the graph and queries | `view.graph` as the `Sight`, with `view.bridges` as extra edges |
//! | an opened hit | `view.readable` as the `Sight` |
//! | which hits and nodes leaked | `view.is_leaked(id)` |
//! | outlines in the matrix | [`OpenCells`] |

use super::search::Found;
use super::{Error, Request};
use crate::lab::{Fault, FaultyAnswer, FaultyView, OpenedCells};
use crate::model::UserIx;
use crate::support::Progress;
use crate::view::World;
use crate::view::search::{Options, Query, Retrieval};

#[derive(Clone, PartialEq)]
pub struct ViewWithFault {
    pub world: World,
    pub user: UserIx,
    pub fault: Fault,
    pub retrieval: Retrieval,
}

#[derive(Clone, PartialEq)]
pub struct OpenCells(pub World, pub Fault);

#[derive(Clone, PartialEq)]
pub struct SearchWithFault {
    pub view: FaultyView,
    pub text: String,
    pub options: Options,
    pub is_being_typed: bool,
}

pub struct FoundWithFault {
    pub found: Found,
    /// What was supplied so that the fault could show, as a sentence to put above the results.
    pub earlier: Option<String>,
    /// What the safe system gives. A total, facet, score or suggestion that differs has leaked.
    pub safe: Found,
}

#[derive(Clone, PartialEq)]
pub struct AskWithFault(pub FaultyView, pub String);

#[derive(Clone, PartialEq)]
pub struct FindExample(pub FaultyView);

impl Request for ViewWithFault {
    type Output = FaultyView;

    fn run(&self, progress: &Progress) -> Result<FaultyView, Error> {
        Ok(FaultyView::new(&self.world, self.user, self.fault, progress)?
            .retrieving(&self.retrieval))
    }
}

impl Request for OpenCells {
    type Output = OpenedCells;

    fn run(&self, progress: &Progress) -> Result<OpenedCells, Error> {
        Ok(OpenedCells::of(&self.0, self.1, progress)?)
    }
}

impl Request for SearchWithFault {
    type Output = FoundWithFault;

    fn run(&self, progress: &Progress) -> Result<FoundWithFault, Error> {
        let Self { view, text, options, is_being_typed } = self;
        let mut earlier = None;
        let faulty = |query: &Query| {
            let results;
            (results, earlier) = view.search(query, options, progress)?;
            Ok(results)
        };
        let found = Found::by(
            faulty,
            &view.vocabulary(),
            text,
            &view.retrieval,
            *is_being_typed,
            progress,
        )?;
        let safe = |query: &Query| view.allowed.search(query, options, progress);
        let safe =
            Found::by(safe, &view.allowed, text, &view.retrieval, *is_being_typed, progress)?;
        Ok(FoundWithFault { found, earlier, safe })
    }
}

impl Request for AskWithFault {
    type Output = FaultyAnswer;

    fn run(&self, progress: &Progress) -> Result<FaultyAnswer, Error> {
        self.0.ask(&self.1, progress).map_err(Error::Experiment)
    }
}

impl Request for FindExample {
    type Output = Option<String>;

    fn run(&self, progress: &Progress) -> Result<Option<String>, Error> {
        self.0.example(progress).map_err(Error::Experiment)
    }
}
