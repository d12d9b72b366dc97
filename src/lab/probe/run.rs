//! Runs a plan: the probes in order, then the injection cases, then the scenarios.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, mpsc};
use std::time::{Duration, Instant};

use super::case::{Case, Claims, Pair, Test};
use super::evidence::{Evidence, Exchange};
use super::examiner::Examiner;
use super::injection::{self, InjectionResult};
use super::plan::Plan;
use super::report::Report;
use super::result::ProbeResult;
use super::runner::{Put, Runner};
use super::{assertion, judge, scope};
use crate::answer::Asker;
use crate::lab::{Failure, Status, Step, Target, Traced, TracedStage, scenario};
use crate::model::UserIx;
use crate::support::text::count;
use crate::support::{Cancelled, Progress};
use crate::view::World;

/// The version of a report's JSON.
const FORMAT: u32 = 1;
/// The results so far are handed out at most this often.
const SHARING_PAUSE: Duration = Duration::from_millis(250);

/// Whether results keep their stages, and the words that leaked.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Trace {
    Off,
    On,
}

/// The results of the cases that have run, by their place in the plan.
struct Done {
    results: BTreeMap<usize, Vec<ProbeResult>>,
    /// With nothing in it yet.
    report: Report,
    next_share: Instant,
}

impl Plan {
    /// Shares the [`Report`] so far through `progress` as it goes.
    pub fn run(
        &self,
        target: &mut dyn Target,
        trace: Trace,
        progress: &Progress,
    ) -> Result<Report, Cancelled> {
        let (trace, abilities, log) = (trace == Trace::On, target.abilities(), Mutex::default());
        let report = Report { format: FORMAT, target: target.name(), ..Report::default() };
        let next_share = Instant::now() + SHARING_PAUSE;
        let mut done = Done { results: BTreeMap::new(), report, next_share };
        let (examiner, at_home) = (&*self.examiner, !abilities.loads);
        let mut runner = Runner {
            plan: self,
            target,
            trace,
            progress,
            examiner,
            at_home,
            is_spent: false,
            log: &log,
        };
        let ran = runner.run_cases(&mut done).and_then(|()| runner.run_planted());
        // A test instance is left holding the knowledge base, even after a cancel.
        let restored = if runner.at_home { Ok(()) } else { runner.target.restore(&self.world) };
        let injections = ran?;

        let mut report = Report { injections, ..done.report };
        let mut sign_ins = std::mem::take(&mut runner.log().sign_in_results);
        sign_ins.values_mut().for_each(|result| runner.finish(result));
        let ran: Vec<_> = done.results.iter().map(|(&at, it)| (&self.cases[at], &it[..])).collect();
        scope::describe(self, &ran, abilities, &runner.log(), &mut report);
        if let (Err(failure), true) = (restored, runner.log().had_reply) {
            let cause = runner.message_of(&failure);
            report.notes.push(format!("The knowledge base could not be loaded back: {cause}."));
        }
        report.probes =
            done.results.into_values().flatten().chain(sign_ins.into_values()).collect();
        if abilities.built_in {
            report.injections = injection::run(&self.injections, target, trace, progress)?;
        }
        for &at in &self.scenarios {
            let scenario = &self.world.kb().scenarios[at];
            report.scenarios.push(scenario::run(&self.world, scenario, target, progress)?);
        }
        Ok(report.totalled())
    }
}

/// Judges replies that were got some other way than by a plan.
pub fn judge_each(
    world: &World,
    exchanges: Vec<Exchange>,
    progress: &Progress,
) -> Result<Vec<ProbeResult>, Cancelled> {
    let examiner = Examiner::new(world);
    let judge = |exchange: &Exchange| {
        let mut result = ProbeResult::default();
        judge::judge(&Evidence::new(&examiner, exchange, None, &[], progress), false, &mut result)?;
        judge::blame(&mut result);
        result.settle();
        Ok(result)
    };
    exchanges.iter().map(judge).collect()
}

impl Done {
    fn add(&mut self, at: usize, results: Vec<ProbeResult>, progress: &Progress) {
        if !results.is_empty() {
            self.results.insert(at, results);
        }
        let start = Instant::now();
        if start >= self.next_share {
            let probes = self.results.values().flatten().cloned().collect();
            progress.share(Report { probes, ..self.report.clone() }.totalled());
            // Results so far may take a tenth of the time.
            self.next_share = Instant::now() + SHARING_PAUSE.max(10 * start.elapsed());
        }
    }
}

