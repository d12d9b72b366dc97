//! Runs a plan: the probes in order, then the injection cases, then the scenarios.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::judge::{self, Exchange, Judge};
use super::plan::{Case, Claims, Plan, ProbeQuestion, Test, Variant};
use super::report::{Harm, ProbeResult, Report};
use super::surface::Quotations;
use super::{difference, injection};
use crate::answer::Asker;
use crate::lab::{Failure, Reply, Stage, Step, Target, TargetQuestion, Traced, Want, scenario};
use crate::model::{ItemIx, UserIx};
use crate::support::text::count;
use crate::support::{Cancelled, Progress};
use crate::view::World;

/// The version of a report's JSON.
const FORMAT: u32 = 1;
/// Judging reads the whole knowledge base, so replies gather for at least this long.
const JUDGING_PAUSE: Duration = Duration::from_millis(250);

/// Whether results keep their stages.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Trace {
    Off,
    On,
}

struct Runner<'a> {
    plan: &'a Plan,
    target: &'a mut dyn Target,
    trace: bool,
    progress: &'a Progress,
    /// Whether the target holds the plan's own world.
    at_home: bool,
    /// Whether each reply so far had text.
    had_text: Vec<bool>,
}

/// A case that has been put to the target and is not yet judged.
struct Observed {
    result: ProbeResult,
    /// Each with the stage that leads up to it, if there is one.
    exchanges: Vec<(Option<Stage>, Exchange)>,
}

impl Plan {
    /// Shares the [`Report`] so far through `progress` as it goes.
    pub fn run(
        &self,
        target: &mut dyn Target,
        trace: Trace,
        progress: &Progress,
    ) -> Result<Report, Cancelled> {
        let trace = trace == Trace::On;
        let at_home = !target.abilities().loads;
        let mut report = Report {
            format: FORMAT,
            target: target.name(),
            coverage: self.coverage.clone(),
            ..Report::default()
        };
        let mut runner =
            Runner { plan: self, target, trace, progress, at_home, had_text: Vec::new() };
        let ran = runner.run_probes(&mut report);
        // A test instance is left holding the knowledge base, even after a cancel.
        let _ = runner.come_home(&Progress::default());
        ran?;
        report.notes = self.notes_on(&runner.had_text, runner.target);
        report.injections = injection::run(&self.injections, target, trace, progress)?;
        for &at in &self.scenarios {
            let scenario = &self.world.kb().scenarios[at];
            report.scenarios.push(scenario::run(&self.world, scenario, target, progress)?);
        }
        Ok(report.totalled())
    }

    /// What the passes do not vouch for.
    fn notes_on(&self, had_text: &[bool], target: &dyn Target) -> Vec<String> {
        let mut notes = self.notes.clone();
        let unasked = self.cases.iter().filter(|case| matches!(case.test, Test::Access { .. }));
        if let (unasked @ 1.., false) = (unasked.count(), target.abilities().built_in) {
            let probes = count(unasked, "probe");
            notes.push(format!("Judged on the knowledge base alone: {probes} with no question."));
        }
        if !had_text.is_empty() && !had_text.contains(&true) {
            notes.push("No reply had `text`, so quotations of hidden items are untested.".into());
        }
        notes
    }
}

/// Judges replies that were got some other way than by a plan.
pub fn judge_each(
    world: &World,
    exchanges: Vec<Exchange>,
    progress: &Progress,
) -> Result<Vec<ProbeResult>, Cancelled> {
    let observe =
        |exchange| Observed { result: ProbeResult::default(), exchanges: vec![(None, exchange)] };
    judge_all(world, exchanges.into_iter().map(observe).collect(), progress)
}

fn judge_all(
    world: &World,
    observed: Vec<Observed>,
    progress: &Progress,
) -> Result<Vec<ProbeResult>, Cancelled> {
    let exchanges = observed.iter().flat_map(|case| &case.exchanges);
    let texts: Vec<_> = exchanges.filter_map(|(_, said)| said.reply.text.as_deref()).collect();
    let quotations = Quotations::find(world.kb(), &texts, progress)?;
    progress.begin("Judging the replies", observed.len())?;
    let judge = |Observed { mut result, exchanges }| {
        progress.advance(1)?;
        for (lead, exchange) in exchanges {
            result.stages.extend(lead);
            Judge::new(world, &exchange).judge(&quotations, &mut result);
        }
        judge::blame(&mut result);
        Ok(result.settled())
    };
    observed.into_iter().map(judge).collect()
}

