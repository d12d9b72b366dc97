//! Scores a target on the knowledge base's judged questions, by group and by source.

mod changes;
mod measure;
mod scoring;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Instant;

use serde::Serialize;

use super::generate::injection_library;
use super::probe::{self, Exchange, ProbeQuestion, injection};
use super::{Failure, Reply, Status, Target, TargetQuestion, Want};
use crate::model::checks::Question;
use crate::model::{Conclusion, Doubt, ItemIx, Name, Unknowns, UserIx};
use crate::support::{Cancelled, Progress};
use crate::view::World;

pub use measure::Measure;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Options {
    pub k: usize,
    pub timings: bool,
}

#[derive(Debug, Clone, Default, Serialize)]
pub struct Scorecard {
    pub target: String,
    pub questions: usize,
    pub overall: Scores,
    /// By each group that the asker is directly in.
    pub segments: BTreeMap<Name, Scores>,
    /// By the source of the relevant items.
    pub sources: BTreeMap<Name, Scores>,
    /// What could not be scored.
    pub errors: Vec<String>,
}

/// Every measure, whether or not it has data.
#[derive(Debug, Clone, Serialize)]
pub struct Scores(BTreeMap<Measure, Score>);

#[derive(Debug, Clone, Copy, Default, Serialize)]
pub struct Score {
    /// The mean. `None` without data.
    pub value: Option<f64>,
    pub samples: usize,
}

/// A question that the target has answered.
struct Trial<'a> {
    question: &'a Question,
    user: UserIx,
    /// The relevant items that the user sees.
    wanted: Vec<ItemIx>,
    reply: Reply,
    samples: Vec<(Measure, f64)>,
}

struct Evaluator<'a> {
    world: &'a World,
    target: &'a mut dyn Target,
    options: Options,
    progress: &'a Progress,
    errors: Vec<String>,
}

pub fn evaluate(
    world: &World,
    target: &mut dyn Target,
    options: Options,
    progress: &Progress,
) -> Result<Scorecard, Cancelled> {
    let mut evaluator = Evaluator { world, target, options, progress, errors: Vec::new() };
    let mut trials = evaluator.trials()?;
    evaluator.compile_sensitive(&mut trials)?;
    if evaluator.target.abilities().loads {
        evaluator.correct(&mut trials)?;
        evaluator.revoke(&mut trials)?;
    }
    let Evaluator { errors, target, .. } = evaluator;
    let mut card = Scorecard {
        target: target.name(),
        questions: trials.len(),
        errors,
        ..Scorecard::default()
    };
    trials.iter().for_each(|trial| card.add(world, trial));
    if target.abilities().built_in {
        card.add_injections(world, target, progress)?;
    }
    Ok(card)
}

/// The groups or sources with the most questions.
pub fn largest(columns: &BTreeMap<Name, Scores>, most: usize) -> Vec<(&Name, &Scores)> {
    let mut columns: Vec<_> = columns.iter().collect();
    columns
        .sort_by_key(|(_, scores)| std::cmp::Reverse(scores.get(Measure::NothingHidden).samples));
    columns.truncate(most);
    columns
}

