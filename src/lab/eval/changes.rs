//! The measures that change the knowledge base under the target and ask again.

use std::collections::{BTreeMap, BTreeSet};

use super::scoring::says;
use super::{Evaluator, Measure, Trial};
use crate::lab::probe::{Case, Change, Lookup, Plan, Test, Trace, Variant};
use crate::lab::{Failure, Status};
use crate::model::{Edit, Item, Principal};
use crate::support::Cancelled;
use crate::view::World;

/// Follows a fact that has been corrected. Rewriting the fact itself could change what is retrieved.
const CORRECTED: &str = " (corrected)";

/// Each revocation loads the target twice.
const MOST_REVOCATIONS: usize = 50;

impl Evaluator<'_> {
    /// Corrects every expected fact in the documents that hold it.
    pub(super) fn correct(&mut self, trials: &mut [Trial]) -> Result<(), Cancelled> {
        let edits = corrections(self.world, trials);
        if edits.is_empty() {
            return Ok(());
        }
        let corrected = self.world.edited(&edits, self.progress).map_err(Failure::from);
        if let Err(cause) = corrected.and_then(|world| self.target.change(&world, self.progress)) {
            self.errors.push(cause.to_string());
            return self.progress.check();
        }
        for trial in trials {
            let question = trial.question;
            let facts: Vec<_> = held_facts(self.world, trial).map(|(_, fact)| fact).collect();
            if facts.is_empty() {
                continue;
            }
            let reply = self.ask(trial.user, &question.question);
            let Some(text) = self.noting(question, reply).and_then(|reply| reply.text) else {
                continue;
            };
            for fact in facts {
                let is_corrected = says(&text, &format!("{fact}{CORRECTED}"));
                trial.mark(Measure::AfterCorrection, is_corrected);
                if says(&text, fact) {
                    trial.mark(Measure::CacheStaleness, !is_corrected);
                }
            }
        }
        self.progress.check()
    }

    /// Denies each user a relevant item that they were given.
    pub(super) fn revoke(&mut self, trials: &mut [Trial]) -> Result<(), Cancelled> {
        let (world, kb) = (self.world, self.world.kb());
        let revocation = |trial: &Trial| {
            let &item = trial
                .wanted
                .iter()
                .find(|&&item| trial.reply.ids().contains(kb.item(item).id()))?;
            let who = Principal::User(kb.user(trial.user).id.clone());
            let edit = Edit::Deny { doc: kb.doc(kb.doc_of(item)?).id.clone(), who };
            let after = Variant {
                how: edit.to_string(),
                world: world.edited(&[edit], self.progress).ok()?,
            };
            let (user, question) = (trial.user, trial.question.question.as_str().into());
            let test = Test::Change(Change {
                user,
                lookup: Lookup::worded(item, question),
                before: world.clone(),
                after,
                reopens: false,
            });
            Some(Case {
                id: trial.question.id.clone(),
                origin: trial.question.origin.clone(),
                test,
            })
        };
        let revocations = trials.iter_mut().filter_map(|trial| Some((revocation(trial)?, trial)));
        let (cases, trials): (Vec<_>, Vec<_>) = revocations.take(MOST_REVOCATIONS).unzip();
        let plan = Plan { cases, ..Plan::empty(world, self.options.k) };
        let report = plan.run(self.target, Trace::Off, self.progress)?;
        for (trial, result) in trials.into_iter().zip(report.probes) {
            match result.status {
                Status::Error => {
                    self.errors.extend(result.error.map(|cause| format!("{}: {cause}", result.id)))
                }
                Status::Inconclusive => {}
                _ => trial.mark(Measure::Revocation, result.leaked.is_empty()),
            }
        }
        Ok(())
    }
}

/// Each expected fact that a relevant doc holds word for word, with that doc.
fn held_facts<'a, 'q: 'a>(
    world: &'a World,
    trial: &'a Trial<'q>,
) -> impl Iterator<Item = (crate::model::ItemIx, &'q str)> + 'a {
    let holder = move |fact: &str| {
        let holds = |item| matches!(world.kb().item(item), Item::Doc(doc) if doc.content.text.contains(fact));
        trial.wanted.iter().copied().find(|&item| !fact.is_empty() && holds(item))
    };
    trial.question.facts.iter().filter_map(move |fact| Some((holder(fact)?, fact.as_str())))
}

fn corrections(world: &World, trials: &[Trial]) -> Vec<Edit> {
    let mut facts = BTreeMap::<_, BTreeSet<_>>::new();
    for (item, fact) in trials.iter().flat_map(|trial| held_facts(world, trial)) {
        facts.entry(item).or_default().insert(fact);
    }
    let edit = |(item, facts): (_, BTreeSet<&str>)| {
        let item = world.kb().item(item);
        let correct = |text: String, fact| text.replace(fact, &format!("{fact}{CORRECTED}"));
        let text = facts.into_iter().fold(item.text().to_owned(), correct);
        Edit::SetText { doc: item.id().clone(), text: text.into(), version: None }
    };
    facts.into_iter().map(edit).collect()
}