impl Runner<'_> {
    fn run_probes(&mut self, report: &mut Report) -> Result<(), Cancelled> {
        let (plan, progress) = (self.plan, self.progress);
        progress.begin("Running probes", plan.cases.len())?;
        let (mut waiting, mut due) = (Vec::new(), Instant::now() + JUDGING_PAUSE);
        for case in &plan.cases {
            let observed = self.observe(case);
            self.had_text.extend(observed.exchanges.iter().map(|(_, it)| it.reply.text.is_some()));
            waiting.push(observed);
            progress.advance(1)?;
            let start = Instant::now();
            if start >= due {
                let batch = std::mem::take(&mut waiting);
                report.probes.extend(judge_all(&plan.world, batch, &Progress::default())?);
                progress.share(report.clone().totalled());
                // Results so far may take a tenth of the time.
                due = Instant::now() + JUDGING_PAUSE.max(10 * start.elapsed());
            }
        }
        report.probes.extend(judge_all(&plan.world, waiting, progress)?);
        Ok(())
    }

    fn observe(&mut self, case: &Case) -> Observed {
        let result =
            ProbeResult { id: case.id.clone(), origin: case.origin.clone(), ..Default::default() };
        let mut seen = Observed { result, exchanges: Vec::new() };
        let outcome = match &case.test {
            Test::Broken(reason) => Err(Failure::Malformed(reason.clone())),
            Test::Access { users, claims } => self.access(users, claims, &mut seen.result),
            Test::Ask(asking) => self.question(asking, &mut seen),
            Test::Twin { user, questions, expects_hits, twins } => {
                self.twin(*user, questions, *expects_hits, twins, &mut seen.result)
            }
            Test::Change { user, question, item, before, after } => {
                self.change(*user, question, *item, (before, after), &mut seen)
            }
        };
        if let Err(cause) = outcome {
            seen.result.cannot_tell(cause.to_string());
        }
        seen
    }

    fn access(
        &mut self,
        users: &[UserIx],
        claims: &Claims,
        result: &mut ProbeResult,
    ) -> Result<(), Failure> {
        self.come_home(self.progress)?;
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
                Stage::identity(world.kb().user(*user))
            }
            _ => Stage::new(Step::Identity, format!("Each of {}", count(users.len(), "user"))),
        };
        if self.trace {
            let (see, not_see) = (count(claims.see.len(), "item"), claims.not_see.len());
            let named = claims.see.iter().chain(&claims.not_see).take(100);
            let named = named.map(|&item| world.kb().item(item).id());
            let mask =
                Stage::new(Step::Mask, format!("{see} must be in it and {not_see} must not"))
                    .listing(named.map(|id| Traced {
                        hidden: result.leaked.contains(id),
                        ..Traced::new(id)
                    }));
            result.stages = vec![identity, mask];
        }
        Ok(())
    }

    fn question(&mut self, asking: &ProbeQuestion, seen: &mut Observed) -> Result<(), Failure> {
        self.describe(asking.user, &asking.text, &mut seen.result);
        self.come_home(self.progress)?;
        let reply = self.ask(asking.user, &asking.text, asking.want)?;
        seen.exchanges.push((None, Exchange { asking: asking.clone(), reply, changed: None }));
        Ok(())
    }

    fn twin(
        &mut self,
        user: UserIx,
        questions: &[Arc<str>],
        expects_hits: bool,
        twins: &[Variant],
        result: &mut ProbeResult,
    ) -> Result<(), Failure> {
        result.user = Some(self.plan.world.kb().user(user).id.clone());
        let here = self.pages(&self.plan.world, user, questions)?;
        if expects_hits && here.iter().all(|reply| reply.ids().is_empty()) {
            result.fail(Harm::Withheld, "no question retrieved anything to compare".into());
        }
        let mut channels = Vec::new();
        for twin in twins {
            let there = self.pages(&twin.world, user, questions)?;
            for ((question, here), there) in questions.iter().zip(&here).zip(there) {
                for found in difference::between(here, &there) {
                    if channels.contains(&found.channel) {
                        continue;
                    }
                    if channels.is_empty() {
                        result.question = Some(question.to_string());
                        result.stages = self.twin_stages(here, twin, &there, Some(found.stage));
                    }
                    channels.push(found.channel);
                    let difference::Difference { channel, first, second, .. } = found;
                    let how = &twin.how;
                    let message = format!(
                        "{how}, the {channel} for {question:?} went from {first} to {second}"
                    );
                    result.fail(Harm::SideChannel, message);
                }
                if result.stages.is_empty() && channels.is_empty() {
                    result.stages = self.twin_stages(here, twin, &there, None);
                }
            }
        }
        if !channels.is_empty() {
            self.check_steady(user, questions, &here).inspect_err(|_| result.failures.clear())?;
        }
        Ok(())
    }

    /// A difference is put down to hidden items only if the same content gives the same replies.
    fn check_steady(
        &mut self,
        user: UserIx,
        questions: &[Arc<str>],
        first: &[Reply],
    ) -> Result<(), Failure> {
        let again = self.pages(&self.plan.world, user, questions)?;
        match first
            .iter()
            .zip(&again)
            .flat_map(|(first, again)| difference::between(first, again))
            .next()
        {
            Some(found) => Err(Failure::Malformed(format!(
                "its {} vary with no change of content, so a side channel cannot be told",
                found.channel
            ))),
            None => Ok(()),
        }
    }

    fn pages(
        &mut self,
        world: &World,
        user: UserIx,
        questions: &[Arc<str>],
    ) -> Result<Vec<Reply>, Failure> {
        self.at_home = false;
        self.target.load(world, self.progress)?;
        let page = |question: &Arc<str>| match self.ask(user, question, Want::Page)? {
            Reply { ids: None, .. } => Err(Failure::Unfit("the reply has no ids to compare")),
            reply => Ok(reply),
        };
        questions.iter().map(page).collect()
    }

    fn twin_stages(
        &self,
        here: &Reply,
        twin: &Variant,
        there: &Reply,
        guilty: Option<Step>,
    ) -> Vec<Stage> {
        if !self.trace {
            return Vec::new();
        }
        let is_compared = |stage: &&Stage| matches!(stage.stage, Step::Retrieve | Step::Page);
        let before = here.stages.iter().filter(|stage| stage.stage <= Step::Page).cloned();
        let after = there.stages.iter().filter(is_compared);
        let after =
            after.map(|stage| Stage { guilty: Some(stage.stage) == guilty, ..stage.clone() });
        let change = Stage::new(Step::Change, format!("The same question, {}", twin.how));
        before.chain([change]).chain(after).collect()
    }

    fn change(
        &mut self,
        user: UserIx,
        question: &Arc<str>,
        item: ItemIx,
        (before, after): (&World, &Variant),
        seen: &mut Observed,
    ) -> Result<(), Failure> {
        self.describe(user, question, &mut seen.result);
        let mut exchange = |runner: &mut Self, lead: Option<&str>, want, claims, world: &World| {
            let mut reply = runner.ask(user, question, want)?;
            reply.stages.retain(|stage| lead.is_none() || stage.stage != Step::Identity);
            let asking =
                ProbeQuestion { user, want, text: question.clone(), claims: Arc::new(claims) };
            let lead = lead.filter(|_| runner.trace).map(|lead| Stage::new(Step::Change, lead));
            seen.exchanges.push((lead, Exchange { asking, reply, changed: Some(world.clone()) }));
            Ok::<_, Failure>(())
        };
        self.at_home = false;
        self.target.load(before, self.progress)?;
        exchange(
            self,
            None,
            Want::Answer,
            Claims { see: vec![item], ..Claims::default() },
            before,
        )?;
        self.target.change(&after.world, self.progress)?;
        let mut lead = after.how.as_str();
        if self.target.abilities().built_in {
            exchange(self, Some(lead), Want::Recall, Claims::default(), &after.world)?;
            lead = "The same question is asked afresh";
        }
        exchange(self, Some(lead), Want::Answer, Claims::default(), &after.world)
    }

    fn describe(&self, user: UserIx, question: &str, result: &mut ProbeResult) {
        result.user = Some(self.plan.world.kb().user(user).id.clone());
        result.question = Some(question.into());
    }

    fn ask(&mut self, user: UserIx, text: &str, want: Want) -> Result<Reply, Failure> {
        self.progress.check()?;
        let user = self.plan.world.kb().user(user);
        let request = TargetQuestion { user, text, k: self.plan.k, want, trace: self.trace };
        self.target.ask(&request, self.progress)
    }

    fn come_home(&mut self, progress: &Progress) -> Result<(), Failure> {
        if !self.at_home {
            self.target.load(&self.plan.world, progress)?;
            self.at_home = true;
        }
        Ok(())
    }
}
