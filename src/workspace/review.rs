//! Requests to review a knowledge base, and to keep what came of it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Serialize;

use super::{Error, Inputs, Location, Request};
use crate::model::Gap;
use crate::review::Refusal;
use crate::review::findings::{Coverage, Criteria, Decision, Decisions, Review, Setup, beside};
use crate::review::report::{Form, Options, ProbeRun, Report, write_for_owners};
use crate::review::sensitivity::Sensitivity;
use crate::support::{Progress, atomic, near_miss, versioned};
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
    /// Owners' lists from an earlier review that someone has edited.
    pub kept: Vec<PathBuf>,
    #[serde(skip)]
    pub summary: String,
}

impl RunReview {
    fn folder(&self) -> Option<&Path> {
        self.location.as_ref()?.path()
    }

    pub(super) fn in_effect(&self) -> Setup {
        self.setup.clone().or_beside(self.folder(), self.world.kb())
    }

    pub(super) fn inputs(&self) -> Inputs {
        Inputs::of(&self.world.snapshot).and(self.in_effect().files())
    }

    /// Reads the criteria files, so that a slip in one is told before the long work. The world has
    /// the gaps accepted that they accept.
    pub(super) fn prepare(&self, progress: &Progress) -> Result<(World, Criteria), Error> {
        let World { snapshot, now, .. } = &self.world;
        let (users, items) = (snapshot.kb().users.len(), snapshot.kb().item_count());
        if users == 0 || items == 0 {
            return Err(Refusal::Empty { users, items }.into());
        }
        let setup = self.in_effect();
        let mut criteria = self.criteria(progress)?;
        let own = self.own_file(self.setup.decisions.as_deref(), "decisions").ok();
        if let Some(path) = setup.decisions.filter(|path| Some(path) != own.as_ref()) {
            let name = path.file_name().unwrap_or_default().display();
            criteria.notes.push(format!(
                "Decisions are carried over from {name}, which is for the same company."
            ));
        }
        let accepted = criteria.decisions.accepted_gaps(snapshot.policy().gaps(), *now);
        Ok((World::new(snapshot.accepting(accepted), *now), criteria))
    }

    /// What the files hold, and which items are about the reviewer's topics.
    pub(super) fn criteria(&self, progress: &Progress) -> Result<Criteria, Error> {
        let mut criteria = self.in_effect().load()?;
        for (rule, topic) in criteria.sensitivity.topics() {
            let unread =
                || Refusal::TopicWithoutModel(criteria.sensitivity.rules[rule].name.clone());
            let meaning = self.setup.meaning.as_ref().ok_or_else(unread)?;
            for id in meaning.items_about(topic, &self.world, progress)? {
                criteria.topical.entry(id).or_default().push(rule);
            }
        }
        Ok(criteria)
    }

    /// Whether the file of rules describes a topic, so that the review needs a model.
    pub fn has_saved_topics(&self) -> bool {
        let rules = Sensitivity::load(self.in_effect().sensitivity.as_deref(), &[]);
        rules.is_ok_and(|rules| rules.topics().next().is_some())
    }

    /// Like [`Self::prepare`], and looks for reworded copies if there is a model.
    fn prepare_findings(&self, progress: &Progress) -> Result<(World, Criteria), Error> {
        let (world, mut criteria) = self.prepare(progress)?;
        let has_topics = criteria.sensitivity.topics().next().is_some();
        if let Some(meaning) = self.setup.meaning.as_ref().filter(|it| has_topics || !it.is_unasked)
        {
            let classes = criteria.classify(&world, progress)?;
            let found = meaning.rewordings(&world, &classes, progress)?;
            criteria.rewordings = Some((meaning.encoder.fingerprint(), found));
        }
        Ok((world, criteria))
    }

    /// The same review, where the named file of decisions may be one that is still to be made.
    fn before_deciding(&self) -> Self {
        let mut review = self.clone();
        review.setup.decisions.take_if(|path| !path.exists());
        review
    }

