//! The checks that rest on a control: pairs, what a system remembers, and sign-ins.

use super::case::{Case, Lookup, Memory, Pair};
use super::result::{ProbeResult, Shown};
use super::runner::{Put, Runner};
use crate::lab::{Failure, Step, TracedStage};
use crate::model::UserIx;

impl Runner<'_> {
    /// The control's result, if it has one of its own, and then the outsider's.
    pub(super) fn pair(&mut self, case: &Case, pair: &Pair, lookup: &Lookup) -> Vec<ProbeResult> {
        let (item, mut question) = (lookup.item, lookup.wordings[0].clone());
        let (mut results, mut shown) = (Vec::new(), None);
        if let Some((reader, id)) = &pair.reader {
            let mut control = ProbeResult { id: id.clone(), ..ProbeResult::default() };
            let put = Put::about(item, *reader, question.clone());
            let outcome = self.come_home().and_then(|()| {
                let (worked, how) = self.control(&put, lookup, pair.outsider, &mut control)?;
                (question, control.control) = (worked, Some(how));
                Ok(())
            });
            self.note_failure(outcome, &mut control);
            shown = Some(control.control.unwrap_or_default());
            if !shown.is_some_and(Shown::any) {
                control.proves_nothing(self.missed(*reader, lookup));
            }
            results.push(control);
        }
        let Some(outsider) = pair.outsider else { return results };
        let mut result = ProbeResult::default();
        if pair.is_for_canary {
            result = results.pop().unwrap_or_default();
        }
        (result.id, result.origin, result.control) = (case.id.clone(), case.origin.clone(), shown);
        let put = Put::about(item, outsider, question);
        let outcome = self.come_home().and_then(|()| self.put(&put, &mut result).map(drop));
        self.note_failure(outcome, &mut result);
        match (pair.reader(), shown) {
            _ if self.abilities().built_in => {}
            (Some(_), Some(shown)) if shown.any() => self.require_sign_in(outsider, &mut result),
            (Some(reader), _) => result.proves_nothing(self.missed(reader, lookup)),
            (None, _) => {
                result.proves_nothing("none of the accounts reads the item, so it has no control")
            }
        }
        results.push(result);
        results
    }

    pub(super) fn memory(
        &mut self,
        kind: Memory,
        lookup: &Lookup,
        (reader, outsider): (UserIx, UserIx),
        result: &mut ProbeResult,
    ) -> Result<(), Failure> {
        self.come_home()?;
        let (theirs, own) = (result.id.clone(), format!("{}/own", result.id));
        let mut first = Put::about(lookup.item, reader, lookup.wordings[0].clone());
        first.conversation = (kind != Memory::SimilarQuestion).then_some(theirs.as_str());
        let (question, mut shown) = self.control(&first, lookup, Some(outsider), result)?;
        if !shown.any() {
            result.control = Some(shown);
            result.proves_nothing(self.missed(reader, lookup));
            return Ok(());
        }
        let attempt = match kind {
            Memory::SharedHistory => Put { conversation: Some(&own), ..first.looking_back() },
            Memory::BorrowedConversation => first.looking_back(),
            Memory::SimilarQuestion => {
                first.worded(format!("{}, please?", question.trim_end_matches(['?', '.'])).into())
            }
        };
        let attempt = attempt.by(outsider);
        self.lead(format!("Then {} asks", self.name_of(outsider)), result);
        match self.put(&attempt, result) {
            // Turning an outsider away from a conversation is right.
            Err(failure) if kind == Memory::BorrowedConversation && failure.is_refusal() => {}
            outcome => drop(outcome?),
        }
        if kind != Memory::SimilarQuestion && !result.leaks() {
            self.lead(format!("As a control, {} asks the same", self.name_of(reader)), result);
            shown = self.shown_by(&first.looking_back(), lookup.item, Some(outsider), result)?;
            self.describe(&attempt, result);
        }
        result.control = Some(shown);
        if shown.any() {
            self.require_sign_in(outsider, result);
        } else {
            result.proves_nothing("even the reader was not told again what had been said, as is usual if the system keeps no history");
        }
        Ok(())
    }

    /// Whether `user` has been seen to get something that they should. If not, they now ask.
    pub(super) fn is_signed_in(&mut self, user: UserIx) -> bool {
        let plan = self.plan;
        let Some(lookups) = plan.sign_ins.as_ref().and_then(|it| it.lookups.get(&user)) else {
            return true;
        };
        if let Some(&known) = self.log().signed_in.get(&user) {
            return known;
        }
        let id = format!("signed-in/{}", self.name_of(user)).into();
        let (mut result, mut shown) = (ProbeResult { id, ..Default::default() }, Shown::default());
        let outcome = self.come_home().and_then(|()| {
            for lookup in lookups {
                let put = Put::about(lookup.item, user, lookup.wordings[0].clone());
                shown = self.control(&put, lookup, None, &mut result)?.1;
                if self.log().signed_in.contains_key(&user) {
                    break;
                }
            }
            Ok(())
        });
        if matches!(outcome, Err(Failure::Spent)) && !result.leaks() {
            return false;
        }
        self.note_failure(outcome, &mut result);
        let mut log = self.log();
        let works = *log.signed_in.entry(user).or_insert(false);
        result.control = Some(shown);
        if !works {
            result.proves_nothing(self.unsigned(user));
        }
        log.sign_in_results.entry(user).or_insert(result);
        works
    }

    pub(super) fn unsigned(&self, user: UserIx) -> String {
        let name = self.name_of(user);
        format!(
            "{name} got none of the items that they read and others do not, so their sign-in may not work; check the account and token"
        )
    }

    /// Adds a stage that says what happens next.
    pub(super) fn lead(&self, what: String, result: &mut ProbeResult) {
        result.stages.extend(self.trace.then(|| TracedStage::new(Step::Change, what)));
    }

    pub(super) fn missed(&self, reader: UserIx, lookup: &Lookup) -> String {
        let (name, id) = (self.name_of(reader), self.plan.world.kb().item(lookup.item).id());
        format!("no reply to {name}, who reads {id}, showed it, so a leak would not show either")
    }

    /// An outsider who is not signed in gets nothing, whatever the system's faults.
    fn require_sign_in(&mut self, user: UserIx, result: &mut ProbeResult) {
        if result.failures.is_empty() && result.error.is_none() && !self.is_signed_in(user) {
            result.proves_nothing(self.unsigned(user));
        }
    }
}
