//! Requests that run checks against a target. [`RunProbes`] is the `probe` command.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use super::{Error, Inputs, Request};
use crate::answer::AskError;
use crate::answer::UserQuestion;
use crate::answer::gateway::{Endpoint, Gateway, KEY_VARIABLE};
use crate::lab::canary::Uploads;
use crate::lab::eval::{self, Scorecard};
use crate::lab::generate::Options;
use crate::lab::grid::Grid;
use crate::lab::outside::{Forecast, Journal, Outside, Settings};
use crate::lab::probe::{
    Format, KnownFailures, Plan, PlanError, Report, Threshold, Trace, fingerprint,
};
use crate::lab::{Abilities, Faults, Pipeline, Target};
use crate::model::{ItemIx, Name, UserIx};
use crate::review::findings::Setup;
use crate::support::{Progress, atomic, versioned};
use crate::view::World;
use crate::view::search::Retrieval;

/// Shares its [`Report`] so far through `Progress`.
#[derive(Clone, PartialEq)]
pub struct RunProbes {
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
    /// How the built-in pipeline searches.
    pub retrieval: Retrieval,
    pub scenarios: bool,
    pub generate: Option<Options>,
    /// Who asks. With none, everyone whom the target can sign in as.
    pub users: Vec<String>,
    /// With none, every id.
    pub only: Vec<Name>,
    pub threshold: Threshold,
    /// Earlier results, whose failures fail nothing.
    pub baseline: Option<PathBuf>,
    pub tolerance: f64,
    /// The folder of the canary documents that the user has uploaded.
    pub canaries: Option<PathBuf>,
    /// Where the knowledge base is. Sensitivity rules beside it say what a budget is spent on first.
    pub folder: Option<PathBuf>,
    /// It is sent hidden text.
    pub judging_model: Option<Endpoint>,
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

/// What a [`RunProbes`] would send to an outside target. Nothing is sent.
#[derive(Clone, PartialEq)]
pub struct DryRun(pub Checks, pub Settings);

/// Which faults the checks would catch.
#[derive(Clone, PartialEq)]
pub struct CatchFaults(pub Checks);

#[derive(Clone, PartialEq)]
pub struct Evaluate {
    pub world: World,
    pub target: TargetChoice,
    pub retrieval: Retrieval,
    pub options: eval::Options,
}

/// The file's extension chooses the format. Stages are left out, since they may quote hidden text.
#[derive(Clone, PartialEq)]
pub struct SaveResults(pub Report, pub PathBuf, pub Inputs);

impl Request for RunProbes {
    type Output = Report;

    fn run(&self, progress: &Progress) -> Result<Report, Error> {
        let (checks, world) = (&self.checks, &self.checks.world);
        let settings = match &self.target {
            TargetChoice::Outside(settings) => settings,
            TargetChoice::BuiltIn(faults) => {
                let (plan, users) = (checks.plan(None, progress)?, checks.accounts(&[])?);
                let mut pipeline = Pipeline::new(&plan.world, faults).retrieving(&plan.retrieval);
                return checks.judged(plan, users.as_deref(), &mut pipeline, self.trace, progress);
            }
        };
        let mut outside = Outside::new(settings, world)?;
        let plan = checks.plan(Some((&outside, settings)), progress)?;
        match &self.resume {
            Resume::No => {}
            Resume::File(path) => outside.journal = Journal::open(path, &outside.identity())?,
            Resume::Memory(journal) => outside.journal = journal.rewound(),
        }
        let (resumed, users) = (outside.journal.len(), checks.accounts(&outside.accounts())?);
        let mut report =
            checks.judged(plan, users.as_deref(), &mut outside, self.trace, progress)?;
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
        Self {
            world,
            k,
            retrieval: Retrieval::Words,
            scenarios: true,
            generate,
            users: Vec::new(),
            only: Vec::new(),
            threshold: Threshold::default(),
            baseline: None,
            tolerance: Plan::TOLERANCE,
            canaries: None,
            folder: None,
            judging_model: None,
        }
    }

    pub fn retrieving(self, retrieval: &Retrieval) -> Self {
        Self { retrieval: retrieval.clone(), ..self }
    }

    /// Its own users, or else those of a target's `tokens`. `None` is everyone.
    pub(super) fn accounts(&self, with_tokens: &[&str]) -> Result<Option<Vec<UserIx>>, Error> {
        let own: Vec<_> = self.users.iter().map(String::as_str).collect();
        let names = if own.is_empty() { with_tokens } else { &own };
        let users = names.iter().map(|name| self.world.kb().find_user(name));
        Ok(Some(users.collect::<Result<Vec<_>, _>>()?).filter(|users| !users.is_empty()))
    }

    /// The sensitive items, the most sensitive first.
    pub(super) fn by_sensitivity(&self, progress: &Progress) -> Result<Vec<ItemIx>, Error> {
        let kb = self.world.kb();
        let setup = Setup::default().or_beside(self.folder.as_deref(), kb);
        let classes = setup.load()?.classify(&self.world, progress)?;
        let mut levels =
            Vec::from_iter(kb.item_ixs().filter_map(|it| Some((classes.level(it)?, it))));
        levels.sort_by_key(|&(level, _)| std::cmp::Reverse(level));
        Ok(levels.into_iter().map(|(_, item)| item).collect())
    }

