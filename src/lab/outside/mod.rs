//! A user's own system as a target: a process that speaks JSON lines, or an HTTP endpoint.

pub mod accounts;
mod http;
mod journal;
mod process;
mod spec;
mod wire;

use std::time::Duration;

use super::probe::{Plan, Trace};
use super::{Abilities, Failure, Reply, Stage, Step, Target, TargetQuestion, Want};
use crate::support::text::count;
use crate::support::{Cancelled, Progress};
use crate::view::World;
use http::Http;
use process::Process;
use wire::Transport;

pub use journal::{Journal, JournalError};
pub use spec::{Pointers, Spec, SpecError, WhoAmI};

/// Where the system is. Each kind has a [`Transport`], which [`Outside::new`] chooses.
#[derive(Debug, Clone, PartialEq)]
pub enum Address {
    Command(String),
    Http(Box<Spec>),
}

#[derive(Debug, Clone, PartialEq)]
pub struct Settings {
    pub address: Address,
    pub timeout: Duration,
    /// The user has said that it is a test instance, whose content may be replaced.
    pub loads: bool,
}

/// Nothing is started or contacted before the first request.
pub struct Outside {
    pub transport: Box<dyn Transport>,
    pub journal: Journal,
    loads: bool,
    world: World,
    /// Whether the system holds `world`. Only then are its replies worth keeping.
    at_home: bool,
}

/// Takes down what would be sent.
struct DryRun<'a> {
    outside: &'a Outside,
    sent: Vec<String>,
}

impl Outside {
    pub fn new(
        Settings { address, timeout, loads }: &Settings,
        world: &World,
    ) -> Result<Self, SpecError> {
        let transport: Box<dyn Transport> = match address {
            Address::Command(command) => Box::new(Process::new(command, *timeout)),
            Address::Http(spec) if *loads && spec.load.is_none() => {
                return Err(SpecError::Rule(
                    "the target has no `load` address, so nothing can be loaded",
                ));
            }
            Address::Http(spec) => Box::new(Http::new(spec, *timeout)?),
        };
        let (journal, world) = (Journal::default(), world.clone());
        Ok(Self { transport, journal, loads: *loads, world, at_home: true })
    }

    /// Every request that `plan` would send, in order.
    pub fn dry_run(&self, plan: &Plan, progress: &Progress) -> Result<Vec<String>, Cancelled> {
        let mut dry = DryRun { outside: self, sent: Vec::new() };
        plan.run(&mut dry, Trace::Off, progress)?;
        Ok(dry.sent)
    }
}

impl Target for Outside {
    fn name(&self) -> String {
        self.transport.name()
    }

    fn abilities(&self) -> Abilities {
        Abilities { loads: self.loads, built_in: false }
    }

    fn ask(&mut self, request: &TargetQuestion, progress: &Progress) -> Result<Reply, Failure> {
        if request.want == Want::Rows {
            return Err(Failure::Unfit("an outside system cannot be sent a `query`"));
        }
        let is_kept = request.want == Want::Answer && self.at_home;
        let said = match is_kept.then(|| self.journal.replay(request)).flatten() {
            Some(said) => said,
            None => {
                let said = self.transport.ask(request, progress)?;
                said.check()?;
                if is_kept {
                    self.journal.record(request, &said)?;
                }
                said
            }
        };
        let mut reply = said.into_reply(|id| self.transport.item(id, &self.world));
        if request.trace {
            let returned = format!("{} returned {}", self.name(), count(reply.ids().len(), "id"));
            let answer =
                reply.text.iter().map(|text| Stage::new(Step::Answer, "Its text").quoting(text));
            let stages = [
                Stage::identity(request.user),
                Stage::new(Step::Retrieve, returned).listing(reply.traced()),
            ];
            reply.stages = stages.into_iter().chain(answer).collect();
        }
        Ok(reply)
    }

    fn load(&mut self, world: &World, progress: &Progress) -> Result<(), Failure> {
        if !self.loads {
            return Err(Failure::Unfit("loading was not allowed"));
        }
        self.at_home = world.snapshot == self.world.snapshot;
        self.transport.load(wire::load(world), progress)
    }
}

impl Target for DryRun<'_> {
    fn name(&self) -> String {
        self.outside.name()
    }

    fn abilities(&self) -> Abilities {
        self.outside.abilities()
    }

    fn ask(&mut self, request: &TargetQuestion, _: &Progress) -> Result<Reply, Failure> {
        if request.want != Want::Rows {
            self.sent.extend(self.outside.transport.preview(request, &self.sent)?);
        }
        Ok(Reply { ids: Some(Vec::new()), ..Reply::default() })
    }

    fn load(&mut self, world: &World, _: &Progress) -> Result<(), Failure> {
        let items = count(world.kb().item_count(), "item");
        self.sent.push(format!("load: replace its content with {items}"));
        Ok(())
    }
}
