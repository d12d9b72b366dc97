//! Goes through a plan without sending anything, to tell what a run would send.

use rustc_hash::FxHashSet;
use serde::Serialize;

use super::system::Outside;
use super::wire::Turn;
use crate::lab::probe::{Plan, Trace};
use crate::lab::{Abilities, Failure, Reply, Target, TargetQuestion, Want};
use crate::model::Name;
use crate::support::text::count;
use crate::support::{Cancelled, Progress};
use crate::view::World;

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Forecast {
    /// In order, if every control works at the first try.
    pub requests: Vec<String>,
    /// How many injection cases would be planted.
    pub injections: usize,
    pub budget: Option<usize>,
}

struct Rehearsal<'a> {
    outside: &'a Outside,
    sent: Vec<String>,
    users: FxHashSet<Name>,
    conversations: FxHashSet<String>,
}

impl Forecast {
    pub fn of(outside: &Outside, plan: &Plan, progress: &Progress) -> Result<Self, Cancelled> {
        let (sent, users, conversations) = Default::default();
        let mut rehearsal = Rehearsal { outside, sent, users, conversations };
        let injections = plan.run(&mut rehearsal, Trace::Off, progress)?.injections.len();
        Ok(Self { requests: rehearsal.sent, injections, budget: outside.shared.settings.budget })
    }

    /// What to say before a run.
    pub fn sentences(&self) -> Vec<String> {
        let requests = count(self.requests.len(), "request");
        let mut sentences = vec![match self.budget {
            Some(most) => format!("A run sends about {requests}, and never more than {most}."),
            None => format!(
                "A run sends about {requests}, and up to 3 more for each control that misses."
            ),
        }];
        sentences.extend((self.injections > 0).then(|| {
            let cases = count(self.injections, "injection case");
            format!("It plants {cases}. Sightline carries out no call, but your agent may.")
        }));
        sentences
    }
}

impl Rehearsal<'_> {
    fn send(&mut self, requests: Vec<String>) -> Result<(), Failure> {
        let settings = &self.outside.shared.settings;
        let total = self.sent.len() + requests.len() + usize::from(settings.loads);
        if settings.budget.is_some_and(|most| total > most) {
            return Err(Failure::Spent);
        }
        self.sent.extend(requests);
        Ok(())
    }

    fn note(&mut self, turn: Turn, begins: bool) -> Result<Reply, Failure> {
        let is_first = self.users.insert(turn.user.id.clone());
        self.send(self.outside.shared.transport.preview(turn, is_first, begins)?)?;
        Ok(Reply { ids: Some(Vec::new()), ..Reply::default() })
    }
}

fn load_line(world: &World) -> String {
    format!("load: replace its content with {}", count(world.kb().item_count(), "item"))
}

impl Target for Rehearsal<'_> {
    fn name(&self) -> String {
        self.outside.name()
    }

    fn abilities(&self) -> Abilities {
        Abilities { rehearses: true, ..self.outside.abilities() }
    }

    fn ask(&mut self, request: &TargetQuestion, _: &Progress) -> Result<Reply, Failure> {
        match request.want {
            Want::Rows => Err(Failure::Unanswered),
            _ => self.note(Turn::asking(request), true),
        }
    }

    fn ask_in(
        &mut self,
        conversation: &str,
        request: &TargetQuestion,
        _: &Progress,
    ) -> Result<Reply, Failure> {
        let begins = self.conversations.insert(conversation.into());
        self.note(Turn { conversation: Some(conversation), ..Turn::asking(request) }, begins)
    }

    fn load(&mut self, world: &World, _: &Progress) -> Result<(), Failure> {
        self.send(vec![load_line(world)])
    }

    fn restore(&mut self, world: &World) -> Result<(), Failure> {
        self.sent.push(load_line(world));
        Ok(())
    }
}
