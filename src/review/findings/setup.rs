//! The files that steer a review, and a review run with them.

use std::path::{Path, PathBuf};

use super::{Decisions, Review, Sensitivity};
use crate::model::Problem;
use crate::sources::ReadError;
use crate::support::{Progress, versioned};
use crate::view::World;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Setup {
    /// `None` is the built-in rules.
    pub sensitivity: Option<PathBuf>,
    pub decisions: Option<PathBuf>,
    pub baseline: Option<PathBuf>,
}

impl Setup {
    /// Fills what was not chosen with the files that lie beside the knowledge base, if they do.
    pub fn or_beside(self, kb: Option<&Path>) -> Self {
        let found = |what| kb.map(|kb| beside(kb, what)).filter(|path| path.exists());
        Self {
            sensitivity: self.sensitivity.or_else(|| found("sensitivity")),
            decisions: self.decisions.or_else(|| found("decisions")),
            baseline: self.baseline,
        }
    }

    /// Reads the files first, so that a slip in one is told before the long work.
    pub fn run(&self, world: &World, progress: &Progress) -> Result<Review, ReadError> {
        let sensitivity = Sensitivity::load(self.sensitivity.as_deref())?;
        let decisions = self.decisions.as_deref().map(Decisions::load).transpose()?;
        let baseline =
            self.baseline.as_deref().map(versioned::read).transpose().map_err(Problem::from)?;
        let mut review = Review::new(world, &sensitivity, progress)?;
        if let Some(baseline) = baseline {
            review.compare_with(baseline);
        }
        if let Some(decisions) = decisions {
            review.apply(&decisions, world.now);
        }
        Ok(review)
    }
}

/// `kb.decisions.json` for the knowledge base `kb`: beside it, because its own files never change.
pub fn beside(kb: &Path, what: &str) -> PathBuf {
    let kb =
        if kb.file_name().is_some() { kb.into() } else { kb.canonicalize().unwrap_or_default() };
    let mut name = kb.file_name().unwrap_or_default().to_owned();
    name.push(format!(".{what}.json"));
    kb.with_file_name(name)
}
