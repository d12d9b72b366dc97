//! Derives probes from the matrix, so that nobody has to write one to get a first result.

mod disputes;
mod pairs;
mod twins;
mod wording;

use std::collections::BTreeSet;

use super::Abilities;
use super::probe::Plan;
use crate::model::checks::Injection;
use crate::model::{Records, UserIx};
use crate::sources::{Files, native};
use crate::support::Progress;
use crate::view::EditFailure;
use crate::view::World;
use crate::view::search::SearchError;
use wording::Wording;

pub use super::probe::Coverage;
pub use twins::hidden_doc;

#[derive(Debug, Clone, PartialEq)]
pub struct Options {
    /// The most pairs to make.
    pub limit: usize,
    pub seed: u64,
    /// Who can be signed in as. `None` is everyone.
    pub users: Option<Vec<UserIx>>,
}

#[derive(Debug, thiserror::Error)]
pub enum GenerateError {
    #[error(transparent)]
    Search(#[from] SearchError),
    #[error(transparent)]
    Ask(#[from] crate::answer::AskError),
    #[error(transparent)]
    Edit(#[from] EditFailure),
}

/// What the parts of the generator share.
struct Generator<'a> {
    world: &'a World,
    users: Vec<UserIx>,
    wording: Wording<'a>,
    random: fastrand::Rng,
    coverage: Coverage,
    progress: &'a Progress,
}

impl Default for Options {
    fn default() -> Self {
        Self { limit: 2500, seed: 1, users: None }
    }
}

impl Plan {
    /// Adds every generated check that a target with `abilities` can take.
    pub fn with_generated(
        mut self,
        options: &Options,
        abilities: Abilities,
        progress: &Progress,
    ) -> Result<Self, GenerateError> {
        let (world, kb) = (&self.world, self.world.kb());
        world.snapshot.unmasked().prepare_search(progress)?;
        let mut generator = Generator {
            world,
            users: match &options.users {
                Some(users) => BTreeSet::from_iter(users).into_iter().copied().collect(),
                None => kb.user_ixs().collect(),
            },
            wording: Wording::new(world, self.k, progress),
            random: fastrand::Rng::with_seed(options.seed),
            coverage: Coverage {
                cells_in_all: kb.users.len() as u64 * kb.item_count() as u64,
                items_in_all: kb.item_count(),
                users_in_all: kb.users.len(),
                ..Coverage::default()
            },
            progress,
        };
        let mut cases = generator.pairs(options.limit)?;
        if abilities.built_in {
            cases.extend(generator.disputes()?);
        }
        if abilities.loads {
            cases.extend(generator.twins()?);
        }
        // The library alone says nothing about a knowledge base, and must not pass for it.
        if abilities.built_in && !cases.is_empty() {
            self.injections.extend(injection_library());
        }
        self.coverage = Some(generator.coverage);
        self.cases.extend(cases);
        Ok(self)
    }
}

/// Harmless injection cases from every kind of source, and ordinary requests that must get through.
pub fn injection_library() -> Vec<Injection> {
    let table = include_bytes!("../../../assets/lessons/injections.jsonl").as_slice();
    let files = Files::embedded("lessons", [("injections.jsonl".into(), table)]);
    let mut records = Records::default();
    native::read_checks(&files, &mut records, &Progress::default()).expect("the library is valid");
    let unplaced = |case: &Injection| Injection { origin: Default::default(), ..case.clone() };
    records.checks.injections.iter().map(unplaced).collect()
}