    /// Changes the file of decisions, and returns its path. A new one keeps those in effect so far.
    pub(super) fn decide(
        &self,
        change: impl FnOnce(&mut Decisions) -> Result<(), Error>,
    ) -> Result<PathBuf, Error> {
        let path = self.own_file(self.setup.decisions.as_deref(), "decisions")?;
        let in_effect = self.in_effect();
        let so_far = match &in_effect.decisions {
            Some(named) if !named.exists() => Decisions::default(),
            _ => in_effect.load()?.decisions,
        };
        Decisions::update(&path, so_far, self.world.kb(), change)?;
        // Rules that came from an earlier export would be left behind with its decisions.
        if let (Some(rules), Some(kb), None) =
            (&in_effect.sensitivity, self.folder(), &self.setup.sensitivity)
            && !beside(kb, "sensitivity").exists()
        {
            let rules = std::fs::read(rules)?;
            atomic::write_file(&beside(kb, "sensitivity"), |out| out.write_all(&rules))?;
        }
        Ok(path)
    }

    fn own_file(&self, named: Option<&Path>, what: &'static str) -> Result<PathBuf, Refusal> {
        let named = named.map(PathBuf::from);
        named.or_else(|| Some(beside(self.folder()?, what))).ok_or(Refusal::NoFolder(what))
    }
}

impl Request for RunReview {
    type Output = Arc<Review>;

    fn run(&self, progress: &Progress) -> Result<Arc<Review>, Error> {
        let (world, criteria) = self.prepare_findings(progress)?;
        Ok(Review::new(&criteria.survey(&world, progress)?, &criteria)?.into())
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
        let (world, typed) = (&self.review.world, [&*self.by, &self.why, &self.until]);
        let (decision, message) = if self.finding.starts_with(Gap::ID_PREFIX) {
            let gaps = world.snapshot.policy().gaps();
            let gap = gaps.iter().find(|gap| gap.id == self.finding).ok_or_else(|| {
                let hint = near_miss::hint(&self.finding, gaps.iter().map(|gap| gap.id.as_str()));
                Refusal::UnknownGap { typed: self.finding.clone(), hint }
            })?;
            (Decision::of_gap(gap, typed, world.now)?, gap.to_string())
        } else {
            let (world, mut criteria) = self.review.before_deciding().prepare_findings(progress)?;
            criteria.decisions.decisions.clear();
            let findings = Review::new(&criteria.survey(&world, progress)?, &criteria)?.findings;
            let finding = findings.iter().find(|it| it.id == self.finding).ok_or_else(|| {
                let hint = near_miss::hint(&self.finding, findings.iter().map(|it| it.id.as_str()));
                Refusal::UnknownFinding { typed: self.finding.clone(), hint }
            })?;
            let covers = Coverage::new(&world, progress).of(finding)?;
            (Decision::new(finding, covers, typed, world.now)?, finding.message.clone())
        };
        let path = self.review.decide(|file| {
            file.put(decision.clone());
            Ok(())
        })?;
        Ok(Accepted { decision, message, path })
    }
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
        let (inputs, options) =
            (self.review.inputs().and(&self.options.probe_results), self.options.clone());
        self.files.iter().chain(&self.owners).try_for_each(|path| inputs.guard(path))?;
        let (world, criteria) = self.review.prepare_findings(progress)?;
        let runs = options.probe_results.iter().map(|path| ProbeRun::load(path, world.kb()));
        let runs = runs.collect::<Result<_, _>>()?;
        let read = self.review.location.as_ref().map(Location::files).transpose()?;
        let criteria = (self.review.in_effect(), criteria);
        let report = Report::new(&world, read.as_ref(), criteria, (options, runs), progress)?;
        for (path, form) in self.files.iter().zip(forms) {
            report.save(path, form, progress)?;
        }
        let lists = self.owners.as_ref().map(|folder| write_for_owners(&report, folder));
        let [lists, kept] = lists.transpose()?.unwrap_or_default();
        Ok(Written {
            files: [self.files.clone(), lists].concat(),
            kept,
            summary: report.review.summary(),
        })
    }
}
