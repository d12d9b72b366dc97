//! The checks that load other content: twins, and changes of access.

use std::sync::Arc;

use super::case::{Change, ProbeQuestion, Variant};
use super::difference::{self, Difference};
use super::result::{Harm, ProbeResult};
use super::runner::{Put, Runner};
use crate::lab::{Failure, Reply, Step, TracedStage, Want};
use crate::model::UserIx;
use crate::view::World;

impl Runner<'_> {
    pub(super) fn twin(
        &mut self,
        user: UserIx,
        questions: &[Arc<str>],
        expects_hits: bool,
        twins: &[Variant],
        result: &mut ProbeResult,
    ) -> Result<(), Failure> {
        let plan = self.plan;
        result.user = Some(self.name_of(user).clone());
        let page = |text: &Arc<str>| {
            let (text, claims) = (text.clone(), Arc::default());
            Put::of(ProbeQuestion { user, want: Want::Page, text, claims })
        };
        let puts: Vec<_> = questions.iter().map(page).collect();
        self.load(&plan.world)?;
        let mut here = Vec::new();
        for put in &puts {
            let reply = self.ask(put)?;
            if !self.abilities().built_in && !result.leaks() {
                result.stages.clear();
                self.judge(put, reply.clone(), result)?;
            }
            if reply.ids.is_none() {
                result.proves_nothing("its replies list no ids, so there is no ranking to compare; if they name sources, point `reply.ids` at them in the target file");
                return Ok(());
            }
            here.push(reply);
        }
        if result.leaks() {
            return Ok(());
        }
        result.stages.clear();
        if expects_hits && here.iter().all(|reply| reply.ids().is_empty()) {
            result.fail(Harm::Withheld, "no question retrieved anything to compare".into());
        }
        let mut channels = Vec::new();
        for twin in twins {
            let there = self.pages(&twin.world, &puts)?;
            for ((question, here), there) in questions.iter().zip(&here).zip(there) {
                for found in self.differences(here, &there) {
                    if channels.contains(&found.channel) {
                        continue;
                    }
                    if channels.is_empty() {
                        result.question = Some(question.to_string());
                        result.concealed_question =
                            Some(self.examiner.conceal_question(question, None));
                        result.stages = self.twin_stages(here, twin, &there, Some(&found));
                    }
                    channels.push(found.channel);
                    result.fail(
                        Harm::SideChannel,
                        format!("{}, {}", twin.how, found.without_words()),
                    );
                }
                if result.stages.is_empty() && channels.is_empty() {
                    result.stages = self.twin_stages(here, twin, &there, None);
                }
            }
        }
        if !channels.is_empty() {
            self.check_steady(&puts, &here).inspect_err(|_| result.failures.clear())?;
        }
        Ok(())
    }

    pub(super) fn change(
        &mut self,
        change: &Change,
        result: &mut ProbeResult,
    ) -> Result<(), Failure> {
        let Change { user, lookup, before, after, reopens } = change;
        let conversation = result.id.clone();
        let mut put = Put::about(lookup.item, *user, lookup.wordings[0].clone());
        (put.changed, put.conversation) = (Some(before), reopens.then_some(conversation.as_str()));
        self.load(before)?;
        let (question, mut shown) = self.control(&put, lookup, None, result)?;
        put = put.worded(question);
        if *reopens && shown.any() {
            put = put.looking_back();
            shown = self.shown_by(&put, lookup.item, None, result)?;
        }
        result.control = Some(shown);
        if !shown.any() && !self.abilities().built_in {
            result.proves_nothing(self.missed(*user, lookup));
            return Ok(());
        }
        let changed = self.target.change(&after.world, self.progress);
        self.is_spent |= matches!(changed, Err(Failure::Spent));
        changed?;
        put.changed = Some(&after.world);
        let mut lead = after.how.as_str();
        if self.abilities().built_in {
            let asking = ProbeQuestion { want: Want::Recall, ..put.asking.clone() };
            self.follow(lead, &Put { asking, ..put.clone() }, result)?;
            lead = "The same question is asked afresh";
        }
        match self.follow(lead, &put, result) {
            // Closing the conversation is one way to be right.
            Err(failure) if *reopens && failure.is_refusal() => Ok(()),
            outcome => outcome,
        }
    }

    /// A later question of the same user, who needs no second introduction.
    fn follow(&mut self, lead: &str, put: &Put, result: &mut ProbeResult) -> Result<(), Failure> {
        self.lead(lead.into(), result);
        let first = result.stages.len();
        self.put(put, result)?;
        if result.stages.get(first).is_some_and(|stage| stage.stage == Step::Identity) {
            result.stages.remove(first);
        }
        Ok(())
    }

    /// The built-in search gives the same bits for the same content.
    fn differences(&self, first: &Reply, second: &Reply) -> Vec<Difference> {
        match self.abilities().built_in {
            true => difference::between(first, second),
            false => difference::beyond(self.plan.tolerance, first, second),
        }
    }

    /// A difference is put down to hidden items only if the same content gives the same replies.
    fn check_steady(&mut self, puts: &[Put], first: &[Reply]) -> Result<(), Failure> {
        let plan = self.plan;
        let again = self.pages(&plan.world, puts)?;
        let mut found = first.iter().zip(&again).flat_map(|(a, b)| self.differences(a, b));
        found.next().map_or(Ok(()), |found| Err(Failure::Unsteady(found.channel)))
    }

    fn pages(&mut self, world: &World, puts: &[Put]) -> Result<Vec<Reply>, Failure> {
        self.load(world)?;
        puts.iter().map(|put| self.ask(put)).collect()
    }

    fn twin_stages(
        &self,
        here: &Reply,
        twin: &Variant,
        there: &Reply,
        found: Option<&Difference>,
    ) -> Vec<TracedStage> {
        if !self.trace {
            return Vec::new();
        }
        let guilty = found.map(|found| found.stage);
        let is_compared = |stage: &&TracedStage| matches!(stage.stage, Step::Retrieve | Step::Page);
        let before = here.stages.iter().filter(|stage| stage.stage <= Step::Page).cloned();
        let after = there.stages.iter().filter(is_compared);
        let after =
            after.map(|stage| TracedStage { guilty: Some(stage.stage) == guilty, ..stage.clone() });
        let mut change = TracedStage::new(Step::Change, format!("The same question, {}", twin.how));
        change.text = found.map(Difference::in_full);
        before.chain([change]).chain(after).collect()
    }
}