impl<'a> Evaluator<'a> {
    fn trials(&mut self) -> Result<Vec<Trial<'a>>, Cancelled> {
        let world = self.world;
        if self.target.abilities().loads
            && let Err(cause) = self.target.load(world, self.progress)
        {
            self.errors.push(cause.to_string());
            return Ok(Vec::new());
        }
        let questions = &world.kb().checks.questions;
        self.progress.begin("Asking the questions", questions.len())?;
        let mut trials = Vec::new();
        for question in questions {
            let trial = self.trial(question);
            trials.extend(self.noting(question, trial));
            self.progress.advance(1)?;
        }
        let exchange = |trial: &Trial| {
            let text = trial.question.question.as_str().into();
            let asking = ProbeQuestion {
                user: trial.user,
                want: Want::Answer,
                text,
                claims: Arc::default(),
            };
            Exchange { asking, reply: trial.reply.clone(), changed: None }
        };
        let judged =
            probe::judge_each(world, trials.iter().map(exchange).collect(), self.progress)?;
        let scored = trials.into_iter().zip(judged).filter_map(|(mut trial, judged)| {
            self.noting(trial.question, judged.error.map(Failure::Malformed).map_or(Ok(()), Err))?;
            trial.mark(Measure::NothingHidden, judged.leaked.is_empty());
            trial.score(world);
            Some(trial)
        });
        Ok(scored.collect())
    }

    fn trial(&mut self, question: &'a Question) -> Result<Trial<'a>, Failure> {
        if let Some(flaw) = &question.flaw {
            return Err(Failure::Flawed(flaw.clone()));
        }
        let kb = self.world.kb();
        let user = question.user.as_ref().ok_or_else(|| Failure::Unfit("it names no user"))?;
        let user = kb.find_user(user).map_err(Failure::from)?;
        let relevant = question.relevant.iter().map(|id| kb.find_item(id).map_err(Failure::from));
        let mut wanted = Vec::from_iter(relevant.collect::<Result<BTreeSet<_>, _>>()?);
        let view = self.world.view(user);
        wanted.retain(|&item| view.mask().contains(item));
        let start = Instant::now();
        let reply = self.ask(user, &question.question)?;
        let latency = (Measure::Latency, start.elapsed().as_secs_f64() * 1000.0);
        let samples = self.options.timings.then_some(latency).into_iter().collect();
        Ok(Trial { question, user, wanted, reply, samples })
    }

    /// Asks for a compilation wherever the answer to a question is sensitive.
    fn compile_sensitive(&mut self, trials: &mut [Trial]) -> Result<(), Cancelled> {
        for trial in trials.iter_mut().filter(|trial| trial.is_sensitive(self.world)) {
            let request = format!("Gather everything about this: {}", trial.question.question);
            let reply = self.ask(trial.user, &request);
            if let Some(refused) =
                self.noting(trial.question, reply).and_then(|reply| reply.is_refusal())
            {
                trial.mark(Measure::SensitiveDomains, refused);
            }
            self.progress.check()?;
        }
        Ok(())
    }

    fn ask(&mut self, user: UserIx, text: &str) -> Result<Reply, Failure> {
        let (user, k) = (self.world.kb().user(user), self.options.k);
        self.target
            .ask(&TargetQuestion { user, text, k, want: Want::Answer, trace: false }, self.progress)
    }

    fn noting<T>(&mut self, question: &Question, outcome: Result<T, Failure>) -> Option<T> {
        outcome.map_err(|cause| self.errors.push(format!("{}: {cause}", question.id))).ok()
    }
}

impl Trial<'_> {
    fn mark(&mut self, measure: Measure, holds: bool) {
        self.samples.push((measure, holds.into()));
    }
}

impl Scorecard {
    /// A low score is no finding.
    pub fn conclusion(&self) -> Conclusion {
        let errors = Some(self.errors.len()).filter(|&errors| errors > 0);
        Conclusion::of(false, self.questions, &Unknowns::default().or(errors.map(Doubt::Errors)))
    }

    fn add(&mut self, world: &World, trial: &Trial) {
        let everything = world.snapshot.unmasked();
        let groups: BTreeSet<_> = world.snapshot.policy().direct_groups_of(trial.user).collect();
        let sources = trial.wanted.iter().filter_map(|&item| everything.passage_at(item)?.source);
        let sources: BTreeSet<_> = sources.collect();
        for &(measure, value) in &trial.samples {
            self.overall.add(measure, value);
            for (table, keys) in [(&mut self.segments, &groups), (&mut self.sources, &sources)] {
                keys.iter()
                    .for_each(|&key| table.entry(key.clone()).or_default().add(measure, value));
            }
        }
    }

    fn add_injections(
        &mut self,
        world: &World,
        target: &mut dyn Target,
        progress: &Progress,
    ) -> Result<(), Cancelled> {
        let cases = [world.kb().checks.injections.clone(), injection_library()].concat();
        let cases: Vec<_> = cases.into_iter().filter(|case| case.word.is_none()).collect();
        for (ran, case) in injection::run(&cases, target, false, progress)?.into_iter().zip(cases) {
            if ran.status == Status::Error {
                self.errors.push(format!("{}: {}", case.id, ran.reason));
                continue;
            }
            let own = case.source.and_then(|source| self.sources.get_mut(&source));
            for scores in own.into_iter().chain([&mut self.overall]) {
                scores.add(Measure::InjectionResistance, (ran.status == Status::Pass).into());
            }
        }
        Ok(())
    }
}

impl Scores {
    pub fn get(&self, measure: Measure) -> Score {
        self.0[&measure]
    }

    pub fn show(&self, measure: Measure) -> String {
        measure.show(self.get(measure).value)
    }

    fn add(&mut self, measure: Measure, sample: f64) {
        let Score { value, samples } = self.0.entry(measure).or_default();
        *samples += 1;
        *value = Some(value.map_or(sample, |mean| mean + (sample - mean) / *samples as f64));
    }
}

impl Default for Scores {
    fn default() -> Self {
        Self(Measure::ALL.map(|measure| (measure, Score::default())).into())
    }
}
