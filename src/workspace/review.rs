//! Requests to review a knowledge base, and to keep what came of it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Serialize;

use super::{Error, Inputs, Location, Request};
use crate::model::Gap;
use crate::review::Refusal;
use crate::review::findings::{Decision, Decisions, Review, Sensitivity, Setup, beside};
use crate::review::report::{Form, Options, Report, write_for_owners};
use crate::support::{Progress, near_miss, versioned};
use crate::view::World;

#[derive(Clone, PartialEq)]
pub struct RunReview {
    pub world: World,
    pub location: Option<Location>,
    /// Where it names no file, the one beside the knowledge base is used.
    pub setup: Setup,
}

/// Writes the default sensitivity rules where this review would read them.
#[derive(Clone, PartialEq)]
pub struct WriteRules(pub RunReview);

#[derive(Clone, PartialEq)]
pub struct Accept {
    pub review: RunReview,
    pub finding: String,
    pub by: String,
    pub why: String,
    pub until: String,
}

pub struct Accepted {
    pub decision: Decision,
    pub message: String,
    pub path: PathBuf,
}

#[derive(Clone, PartialEq)]
pub struct SaveBaseline {
    pub review: RunReview,
    pub path: PathBuf,
}

#[derive(Clone, PartialEq)]
pub struct WriteReport {
    pub review: RunReview,
    pub options: Options,
    /// Each one's extension says what it gets.
    pub files: Vec<PathBuf>,
    /// The folder for the owners' lists.
    pub owners: Option<PathBuf>,
}

#[derive(Serialize)]
pub struct Written {
    pub files: Vec<PathBuf>,
    #[serde(skip)]
    pub summary: String,
}

impl RunReview {
    fn folder(&self) -> Option<&Path> {
        self.location.as_ref()?.path()
    }

    fn in_effect(&self) -> Setup {
        self.setup.clone().or_beside(self.folder())
    }

    fn inputs(&self) -> Inputs {
        let Setup { sensitivity, decisions, baseline } = self.in_effect();
        Inputs::of(&self.world.snapshot).and([sensitivity, decisions, baseline].iter().flatten())
    }

    fn own_file(&self, named: Option<&Path>, what: &'static str) -> Result<PathBuf, Refusal> {
        let named = named.map(PathBuf::from);
        named.or_else(|| Some(beside(self.folder()?, what))).ok_or(Refusal::NoFolder(what))
    }
}

impl Request for RunReview {
    type Output = Arc<Review>;

    fn run(&self, progress: &Progress) -> Result<Arc<Review>, Error> {
        let (users, items) = (self.world.kb().users.len(), self.world.kb().item_count());
        if users == 0 || items == 0 {
            return Err(Refusal::Empty { users, items }.into());
        }
        Ok(self.in_effect().run(&self.world, progress)?.into())
    }
}

impl Request for WriteRules {
    type Output = PathBuf;

    fn run(&self, _: &Progress) -> Result<PathBuf, Error> {
        let path = self.0.own_file(self.0.setup.sensitivity.as_deref(), "sensitivity")?;
        Sensitivity::write_defaults(&path)?;
        Ok(path)
    }
}

impl Request for Accept {
    type Output = Accepted;

    fn run(&self, progress: &Progress) -> Result<Accepted, Error> {
        let RunReview { world, setup, .. } = &self.review;
        let path = self.review.own_file(setup.decisions.as_deref(), "decisions")?;
        if self.finding.starts_with(Gap::ID_PREFIX) {
            return accept_gap(self, path);
        }
        let undecided = Setup { decisions: None, baseline: None, ..self.review.in_effect() };
        let findings = undecided.run(world, progress)?.findings;
        let finding = findings.iter().find(|it| it.id == self.finding).ok_or_else(|| {
            let hint = near_miss::hint(&self.finding, findings.iter().map(|it| it.id.as_str()));
            Refusal::UnknownFinding { typed: self.finding.clone(), hint }
        })?;
        let decision = Decision::new(finding, [&self.by, &self.why, &self.until], world.now)?;
        Decisions::record(&path, decision.clone())?;
        Ok(Accepted { decision, message: finding.message.clone(), path })
    }
}

fn accept_gap(request: &Accept, path: PathBuf) -> Result<Accepted, Error> {
    let Accept { review, finding: id, by, why, until } = request;
    let gaps = review.world.snapshot.policy().gaps();
    let gap = gaps.iter().find(|gap| gap.id == *id).ok_or_else(|| {
        let hint = near_miss::hint(id, gaps.iter().map(|gap| gap.id.as_str()));
        Refusal::UnknownGap { typed: id.clone(), hint }
    })?;
    let decision = Decision::of_gap(gap, [by, why, until], review.world.now)?;
    Decisions::record(&path, decision.clone())?;
    Ok(Accepted { decision, message: gap.to_string(), path })
}

impl Request for SaveBaseline {
    type Output = ();

    fn run(&self, progress: &Progress) -> Result<(), Error> {
        self.review.inputs().guard(&self.path)?;
        Ok(versioned::write(&self.path, &self.review.run(progress)?)?)
    }
}

impl Request for WriteReport {
    type Output = Written;

    fn run(&self, progress: &Progress) -> Result<Written, Error> {
        let forms = self.files.iter().map(|path| Form::of(path)).collect::<Result<Vec<_>, _>>()?;
        self.files.iter().try_for_each(|path| self.review.inputs().guard(path))?;
        let RunReview { world, location, .. } = self.review.clone();
        let inputs = location.as_ref().map(Location::files).transpose()?;
        let (setup, options) = (self.review.in_effect(), self.options.clone());
        let report = Report::new(world, inputs.as_ref(), setup, options, progress)?;
        self.files.iter().zip(forms).try_for_each(|(path, form)| report.save(path, form))?;
        let mut files = self.files.clone();
        if let Some(folder) = &self.owners {
            files.extend(write_for_owners(&report, folder)?);
        }
        Ok(Written { files, summary: report.review.summary() })
    }
}