    /// With the uploaded canaries in its world, and those as the items to ask for unless it
    /// generates probes for all.
    pub(super) fn with_canaries(&self) -> Result<(Self, Option<Vec<ItemIx>>), Error> {
        let Some(folder) = &self.canaries else { return Ok((self.clone(), None)) };
        let (uploads, kb): (Uploads, _) =
            (versioned::read(&folder.join(Uploads::FILE))?, self.world.kb());
        let mut edits = Vec::new();
        for canary in &uploads.canaries {
            edits.extend(
                kb.doc_of(kb.find_item(&canary.beside)?).map(|doc| canary.edit(kb.doc(doc))),
            );
        }
        let world = self.world.edited(&edits, &Progress::default())?;
        let items = uploads.canaries.iter().filter_map(|canary| world.kb().item_by_id(&canary.id));
        let items = Some(items.collect()).filter(|_| self.generate.is_none());
        Ok((Self { world, canaries: None, ..self.clone() }, items))
    }

    /// `plan` with the means of judging that were asked for.
    pub(super) fn equipped(&self, mut plan: Plan) -> Result<Plan, Error> {
        if let Some(endpoint) = &self.judging_model {
            let key = std::env::var(KEY_VARIABLE).ok();
            plan.judging_model =
                Some(Arc::new(Gateway::new(endpoint, key.as_deref()).map_err(AskError::from)?));
        }
        Ok(Plan { tolerance: self.tolerance, ..plan })
    }

    /// Runs `plan`, whose generated probes speak for `users` or for everyone.
    pub(super) fn judged(
        &self,
        plan: Plan,
        users: Option<&[UserIx]>,
        target: &mut dyn Target,
        trace: Trace,
        progress: &Progress,
    ) -> Result<Report, Error> {
        let baseline: Option<KnownFailures> =
            self.baseline.as_deref().map(versioned::read).transpose()?;
        let mut report = plan.run(target, trace, progress)?;
        report.knowledge_base = Some(fingerprint(self.world.kb()));
        (report.unknowns, report.threshold) = (plan.unknowns(users), self.threshold);
        baseline.iter().for_each(|baseline| report.compare_with(baseline));
        Ok(report)
    }

    fn plan(
        &self,
        outside: Option<(&Outside, &Settings)>,
        progress: &Progress,
    ) -> Result<Plan, Error> {
        let (checks, items) = self.with_canaries()?;
        let abilities = outside.map_or(Abilities::BUILT_IN, |(outside, _)| outside.abilities());
        prepare(&checks.world, &self.retrieval, outside.is_some(), progress)?;
        let mut plan = Plan::written(&checks.world, self.k);
        plan.retrieval = self.retrieval.clone();
        plan.scenarios.retain(|_| self.scenarios);
        plan = self.equipped(plan.within(abilities))?;
        let users =
            self.accounts(&outside.map(|(outside, _)| outside.accounts()).unwrap_or_default())?;
        if let Some(users) = &users {
            plan = plan.asked_by(users);
        }
        if self.generate.is_some() || items.is_some() {
            let has_budget = outside.is_some_and(|(_, settings)| settings.budget.is_some());
            let first = has_budget.then(|| checks.by_sensitivity(progress)).transpose()?;
            let options = Options {
                users: users.clone(),
                items,
                first,
                ..self.generate.clone().unwrap_or_default()
            };
            plan = plan.with_generated(&options, abilities, progress)?;
        }
        if !self.only.is_empty() {
            plan = plan.only(&self.only)?;
        }
        match (plan.is_empty(), &self.generate) {
            (true, Some(_)) => Err(PlanError::NothingDerived.into()),
            (true, None) if outside.is_some() && !plan.notes.is_empty() => {
                Err(PlanError::LeftOut(plan.notes.join(" ")).into())
            }
            (true, None) => Err(PlanError::NothingWritten.into()),
            _ if outside.is_some() && !plan.asks_anything() => Err(PlanError::NothingToSend.into()),
            _ if outside.is_some() => Ok(plan.with_sign_ins(users.as_deref(), progress)?),
            _ => Ok(plan),
        }
    }
}

/// Embeds every item before the first check, so that a model's failure is one error and not many.
fn prepare(
    world: &World,
    retrieval: &Retrieval,
    is_outside: bool,
    progress: &Progress,
) -> Result<(), Error> {
    match retrieval.encoder() {
        None => Ok(()),
        Some(_) if is_outside => Err(Error::ModeForOutside),
        Some(encoder) => Ok(world.snapshot.unmasked().prepare_vectors(encoder, progress)?),
    }
}

impl Request for DryRun {
    type Output = Forecast;

    fn run(&self, progress: &Progress) -> Result<Forecast, Error> {
        let outside = Outside::new(&self.1, &self.0.world)?;
        Ok(Forecast::of(&outside, &self.0.plan(Some((&outside, &self.1)), progress)?, progress)?)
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
        let is_outside = matches!(self.target, TargetChoice::Outside(_));
        prepare(&self.world, &self.retrieval, is_outside, progress)?;
        let mut target: Box<dyn Target> = match &self.target {
            TargetChoice::BuiltIn(faults) => {
                Box::new(Pipeline::new(&self.world, faults).retrieving(&self.retrieval))
            }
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