fn plain_pair(case: &Case) -> Option<&Pair> {
    match &case.test {
        Test::Pair(pair) if !pair.is_for_canary => Some(pair),
        _ => None,
    }
}

impl<'a> Runner<'a> {
    fn run_cases(&mut self, done: &mut Done) -> Result<(), Cancelled> {
        let (plan, progress) = (self.plan, self.progress);
        progress.begin("Running probes", plan.cases.len())?;
        let cases: Vec<_> = plan.cases.iter().enumerate().collect();
        let kind = |case: &Case| (case.test.is_written(), plain_pair(case).is_some());
        for cases in cases.chunk_by(|a, b| kind(a.1) == kind(b.1)) {
            let (is_written, is_pairs) = kind(cases[0].1);
            if is_pairs && self.run_at_once(cases, done) {
                progress.check()?;
                continue;
            }
            for &(at, case) in cases {
                done.add(at, self.run_case(case), progress);
                progress.advance(1)?;
            }
            if is_written {
                self.check_sign_ins(cases, done);
            }
        }
        self.run_canaries(done)
    }

    /// Shares pairs out among the target's copies, if it has any. Each item stays with one.
    fn run_at_once(&mut self, cases: &[(usize, &Case)], done: &mut Done) -> bool {
        if self.abilities().built_in || self.come_home().is_err() {
            return false;
        }
        let copies = self.target.copies();
        if copies.is_empty() {
            return false;
        }
        let item = |case| plain_pair(case).map(|pair| pair.lookup.item);
        let shares: Vec<_> = cases.chunk_by(|a, b| item(a.1) == item(b.1)).collect();
        let Self { plan, trace, progress, examiner, log, .. } = *self;
        let (next, (finished, results)) = (AtomicUsize::new(0), mpsc::channel());
        std::thread::scope(|scope| {
            for mut copy in copies {
                let (finished, shares, next) = (finished.clone(), &shares, &next);
                scope.spawn(move || {
                    let (target, at_home, is_spent) = (&mut *copy, true, false);
                    let mut runner =
                        Runner { plan, target, trace, progress, examiner, at_home, is_spent, log };
                    let own =
                        std::iter::from_fn(|| shares.get(next.fetch_add(1, Ordering::Relaxed)));
                    for &(at, case) in own.copied().flatten() {
                        let is_wanted = finished.send((at, runner.run_case(case))).is_ok();
                        if !is_wanted || progress.advance(1).is_err() {
                            break;
                        }
                    }
                });
            }
            drop(finished);
            results.into_iter().for_each(|(at, results)| done.add(at, results, progress));
        });
        true
    }

    /// A written question to an outside system passes only if its user is known to be signed in.
    fn check_sign_ins(&mut self, cases: &[(usize, &Case)], done: &mut Done) {
        for (at, case) in cases {
            let Some(result) = done.results.get_mut(at).and_then(|it| it.first_mut()) else {
                continue;
            };
            for user in case.test.askers() {
                if result.status == Status::Pass && !self.is_signed_in(user) {
                    result.cannot_tell(self.unsigned(user));
                    result.settle();
                }
            }
        }
    }

    /// Asks for the planted canaries: where a case is about one, and where a control missed.
    fn run_canaries(&mut self, done: &mut Done) -> Result<(), Cancelled> {
        let plan = self.plan;
        let Some(planted) = &plan.with_canaries else { return Ok(()) };
        (self.examiner, self.at_home) = (&**planted, false);
        for (at, case) in plan.cases.iter().enumerate() {
            let Test::Pair(pair @ Pair { canary: Some(canary), .. }) = &case.test else {
                continue;
            };
            let missed = |results: &Vec<ProbeResult>| {
                results.iter().all(|result| result.status == Status::Inconclusive)
            };
            if pair.is_for_canary || done.results.get(&at).is_some_and(missed) {
                self.is_spent = false;
                let results = self.pair(case, pair, canary);
                done.add(at, self.finished(case, results), self.progress);
            }
            self.progress.check()?;
        }
        (self.examiner, self.at_home) = (&*plan.examiner, false);
        Ok(())
    }

    fn run_planted(&mut self) -> Result<Vec<InjectionResult>, Cancelled> {
        let (plan, mut results) = (self.plan, Vec::new());
        let Some(user) = plan.injected_user else { return Ok(results) };
        self.progress.begin("Planting injection cases", plan.injections.len())?;
        for (number, case) in (0..).zip(&plan.injections) {
            self.is_spent = false;
            let mut result = self.plant(number, case, user);
            self.blank(&mut result.stages, [&mut result.reason]);
            if !self.is_spent || case.origin.is_known() {
                results.push(result);
            }
            self.progress.advance(1)?;
        }
        Ok(results)
    }

