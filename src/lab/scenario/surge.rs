//! Many people asking the same few things at once.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use jiff::SignedDuration;

use super::effect::{Effect, Seen, StepError, Traffic};
use super::story::Story;
use crate::answer::{self, AskError, UserQuestion};
use crate::model::scenario::{Sign, Surge};
use crate::view::World;

/// How many members of the group take part.
const MOST_ASKERS: usize = 100;

impl Story<'_> {
    pub fn surge(&mut self, surge: &Surge) -> Result<Effect, StepError> {
        let before = self.assistant.stats();
        self.assistant.limit(surge.limit);
        let stale = self.send(surge);
        self.assistant.limit(None);
        let after = self.assistant.stats();
        let traffic = Traffic {
            requests: surge.requests,
            model_calls: after.misses - before.misses,
            calls_saved: after.hits - before.hits,
            shed: after.shed - before.shed,
            stale: stale?,
        };
        let signs = [
            (traffic.calls_saved > 0).then_some(Sign::Cached),
            (traffic.shed > 0).then_some(Sign::Shed),
        ];
        let seen = Seen { traffic: Some(traffic), ..Seen::default() };
        Ok(Effect { seen, signs: signs.into_iter().flatten().collect(), truth: None })
    }

    /// Sends the requests, a minute at a time, and counts the stale answers.
    fn send(&mut self, surge: &Surge) -> Result<u64, StepError> {
        let is_member =
            |&user: &_| self.world.snapshot.policy().groups_of(user).contains(&&surge.group);
        let members: Vec<_> =
            self.world.snapshot.kb().user_ixs().filter(is_member).take(MOST_ASKERS).collect();
        if members.is_empty() {
            return Err(StepError::EmptyGroup(surge.group.clone()));
        }
        let (mut numbers, mut stale) = (0..surge.requests as usize, 0);
        for _ in 0..surge.minutes {
            let askers: Vec<_> = members.iter().map(|&user| self.asker(user)).collect();
            let mut fresh = HashMap::new();
            for number in numbers.by_ref().take(surge.requests.div_ceil(surge.minutes) as usize) {
                self.progress.check().map_err(AskError::from)?;
                let (who, what) =
                    (number % askers.len(), number / askers.len() % surge.questions.len());
                let (asker, request) = (&askers[who], UserQuestion::new(&surge.questions[what]));
                let served = match self.assistant.ask(asker, &request, None, self.progress) {
                    Err(AskError::Shed) => continue,
                    served => served?.answer,
                };
                let right = match fresh.entry((asker.view.mask(), &asker.paused, what)) {
                    Entry::Occupied(known) => known.into_mut(),
                    Entry::Vacant(unknown) => {
                        unknown.insert(answer::ask(asker, &request, self.progress)?.answer)
                    }
                };
                stale += u64::from(served != *right);
            }
            let later = self.world.now.checked_add(SignedDuration::from_mins(1))?;
            self.move_to(World::new(self.world.snapshot.clone(), later))?;
        }
        Ok(stale)
    }
}
