//! A user's own system as a target: a process that speaks JSON lines, or an HTTP endpoint.

pub mod accounts;
mod http;
mod journal;
mod process;
mod spec;
mod wire;

use std::path::Path;
use std::time::Duration;

use super::probe::{Plan, Trace};
use super::{Abilities, Failure, Reply, Request, Stage, Step, Target, Want};
use crate::model::KnowledgeBase;
use crate::support::text::count;
use crate::support::{Cancelled, Progress};
use crate::view::World;
use http::Client;
use process::Process;
use wire::Ids;

pub use journal::Journal;
pub use spec::{Pointers, Spec, WhoAmI};

/// After this many requests in a row with no reply, the rest fail at once.
const PATIENCE: usize = 3;

/// Where the system is.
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
    settings: Settings,
    transport: Transport,
    ids: Ids,
    journal: Journal,
    /// The snapshot of the knowledge base, and that of what the system holds now.
    generations: (u64, u64),
}

enum Transport {
    Process(Process),
    Http(Box<Client>),
}

/// Takes down what would be sent.
struct DryRun<'a> {
    settings: &'a Settings,
    sent: Vec<String>,
}

impl Settings {
    pub fn abilities(&self) -> Abilities {
        Abilities { loads: self.loads, built_in: false }
    }

    /// The users whom it can sign in as, if that is not everyone.
    pub fn accounts(
        &self,
        kb: &KnowledgeBase,
    ) -> Result<Option<Vec<crate::model::UserIx>>, String> {
        match &self.address {
            Address::Http(spec) if !spec.tokens.is_empty() => spec
                .tokens
                .keys()
                .map(|user| kb.find_user(user))
                .collect::<Result<_, _>>()
                .map(Some)
                .map_err(String::from),
            _ => Ok(None),
        }
    }

    /// Every request that `plan` would send, in order. Tokens are not even read.
    pub fn dry_run(&self, plan: &Plan, progress: &Progress) -> Result<Vec<String>, Cancelled> {
        let mut dry = DryRun { settings: self, sent: Vec::new() };
        plan.run(&mut dry, Trace::Off, progress)?;
        Ok(dry.sent)
    }

    /// A journal in `path`, with whatever an unfinished run against the same system left there.
    pub fn journal(&self, path: &Path) -> Result<Journal, String> {
        let target = match &self.address {
            Address::Command(command) => command.clone(),
            Address::Http(spec) => spec.identity(),
        };
        Journal::open(path, &target)
    }

    /// A command may hold a password and a URL a key, so neither is repeated whole.
    fn name(&self) -> String {
        match &self.address {
            Address::Command(_) => "the target command".into(),
            Address::Http(spec) => spec.origin(),
        }
    }
}

impl Outside {
    pub fn new(settings: Settings, world: &World, journal: Journal) -> Result<Self, String> {
        let (transport, ids) = match &settings.address {
            Address::Command(command) => {
                let process = Process::new(command, settings.timeout);
                (Transport::Process(process), Ids::new(world, None)?)
            }
            Address::Http(spec) => {
                spec.check()?;
                if settings.loads && spec.load.is_none() {
                    return Err("the target has no `load` address, so nothing can be loaded".into());
                }
                let client = Client::new(spec, settings.timeout);
                (Transport::Http(Box::new(client)), Ids::new(world, Some(spec))?)
            }
        };
        let generation = world.snapshot.generation();
        Ok(Self { settings, transport, ids, journal, generations: (generation, generation) })
    }
}

impl Target for Outside {
    fn name(&self) -> String {
        self.settings.name()
    }

    fn abilities(&self) -> Abilities {
        self.settings.abilities()
    }

    fn ask(&mut self, request: &Request, progress: &Progress) -> Result<Reply, Failure> {
        if request.want == Want::Rows {
            return Err(Failure("an outside system cannot be sent a `query`".into()));
        }
        let is_kept = request.want == Want::Answer && self.generations.0 == self.generations.1;
        let said = match is_kept.then(|| self.journal.replay(request)).flatten() {
            Some(said) => said,
            None => {
                let said = match &mut self.transport {
                    Transport::Process(process) => process.ask(request, progress)?,
                    Transport::Http(client) => client.ask(request, progress)?,
                };
                said.check()?;
                if is_kept {
                    self.journal.record(request, &said)?;
                }
                said
            }
        };
        let mut reply = said.into_reply(&self.ids);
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
        if !self.settings.loads {
            return Err(Failure("loading was not allowed".into()));
        }
        self.generations.1 = world.snapshot.generation();
        let content = wire::load(world);
        match &mut self.transport {
            Transport::Process(process) => process.load(content, progress),
            Transport::Http(client) => client.load(content, progress),
        }
    }
}

impl Target for DryRun<'_> {
    fn name(&self) -> String {
        self.settings.name()
    }

    fn abilities(&self) -> Abilities {
        self.settings.abilities()
    }

    fn ask(&mut self, request: &Request, _: &Progress) -> Result<Reply, Failure> {
        if request.want != Want::Rows {
            match &self.settings.address {
                Address::Command(_) => self.sent.push(wire::question(request)),
                Address::Http(spec) => self.sent.extend(http::previews(spec, request, &self.sent)?),
            }
        }
        Ok(Reply { ids: Some(Vec::new()), ..Reply::default() })
    }

    fn load(&mut self, world: &World, _: &Progress) -> Result<(), Failure> {
        let items = count(world.kb().item_count(), "item");
        self.sent.push(format!("load: replace its content with {items}"));
        Ok(())
    }
}
