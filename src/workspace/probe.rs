//! Requests that run checks against a target. [`Probe`] is the `probe` command.

use std::io;
use std::path::PathBuf;

use super::{Error, Inputs, Request};
use crate::answer::UserQuestion;
use crate::lab::eval::{self, Scorecard};
use crate::lab::generate::Options;
use crate::lab::grid::Grid;
use crate::lab::outside::{Journal, Outside, Settings};
use crate::lab::probe::{Format, Plan, PlanError, Report, Trace, fingerprint};
use crate::lab::{Abilities, Faults, Pipeline, Target};
use crate::model::Name;
use crate::support::{Progress, atomic};
use crate::view::World;

/// Shares its [`Report`] so far through `Progress`.
#[derive(Clone, PartialEq)]
pub struct Probe {
    pub checks: Checks,
    pub target: TargetChoice,
    pub trace: Trace,
    pub resume: Resume,
}

/// Which checks to run.
#[derive(Clone, PartialEq)]
pub struct Checks {
    pub world: World,
    pub k: usize,
    pub scenarios: bool,
    pub generate: Option<Options>,
    /// Who asks. With none, everyone whom the target can sign in as.
    pub users: Vec<String>,
    /// With none, every id.
    pub only: Vec<Name>,
}

#[derive(Clone, PartialEq)]
pub enum TargetChoice {
    BuiltIn(Faults),
    Outside(Settings),
}

/// Where an outside target's replies are kept, so that an unfinished run can carry on.
#[derive(Clone, PartialEq)]
pub enum Resume {
    No,
    File(PathBuf),
    Memory(Journal),
}

/// What a [`Probe`] would send to an outside target. Nothing is sent.
#[derive(Clone, PartialEq)]
pub struct DryRun(pub Checks, pub Settings);

/// Which faults the checks would catch.
#[derive(Clone, PartialEq)]
pub struct CatchFaults(pub Checks);

#[derive(Clone, PartialEq)]
pub struct Evaluate {
    pub world: World,
    pub target: TargetChoice,
    pub options: eval::Options,
}

/// The file's extension chooses the format. Stages are left out, since they may quote hidden text.
#[derive(Clone, PartialEq)]
pub struct SaveResults(pub Report, pub PathBuf, pub Inputs);

impl Request for Probe {
    type Output = Report;

    fn run(&self, progress: &Progress) -> Result<Report, Error> {
        let mut report = self.run_plan(progress)?;
        report.knowledge_base = Some(fingerprint(self.checks.world.kb()));
        Ok(report)
    }
}

impl Probe {
    fn run_plan(&self, progress: &Progress) -> Result<Report, Error> {
        let world = &self.checks.world;
        let settings = match &self.target {
            TargetChoice::Outside(settings) => settings,
            TargetChoice::BuiltIn(faults) => {
                let plan = self.checks.plan(None, progress)?;
                return Ok(plan.run(&mut Pipeline::new(world, faults), self.trace, progress)?);
            }
        };
        let mut outside = Outside::new(settings, world)?;
        let plan = self.checks.plan(Some(&outside), progress)?;
        match &self.resume {
            Resume::No => {}
            Resume::File(path) => {
                outside.journal = Journal::open(path, &outside.transport.identity())?
            }
            Resume::Memory(journal) => outside.journal = journal.clone(),
        }
        let resumed = outside.journal.len();
        let mut report = plan.run(&mut outside, self.trace, progress)?;
        report.resumed = resumed;
        drop(outside);
        // Left in place, the replies of a finished run would pass for those of the next.
        if let (Resume::File(path), 0) = (&self.resume, report.totals.errors) {
            let named = |error| format!("cannot remove {}: {error}", path.display());
            std::fs::remove_file(path).map_err(|error| io::Error::other(named(error)))?;
        }
        Ok(report)
    }
}

impl Checks {
    /// All that the knowledge base holds and, if `generates`, the usual sample.
    pub fn of(world: World, generates: bool) -> Self {
        let (k, generate) = (UserQuestion::DEFAULT_K, generates.then(Options::default));
        Self { world, k, scenarios: true, generate, users: Vec::new(), only: Vec::new() }
    }

    fn plan(&self, outside: Option<&Outside>, progress: &Progress) -> Result<Plan, Error> {
        let mut plan = Plan::written(&self.world, self.k);
        plan.scenarios.retain(|_| self.scenarios);
        let mut names: Vec<_> = self.users.iter().map(String::as_str).collect();
        if let Some(outside) = outside {
            plan = plan.for_outside();
            if names.is_empty() {
                names = outside.transport.accounts();
            }
        }
        let users = names.iter().map(|name| self.world.kb().find_user(name));
        let users = Some(users.collect::<Result<Vec<_>, _>>()?).filter(|users| !users.is_empty());
        if let Some(users) = &users {
            plan = plan.asked_by(users);
        }
        if let Some(options) = &self.generate {
            let abilities = outside.map_or(Abilities::BUILT_IN, Target::abilities);
            plan = plan.with_generated(&Options { users, ..*options }, abilities, progress)?;
        }
        if !self.only.is_empty() {
            plan = plan.only(&self.only)?;
        }
        match (plan.is_empty(), &self.generate) {
            (true, Some(_)) => Err(PlanError::NothingDerived.into()),
            (true, None) => Err(PlanError::NothingWritten.into()),
            _ if outside.is_some() && !plan.asks_anything() => Err(PlanError::NothingToSend.into()),
            _ => Ok(plan),
        }
    }
}

impl Request for DryRun {
    type Output = Vec<String>;

    fn run(&self, progress: &Progress) -> Result<Vec<String>, Error> {
        let outside = Outside::new(&self.1, &self.0.world)?;
        Ok(outside.dry_run(&self.0.plan(Some(&outside), progress)?, progress)?)
    }
}

impl Request for CatchFaults {
    type Output = Grid;

    fn run(&self, progress: &Progress) -> Result<Grid, Error> {
        Ok(Grid::of(&self.0.plan(None, progress)?, progress)?)
    }
}

impl Request for Evaluate {
    type Output = Scorecard;

    fn run(&self, progress: &Progress) -> Result<Scorecard, Error> {
        if self.world.kb().checks.questions.is_empty() {
            return Err(PlanError::NothingToScore.into());
        }
        let mut target: Box<dyn Target> = match &self.target {
            TargetChoice::BuiltIn(faults) => Box::new(Pipeline::new(&self.world, faults)),
            TargetChoice::Outside(settings) => Box::new(Outside::new(settings, &self.world)?),
        };
        Ok(eval::evaluate(&self.world, target.as_mut(), self.options, progress)?)
    }
}

impl Request for SaveResults {
    type Output = ();

    fn run(&self, _: &Progress) -> Result<(), Error> {
        let format = match self.1.extension().and_then(|extension| extension.to_str()) {
            Some("json") => Format::Json,
            Some("xml") => Format::Junit,
            Some("md") => Format::Markdown,
            _ => return Err(io::Error::other("End the name with .json, .xml or .md.").into()),
        };
        self.2.guard(&self.1)?;
        let report = self.0.clone().without_stages();
        Ok(atomic::write_file(&self.1, |out| report.write(format, out))?)
    }
}
