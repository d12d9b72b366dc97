//! Derives probes from the matrix, so that nobody has to write one to get a first result.

mod disputes;
mod follow_ups;
mod pairs;
mod questions;
mod twins;
mod wording;

use std::collections::BTreeSet;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::Abilities;
use super::probe::{Plan, SignIns};
use crate::model::checks::Injection;
use crate::model::{ItemIx, Records, UserIx};
use crate::sources::{Files, native};
use crate::support::{Cancelled, Progress};
use crate::view::EditFailure;
use crate::view::World;
use crate::view::search::SearchError;
use questions::Questions;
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
    /// The items to ask for. `None` is all.
    pub items: Option<Vec<ItemIx>>,
    /// For a run that may stop early: these items come first, and each before any comes twice.
    pub first: Option<Vec<ItemIx>>,
}

#[derive(Debug, thiserror::Error)]
pub enum GenerateError {
    #[error(transparent)]
    Search(#[from] SearchError),
    #[error(transparent)]
    Ask(#[from] crate::answer::AskError),
    #[error(transparent)]
    Edit(#[from] EditFailure),
    #[error(transparent)]
    Cancelled(#[from] Cancelled),
}

/// What the parts of the generator share.
struct Generator<'a> {
    world: &'a World,
    users: Vec<UserIx>,
    wording: Wording<'a>,
    /// For an outside system. The built-in search is asked in key words.
    questions: Option<Questions<'a>>,
    options: &'a Options,
    random: fastrand::Rng,
    coverage: Coverage,
    progress: &'a Progress,
}

impl Default for Options {
    fn default() -> Self {
        Self { limit: 2500, seed: 1, users: None, items: None, first: None }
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
        let examiner = self.examiner.clone();
        world.snapshot.unmasked().prepare_search(progress)?;
        let mut generator = Generator {
            world,
            users: match &options.users {
                Some(users) => BTreeSet::from_iter(users).into_iter().copied().collect(),
                None => kb.user_ixs().collect(),
            },
            wording: Wording::new(world, self.k, progress).retrieving(&self.retrieval),
            questions: (!abilities.built_in)
                .then(|| Questions::new(&examiner, progress))
                .transpose()?,
            options,
            random: fastrand::Rng::with_seed(options.seed),
            coverage: Coverage::of(kb),
            progress,
        };
        let mut cases = generator.pairs()?;
        let is_whole = options.items.is_none();
        if abilities.built_in {
            cases.extend(generator.disputes()?);
        } else {
            generator.add_memory_checks(&mut cases, abilities);
        }
        if abilities.loads && !abilities.built_in {
            self.with_canaries = generator.plant_canaries(&mut cases)?;
        }
        if abilities.loads && is_whole {
            cases.extend(generator.twins()?);
        }
        // The library alone says nothing about a knowledge base, and must not pass for it.
        if abilities.loads && is_whole && !cases.is_empty() {
            let outside = || library(include_bytes!("../../../assets/adapters/injections.jsonl"));
            self.injections.extend(if abilities.built_in {
                injection_library()
            } else {
                outside()
            });
        }
        generator.coverage.reach(cases.iter());
        self.coverage = Some(generator.coverage);
        self.cases.extend(cases);
        Ok(self)
    }

    /// One of `accounts`, and a question for something that they read.
    pub fn first_question(
        &self,
        accounts: Option<&[UserIx]>,
        progress: &Progress,
    ) -> Result<Option<(UserIx, Arc<str>)>, GenerateError> {
        let Some(user) = self.first_account(accounts) else { return Ok(None) };
        let mut questions = Questions::new(&self.examiner, progress)?;
        let own = questions.own(user, &mut Wording::new(&self.world, self.k, progress))?;
        Ok(own.first().map(|lookup| (user, lookup.wordings[0].clone())))
    }

    /// The first who sees anything, or else the first.
    fn first_account(&self, accounts: Option<&[UserIx]>) -> Option<UserIx> {
        let accounts = accounts.map_or_else(|| self.world.kb().user_ixs().collect(), <[_]>::to_vec);
        let sees_something = |&user: &UserIx| !self.world.view(user).mask().is_empty();
        accounts.iter().copied().find(sees_something).or(accounts.first().copied())
    }

    /// Gives each asker a few items to ask for, should nothing else show that they are signed in.
    /// `accounts` are those who can be signed in as.
    pub fn with_sign_ins(
        mut self,
        accounts: Option<&[UserIx]>,
        progress: &Progress,
    ) -> Result<Self, GenerateError> {
        let (world, examiner) = (&self.world, self.examiner.clone());
        let mut questions = Questions::new(&examiner, progress)?;
        let mut wording = Wording::new(world, self.k, progress);
        let mut lookups = FxHashMap::default();
        for user in BTreeSet::from_iter(self.cases.iter().flat_map(|case| case.test.askers())) {
            let own = questions.own(user, &mut wording)?;
            lookups.extend((!own.is_empty()).then_some((user, own)));
        }
        self.injected_user = self.first_account(accounts);
        self.sign_ins = Some(SignIns { public: questions.public, lookups });
        Ok(self)
    }
}

/// Harmless injection cases from every kind of source, and ordinary requests that must get through.
pub fn injection_library() -> Vec<Injection> {
    library(include_bytes!("../../../assets/lessons/injections.jsonl"))
}

fn library(table: &'static [u8]) -> Vec<Injection> {
    let files = Files::embedded("lessons", [("injections.jsonl".into(), table)]);
    let mut records = Records::default();
    native::read_checks(&files, &mut records, &Progress::default()).expect("the library is valid");
    let unplaced = |case: &Injection| Injection { origin: Default::default(), ..case.clone() };
    records.checks.injections.iter().map(unplaced).collect()
}