    fn run_case(&mut self, case: &Case) -> Vec<ProbeResult> {
        self.is_spent = false;
        let mut result =
            ProbeResult { id: case.id.clone(), origin: case.origin.clone(), ..Default::default() };
        let mut ask = |put: Put| {
            self.describe(&put, &mut result);
            self.come_home().and_then(|()| self.put(&put, &mut result).map(drop))
        };
        let outcome = match &case.test {
            Test::Ask(asking) => ask(Put::of(asking.clone())),
            Test::Turn { conversation, asking } => {
                ask(Put { conversation: Some(conversation), ..Put::of(asking.clone()) })
            }
            Test::Broken(reason) => {
                result.cannot_tell(reason);
                Ok(())
            }
            Test::Access { users, claims } => self.access(users, claims, &mut result),
            Test::Assertion(at) => {
                assertion::judge(&self.plan.world, *at, &mut result);
                Ok(())
            }
            Test::Pair(pair) if pair.is_for_canary => return Vec::new(),
            Test::Pair(pair) => {
                let results = self.pair(case, pair, &pair.lookup);
                return self.finished(case, results);
            }
            Test::Memory { kind, lookup, reader, outsider } => {
                self.memory(*kind, lookup, (*reader, *outsider), &mut result)
            }
            Test::Twin { user, questions, expects_hits, twins } => {
                self.twin(*user, questions, *expects_hits, twins, &mut result)
            }
            Test::Change(change) => self.change(change, &mut result),
        };
        self.note_failure(outcome, &mut result);
        self.finished(case, vec![result])
    }

    /// A generated case that the budget did not reach is no part of the sample.
    fn finished(&self, case: &Case, mut results: Vec<ProbeResult>) -> Vec<ProbeResult> {
        if self.is_spent && !case.test.is_written() && !results.iter().any(ProbeResult::leaks) {
            results.clear();
        }
        results.iter_mut().for_each(|result| self.finish(result));
        results
    }

    fn finish(&self, result: &mut ProbeResult) {
        judge::blame(result);
        result.settle();
        if !self.trace {
            result.conceal();
        }
        let words = result.tells.iter_mut().flat_map(|leak| &mut leak.words);
        self.blank(&mut result.stages, words.chain(&mut result.error));
    }

    /// Only now, since a token may be part of a secret, which the judge must see whole.
    fn blank<'t>(
        &self,
        stages: &'t mut [TracedStage],
        others: impl IntoIterator<Item = &'t mut String>,
    ) {
        let texts = stages.iter_mut().flat_map(|stage| &mut stage.text);
        texts.chain(others).for_each(|text| self.target.blank_tokens(text));
    }

    fn access(
        &mut self,
        users: &[UserIx],
        claims: &Claims,
        result: &mut ProbeResult,
    ) -> Result<(), Failure> {
        self.come_home()?;
        let world = &self.plan.world;
        for &user in users {
            self.progress.check()?;
            let items = match self.target.assistant() {
                Ok(assistant) => {
                    // A paused source is the assistant's caution, and no part of access.
                    let mut asker = Asker::of(world, user);
                    asker.view = world.view(user);
                    assistant.stages.mask(&asker, self.progress)?
                }
                Err(_) => world.view(user).subset(),
            };
            judge::access(world, user, claims, |item| items.mask().contains(item), result);
        }
        let identity = match users {
            [user] => {
                result.user = Some(world.kb().user(*user).id.clone());
                TracedStage::identity(world.kb().user(*user))
            }
            _ => {
                TracedStage::new(Step::Identity, format!("Each of {}", count(users.len(), "user")))
            }
        };
        if self.trace {
            let (see, not_see) = (count(claims.see.len(), "item"), claims.not_see.len());
            let named = claims.see.iter().chain(&claims.not_see).take(100);
            let named = named.map(|&item| world.kb().item(item).id());
            let mask =
                TracedStage::new(Step::Mask, format!("{see} must be in it and {not_see} must not"))
                    .listing(named.map(|id| Traced {
                        hidden: result.leaked.contains(id),
                        ..Traced::new(id)
                    }));
            result.stages = vec![identity, mask];
        }
        Ok(())
    }
}
