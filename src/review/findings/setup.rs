//! The files that steer a review.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::baseline::Baseline;
use super::decisions::{Decisions, beside};
use crate::model::{Problem, Records};
use crate::review::Survey;
use crate::review::by_meaning::{ByMeaning, Rewordings};
use crate::review::sensitivity::{Classes, Sensitivity, Topical};
use crate::support::{Cancelled, Progress, versioned};
use crate::view::World;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Setup {
    /// `None` is the built-in rules.
    pub sensitivity: Option<PathBuf>,
    pub decisions: Option<PathBuf>,
    pub baseline: Option<PathBuf>,
    /// With none, no model is used.
    pub meaning: Option<ByMeaning>,
}

/// What the files of a [`Setup`] hold.
pub struct Criteria {
    pub sensitivity: Arc<Sensitivity>,
    pub decisions: Decisions,
    pub baseline: Option<Baseline>,
    pub topical: Topical,
    /// With the fingerprint of the model that found them. `None` if they were not looked for.
    pub rewordings: Option<(String, Rewordings)>,
    /// What a reader of the review should know about these files.
    pub notes: Vec<String>,
}

impl Setup {
    /// Fills what was not chosen with the files that lie beside the knowledge base, if they do.
    /// Rules also follow the company from an earlier export, together with its decisions.
    pub fn or_beside(self, kb: Option<&Path>, records: &Records) -> Self {
        let Some(kb) = kb else { return self };
        let found = self.decisions.is_none().then(|| Decisions::find(kb, records)).flatten();
        let earlier =
            found.as_ref().map(|path| path.with_extension("").with_extension("sensitivity.json"));
        let usual = [beside(kb, "sensitivity")].into_iter().chain(earlier).find(|it| it.exists());
        Self {
            sensitivity: self.sensitivity.or(usual),
            decisions: self.decisions.or(found),
            ..self
        }
    }

    /// With no file of decisions, those that the baseline records still hold.
    pub fn load(&self) -> Result<Criteria, Problem> {
        let topics = self.meaning.as_ref().map_or(&[][..], |it| &it.topics);
        let sensitivity = Sensitivity::load(self.sensitivity.as_deref(), topics)?;
        let baseline: Option<Baseline> =
            self.baseline.as_deref().map(versioned::read).transpose()?;
        let decisions = match &self.decisions {
            Some(path) => Decisions::load(path)?,
            None => baseline.as_ref().map(Baseline::decisions).unwrap_or_default(),
        };
        let (topical, rewordings, notes) = Default::default();
        Ok(Criteria { sensitivity, decisions, baseline, topical, rewordings, notes })
    }

    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        [&self.sensitivity, &self.decisions, &self.baseline].into_iter().flatten()
    }
}

impl Criteria {
    pub fn classify(&self, world: &World, progress: &Progress) -> Result<Classes, Cancelled> {
        let remembered =
            self.baseline.as_ref().map(|it| it.remembered(world.kb())).unwrap_or_default();
        let (policy, marks) = (world.snapshot.policy(), &self.decisions.marks);
        Classes::new(self.sensitivity.clone(), policy, marks, &remembered, &self.topical, progress)
    }

    pub fn survey<'a>(
        &self,
        world: &'a World,
        progress: &'a Progress,
    ) -> Result<Survey<'a>, Cancelled> {
        Survey::take(world, self.classify(world, progress)?.into(), progress)
    }
}
